"""Twins of `sampling.conditionals`, and the pieces that the samplers' twins share."""

from typing import Any, cast

import numpy as np
from scipy import sparse

from ..arrays import Array, Sparse
from .bags import sparse_matmul
from .elementary import dot
from .matmul import aligned, matmul, scratch, set_product, whole_strips
from .runtime.jit import inline, inner, jit
from .runtime.simd import STRIP_BYTES, add_scaled, load, store
from .runtime.threads import in_parts, share
from .runtime.views import any_layout, flat
from .softmax import softmax_in_place
from .transpose import transpose_into
from .words import WORTH_A_THREAD


def checked(W: Array, a: Array, b: Array, h: Array) -> tuple[Array, Array, Array, Array]:
    """Contiguous arrays of one dtype, with shapes that fit. A kernel checks nothing itself."""
    if (a.shape, b.shape, h.shape[1:]) != (W.shape[:1], W.shape[1:], W.shape[:1]):
        raise ValueError(f"W {W.shape}, a {a.shape}, b {b.shape} and h {h.shape} do not fit")
    W, a, b, h = (np.ascontiguousarray(x, W.dtype) for x in (W, a, b, h))
    return W, a, b, h


@inner
def _fill_in(W: Array, a: Array, b: Array, h: Array, p: Array, g: Array) -> None:
    set_product(h, W, b, p)
    for row in range(len(h)):
        g[row] = dot(flat(h[row]), a) + softmax_in_place(flat(p[row]))


@inline
def distribute(W: Array, a: Array, b: Array, h: Array, p: Array, g: Array) -> None:
    """`word_distribution`, into p and g."""
    _fill_in(W, a, b, any_layout(h), any_layout(p), any_layout(g))


@jit
def _distribute(part: int, n_parts: int, model: Any, h: Array, p: Array, g: Array) -> None:
    (W, a, b), (top, bottom) = model, share(len(h), part, n_parts)
    distribute(W, a, b, h[top:bottom], p[top:bottom], g[top:bottom])


def word_distribution(W: Array, a: Array, b: Array, h: Array) -> tuple[Array, Array]:
    W, a, b, h = checked(W, a, b, h)
    p, g = aligned((len(h), len(b)), W.dtype), np.empty(len(h))
    in_parts(_distribute, (W, a, b), h, p, g, worthwhile=p.size >= WORTH_A_THREAD)
    return p, g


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
def scatter(bags: Any, h: Array, left: int, right: int, by_word: Array, out: Array) -> None:
    """out[:, left:right] = h^T v, by way of its transpose. h is whole strips wide."""
    starts, words, counts = bags
    flat(by_word[left:right])[:] = 0
    for row in range(len(starts) - 1):
        for j in range(0, h.shape[1], STRIP_BYTES // h.itemsize):
            units = load(h, row, j)
            for entry in range(starts[row], starts[row + 1]):
                w = np.uintp(words[entry])
                if w - np.uintp(left) < np.uintp(right - left):  # one test for both ends
                    store(by_word, w, j, add_scaled(load(by_word, w, j), counts[entry], units))
    transpose_into(by_word[left:right], out[:, left:right])


def correlation(h: Array, v: Array | Sparse) -> Array:
    if not sparse.issparse(v):
        return matmul(h.T, v)
    if len(h) != v.shape[0]:
        raise ValueError(f"cannot multiply matrices of shapes {h.T.shape} and {v.shape}")
    rows = cast(Sparse, v).tocsr()
    (C, K), V = h.shape, v.shape[1]
    padded = np.zeros((C, whole_strips(K, h)), h.dtype)
    padded[:, :K], out = h, np.empty((K, V), h.dtype)
    bags = rows.indptr, rows.indices, rows.data.astype(h.dtype, copy=False)
    scatter(bags, padded, 0, V, _by_word(K, V, h), out)
    return out
