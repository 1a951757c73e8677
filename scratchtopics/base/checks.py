"""Mistakes in a model of the user's own, each with a message that names the method at fault."""

import warnings
from typing import Any

import numpy as np

from ..arrays import Array, Grads, Params, RowGrad
from ..errors import InputError


def checked_gradients(result: Any, params: Params, owner: str) -> tuple[float, Grads]:
    """What `loss_and_grads` returned, fit for an optimiser. A gradient of None means "fixed"."""
    match result:
        case (loss, dict(grads)) if np.ndim(loss) == 0 and loss is not None:
            pass
        case _:
            raise InputError(f"{owner} must return one number, and a dict of gradients by name")
    if unknown := [name for name in grads if name not in params]:
        raise InputError(f"{owner} gave a gradient for {unknown[0]!r}, not one of {list(params)}")
    if missing := [name for name in params if name not in grads]:
        cause = f"gave no gradient for {missing}, which will not learn; if that is meant, give None"
        warnings.warn(f"{owner} {cause}", stacklevel=1)
    fit = {name: grad for name, grad in grads.items() if grad is not None}
    for name, grad in fit.items():
        if not isinstance(grad, RowGrad):
            what = f"{owner}: the gradient of {name!r}"
            fit[name] = shaped(grad, params[name].shape, what).astype(params[name].dtype)
    return float(loss), fit


def shaped(value: Any, shape: tuple[int | str, ...], what: str) -> Array:
    """The value as an array of that shape, in which a letter stands for any size."""
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    fits = (isinstance(size, str) or size == found for size, found in zip(shape, array.shape))
    if array.ndim != len(shape) or not all(fits):
        expected = str(shape).replace("'", "")
        raise InputError(f"{what} has shape {array.shape}, and should have {expected}")
    return array
