"""A back end is the set of functions that a model computes with."""

import warnings
from collections.abc import Callable
from functools import cache
from inspect import isfunction
from types import ModuleType, SimpleNamespace
from typing import Any

from .. import ops, sampling
from ..arrays import Kernels
from .batching import take_rows
from .optimisers import adam_update

BACKENDS = ("numba", "numpy")


def _functions(package: ModuleType) -> dict[str, Callable[..., Any]]:
    return {name: value for name, value in vars(package).items() if isfunction(value)}


def _why_no_numba() -> str:
    try:
        import numba
    except Exception as error:  # not only ImportError: its LLVM library may fail to load
        return f"Numba cannot be imported ({error})"
    return "NUMBA_DISABLE_JIT is set" if numba.config.DISABLE_JIT else ""


@cache
def load_backend(name: str) -> Kernels:
    """Every reference function by name, with "numba" putting in its twin wherever it has one."""
    kernels = _functions(ops) | _functions(sampling)
    kernels |= {"adam_update": adam_update, "take_rows": take_rows}
    if name == "numba" and (cause := _why_no_numba()):
        warnings.warn(f"{cause}, so models run on the slower NumPy back end", stacklevel=1)
    elif name == "numba":
        from .. import fast  # here, so that importing the package does not load Numba

        kernels |= _functions(fast)
    return SimpleNamespace(**kernels)
