"""From a model file back to a model."""

import math
from dataclasses import fields
from typing import Any

import numpy as np

from ..arrays import Array, Params
from ..data import Vocabulary
from ..errors import InputError
from .estimator import Estimator
from .options import as_trained
from .registry import MODELS, is_ours
from .storage import PathLike, read_archive, stored_like


def load(path: PathLike) -> Any:
    """The model that `save` wrote to `path`."""
    header, arrays = read_archive(path)
    try:
        return _rebuild(header, arrays)
    except InputError as error:
        raise InputError(f"{path}: not a usable model: {error}") from None


def _rebuild(header: dict[str, Any], arrays: Params) -> Estimator:
    for key, kind in {"model": str, "options": dict, "vocab": dict, "history": list}.items():
        if not isinstance(header.get(key), kind):
            raise InputError(f"its header has no valid {key!r}")
    cls = MODELS.get(str(header.get("key", header["model"])))
    if "class" in header and (cls is None or is_ours(cls)):
        raise InputError(
            f"it was saved by the class {header['class']}; import that, with @st.register on it, "
            "and then call st.load"
        )
    if cls is None:
        raise InputError(f"this scratchtopics has no model {header['model']!r}; try upgrading")

    ours = next(filter(is_ours, cls.__mro__))
    options = as_trained(header["options"], (f.name for f in fields(ours) if f.init))
    if unknown := options.keys() - {f.name for f in fields(cls) if f.init}:
        raise InputError(f"{cls.__name__} has no option {min(unknown)!r}")
    model: Estimator = cls(**options)
    model._check_options()
    model.vocab = Vocabulary.from_json(header["vocab"])
    zeros = _Zeros(sum(array.size for array in arrays.values()))
    try:
        model._start_blank(zeros if is_ours(cls) else np.random.default_rng(0))
    except (MemoryError, OverflowError, ValueError):
        raise InputError("its options call for larger arrays than it holds") from None

    expected = model._arrays()
    if missing := [name for name in expected if name not in arrays]:
        raise InputError(f"array {missing[0]} is missing")
    model._restore({name: stored_like(a, arrays[name], name) for name, a in expected.items()})
    if (model._arrays().get("word_counts", np.zeros(1)) < 0).any():
        raise InputError("array word_counts holds a negative count")
    model.history = header["history"]
    return model


class _Zeros:
    """Stands in for the generator that draws a model's first weights. It stops at about as many
    numbers as the file holds, so that a damaged option cannot use up the memory."""

    def __init__(self, n_stored: int) -> None:
        self.left = 2 * n_stored + 2**20  # with room to find out which array does not fit

    def standard_normal(self, shape: tuple[int, ...]) -> Array:
        self.left -= max(math.prod(shape), 100)
        if self.left < 0:
            raise MemoryError
        return np.zeros(shape, np.float32)

    def uniform(self, low: float, high: float, shape: tuple[int, ...]) -> Array:
        return self.standard_normal(shape)
