"""Twins of `sampling.conditionals`, and the pieces that the samplers' twins share."""

from typing import cast

import numpy as np
from scipy import sparse

from ..arrays import Array, Sparse
from .bags import sparse_matmul
from .matmul import matmul, scratch, whole_strips
from .runtime.jit import jit
from .runtime.simd import STRIP_BYTES, add_scaled, load, store
from .runtime.threads import in_parts, share
from .softmax import softmax_in_place
from .transpose import transpose_into
from .words import WORTH_A_THREAD


def checked(W: Array, a: Array, b: Array, h: Array) -> tuple[Array, Array, Array, Array]:
    """Contiguous arrays of one dtype, with shapes that fit. A kernel checks nothing itself."""
    if (a.shape, b.shape, h.shape[1:]) != (W.shape[:1], W.shape[1:], W.shape[:1]):
        raise ValueError(f"W {W.shape}, a {a.shape}, b {b.shape} and h {h.shape} do not fit")
    W, a, b, h = (np.ascontiguousarray(x, W.dtype) for x in (W, a, b, h))
    return W, a, b, h


@jit
def _softmaxes(part: int, n_parts: int, p: Array, log_totals: Array) -> None:
    for row in range(*share(len(p), part, n_parts)):
        log_totals[row] = softmax_in_place(p[row])


def word_distribution(W: Array, a: Array, b: Array, h: Array) -> tuple[Array, Array]:
    W, a, b, h = checked(W, a, b, h)
    p, log_totals = matmul(h, W, b), np.empty(len(h))
    in_parts(_softmaxes, p, log_totals, worthwhile=p.size >= WORTH_A_THREAD)
    return p, np.einsum("ck,k->c", h, a) + log_totals


def _by_word(K: int, V: int, like: Array) -> Array:
    """Room for a (K, V) matrix's transpose, with whole strips in each row."""
    return scratch("by word", (V, whole_strips(K, like)), like.dtype)


def hidden_input(W: Array, a: Array, v: Array | Sparse, lengths: Array) -> Array:
    if not sparse.issparse(v):
        return matmul(v, W.T) + lengths[:, None] * a
    if v.shape[1] != W.shape[1]:
        raise ValueError(f"counts of shape {v.shape} do not fit W of shape {W.shape}")
    rows = cast(Sparse, v).tocsr()
    by_word = _by_word(len(W), W.shape[1], W)
    transpose_into(np.ascontiguousarray(W), by_word)
    from_words = sparse_matmul(rows.indptr, rows.indices, rows.data, by_word)
    return from_words[:, : len(W)] + lengths[:, None] * a


@jit
def _scatter(starts: Array, words: Array, counts: Array, h: Array, out: Array) -> None:
    for row in range(len(h)):
        for column in range(0, h.shape[1], STRIP_BYTES // h.itemsize):
            units = load(h, row, column)
            for entry in range(starts[row], starts[row + 1]):
                w = words[entry]
                store(out, w, column, add_scaled(load(out, w, column), counts[entry], units))


def correlation(h: Array, v: Array | Sparse) -> Array:
    if not sparse.issparse(v):
        return matmul(h.T, v)
    if len(h) != v.shape[0]:
        raise ValueError(f"cannot multiply matrices of shapes {h.T.shape} and {v.shape}")
    rows = cast(Sparse, v).tocsr()
    (C, K), V = h.shape, v.shape[1]
    padded = np.zeros((C, whole_strips(K, h)), h.dtype)
    by_word, out = _by_word(K, V, h), np.empty((K, V), h.dtype)
    padded[:, :K], by_word[:] = h, 0
    _scatter(rows.indptr, rows.indices, rows.data.astype(h.dtype, copy=False), padded, by_word)
    transpose_into(by_word, out)
    return out
