"""A back end is the set of functions that a model computes with."""

import warnings
from collections.abc import Mapping
from functools import cache
from inspect import isfunction
from typing import TYPE_CHECKING, Any

from .. import ops, sampling
from .batching import take_rows
from .optimisers import Updates

BACKENDS = ("numba", "numpy")


class Backend(ops.Ops, sampling.Samplers, Updates):
    take_rows = staticmethod(take_rows)
    as_loaded: Mapping[str, Any] = {}  # the twins, by name

    def is_compiled(self) -> bool:
        """Whether it has Numba's twins, and nothing has been put in place of any function."""
        own, twins = vars(self), self.as_loaded
        return bool(twins) and len(own) == len(twins) + 1 and twins.items() <= own.items()

    if not TYPE_CHECKING:

        def __getattr__(self, name):  # the rest of the two packages, which have no twins
            return getattr(ops if hasattr(ops, name) else sampling, name.lstrip("_"))


def _why_no_numba() -> str:
    try:
        import numba
    except Exception as error:  # not only ImportError: its LLVM library may fail to load
        return f"Numba cannot be imported ({error})"
    return "NUMBA_DISABLE_JIT is set" if numba.config.DISABLE_JIT else ""


@cache
def load_backend(name: str) -> Backend:
    """The reference functions, with "numba" putting in a twin wherever it has one."""
    backend = Backend()
    if name == "numba" and (cause := _why_no_numba()):
        warnings.warn(f"{cause}, so models run on the slower NumPy back end", stacklevel=1)
    elif name == "numba":
        from .. import fast  # here, so that importing the package does not load Numba

        twins = {n: f for n, f in vars(fast).items() if isfunction(f) and n in dir(Backend)}
        vars(backend).update(twins, as_loaded=twins)
    return backend
