"""Twins of `sampling.mean_field`, and of `ascend`, which is its limit as M grows."""

from typing import Any

import numpy as np

from ..arrays import Array
from .conditionals import checked, distribute, word_distribution
from .elementary import copy, sigmoid
from .matmul import aligned, scratch, set_product, whole_strips
from .runtime import threads
from .runtime.jit import inner, jit
from .transpose import transpose_into
from .words import WORTH_A_THREAD


@inner
def settle(model: Any, by_word: Array, x: Array, mu: Array, how: Any, room: Any) -> None:
    """The documents that are still moving are kept together, and share each product with W."""
    (W, a, b), (M, steps, tolerance), (moving, h, nu, g) = model, how, room
    n = len(mu)
    for i in range(n):
        moving[i] = i
    for _ in range(steps):
        for i in range(n):
            copy(mu[moving[i]], h[i])
        distribute(W, a, b, h[:n], nu[:n], g)
        set_product(nu[:n], by_word, a, h[:n])
        were_moving, n = n, 0
        for i in range(were_moving):
            doc, moves = moving[i], False
            for k in range(len(a)):
                h[i, k] = sigmoid(x[doc, k] + W.dtype.type(M) * h[i, k])
            for k in range(len(a)):
                moves |= abs(h[i, k] - mu[doc, k]) > tolerance
                mu[doc, k] = h[i, k]
            moving[n], n = doc, n + moves


@jit
def _settle(
    part: int, n_parts: int, model: Any, by_word: Array, x: Array, mu: Array, how: Any, room: Any
) -> None:
    (top, bottom), (moving, h, nu, g) = threads.share(len(mu), part, n_parts), room
    own = slice(top, bottom)
    transpose_into(model[0], by_word[part])
    settle(model, by_word[part], x[own], mu[own], how, (moving[own], h[own], nu[own], g[own]))


def room_to_settle(B: int, W: Array, spare: int = 0) -> tuple[Array, Any]:
    (K, V), dtype = W.shape, W.dtype
    by_word = scratch("W^T", (threads.N_THREADS, V, whole_strips(K + spare, W)), dtype)
    rows = np.empty(B, np.intp), np.empty((B, K), dtype), aligned((B, V), dtype), np.empty(B)
    return by_word, rows


def _settled(W: Array, a: Array, b: Array, x: Array, mu: Array, *how: Any) -> Array:
    W, a, b, mu = checked(W, a, b, mu.copy())
    x, (by_word, room) = (
        np.array(np.broadcast_to(x, mu.shape), W.dtype, order="C"),
        room_to_settle(len(mu), W),
    )
    worthwhile = len(mu) * len(b) >= WORTH_A_THREAD
    threads.in_parts(_settle, (W, a, b), by_word, x, mu, how, room, worthwhile=worthwhile)
    return mu


def mean_field(
    W: Array, a: Array, b: Array, from_words: Array, mu: Array, M: int, steps: int, tolerance: float
) -> tuple[Array, Array, Array]:
    mu = _settled(W, a, b, from_words, mu, float(M), int(steps), float(tolerance))
    return mu, *word_distribution(W, a, b, mu)


def ascend(W: Array, a: Array, b: Array, h: Array, steps: int) -> Array:
    return _settled(W, a, b, np.zeros(1), h, 1e30, int(steps), 0.5) > 0.5
