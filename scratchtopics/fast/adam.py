"""Twin of `training.optimisers.adam_update`: one pass over memory in place of a dozen."""

import numpy as np

from ..arrays import Array, RowGrad
from .bags import BagGrad, add_up_rows
from .runtime import threads
from .runtime.jit import jit
from .runtime.threads import block_of, in_parts

_WORTH_A_THREAD = 50_000  # parameters

# The moments of an unused weight shrink for ever. Subnormal numbers are very slow on many
# processors, so anything this small, which can no longer move a weight, becomes zero.
_NEGLIGIBLE = np.float32(1e-30)


@jit
def adam_row(w: Array, m: Array, s: Array, g: Array, constants: Array) -> None:
    step, keep, eps = constants[0], constants[1], constants[2]
    beta1, beta2, rest1, rest2 = constants[3], constants[4], constants[5], constants[6]
    zero = w.dtype.type(0)
    for j in range(len(w)):
        new_m = beta1 * m[j] + rest1 * g[j]
        new_s = beta2 * s[j] + rest2 * g[j] * g[j]
        m[j] = zero if abs(new_m) < _NEGLIGIBLE else new_m
        s[j] = zero if new_s < _NEGLIGIBLE else new_s
        w[j] = keep * w[j] - step * new_m / (np.sqrt(new_s) + eps)


@jit
def _rows(
    part: int, n_parts: int, w: Array, m: Array, s: Array, rows: Array, g: Array, constants: Array
) -> None:
    top, bottom, left, right = block_of(g, part, n_parts)
    for i in range(top, bottom):
        at = rows[i], slice(left, right)
        adam_row(w[at], m[at], s[at], g[i, left:right], constants)


@jit
def _bag_rows(
    part: int,
    n_parts: int,
    w: Array,
    m: Array,
    s: Array,
    rows: Array,
    by_word: tuple[Array, Array, Array],
    d_y: Array,
    g: Array,
    constants: Array,
) -> None:
    starts, docs, weights = by_word
    for i, word in enumerate(rows):
        # A word always goes to the same thread, so its rows never have to move between cores.
        if word // 64 % n_parts == part:
            own = slice(starts[i], starts[i + 1])
            add_up_rows(docs[own], weights[own], d_y, g, 4 * part)
            adam_row(w[word], m[word], s[word], g[4 * part], constants)


def adam_update(
    param: Array,
    grad: Array | RowGrad,
    mean: Array,
    square: Array,
    *,
    step: float,
    keep: float,
    betas: tuple[float, float],
    eps: float,
) -> None:
    constants = np.array([step, keep, eps, *betas, 1 - betas[0], 1 - betas[1]], param.dtype)
    state = param, mean, square
    worthwhile = param.size >= _WORTH_A_THREAD
    if isinstance(grad, BagGrad):
        _require_fit(param, (grad.n_rows, grad.d_y.shape[1]))
        room = np.empty((4 * threads.N_THREADS, param.shape[1]), grad.d_y.dtype)  # well apart
        factors = grad.rows, grad.by_word, grad.d_y
        in_parts(_bag_rows, *state, *factors, room, constants, worthwhile=worthwhile)
    elif isinstance(grad, RowGrad):
        _require_fit(param, (grad.n_rows, grad.values.shape[1]))
        values = np.ascontiguousarray(grad.values, param.dtype)
        in_parts(_rows, *state, grad.rows, values, constants, worthwhile=worthwhile)
    elif not worthwhile:
        _require_fit(param, grad.shape)
        adam_row(param.ravel(), mean.ravel(), square.ravel(), grad.ravel(), constants)
    else:
        _require_fit(param, grad.shape)
        shape = -1, param.shape[-1]
        w, m, s = param.reshape(shape), mean.reshape(shape), square.reshape(shape)
        values = np.ascontiguousarray(grad, param.dtype).reshape(shape)
        in_parts(_rows, w, m, s, np.arange(len(w)), values, constants)


def _require_fit(param: Array, shape: tuple[int, ...]) -> None:
    if shape != param.shape or not param.flags.c_contiguous:
        raise ValueError(f"the gradient does not fit a contiguous parameter of shape {param.shape}")
