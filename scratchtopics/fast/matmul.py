"""A matrix product for matrices the size of a batch.

A general BLAS copies both operands into its own layout and keeps its own threads spinning
between calls. At a batch of 64 that is a large share of the time, and those threads then fight
with every other kernel. This product copies one operand, can be called from inside a kernel,
and uses the package's own threads.

C = A B is cut into tiles of six rows by one strip of columns. A tile stays in registers while
the whole inner dimension streams past it.
"""

import math
import threading
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import Array
from .elementary import copy
from .runtime import threads
from .runtime.jit import helper, jit
from .runtime.simd import STRIP_BYTES, add_scaled, load, store, zeros
from .runtime.threads import block_of, in_parts, share
from .transpose import by_rows

_WORTH_A_THREAD = 3_000_000  # multiplications
_MOST_KEPT = 1_500_000  # numbers in a scratch array
_LONG = 1000  # an inner dimension


@jit
def pack(B: Array, column: int, panel: Array) -> None:
    """Copy the strip of B's columns that starts at `column` into `panel`, padded with zeros."""
    lanes = panel.shape[1]
    width = min(lanes, B.shape[1] - column)
    for k in range(B.shape[0]):
        if width == lanes:
            store(panel, k, 0, load(B, k, column))
        else:
            store(panel, k, 0, zeros(panel))
            copy(B[k, column:], panel[k])


@helper
def _upto(row: int, last: int) -> np.uintp:
    return np.uintp(min(row, last))  # unsigned, so that Numba does not test it for being negative


@helper
def _put(C: Array, row: int, column: int, strip: Array, spare: Array) -> None:
    if column + spare.shape[1] <= C.shape[1]:
        store(C, row, column, strip)
    else:  # the last strip overhangs the edge of C
        store(spare, 0, 0, strip)
        copy(spare[0], C[row, column:])


@jit
def times_panel(
    A: Array, top: int, bottom: int, panel: Array, C: Array, column: int, spare: Array
) -> None:
    """C[top:bottom, column : column + lanes] = A[top:bottom] @ panel[:-1] + panel[-1]

    `spare` is room for one strip.
    """
    last = bottom - 1
    for row in range(top, bottom, 6):
        # Rows past the end repeat the last one, which spares a second, ragged loop.
        i0, i1, i2 = _upto(row, last), _upto(row + 1, last), _upto(row + 2, last)
        i3, i4, i5 = _upto(row + 3, last), _upto(row + 4, last), _upto(row + 5, last)
        c0 = c1 = c2 = c3 = c4 = c5 = load(panel, len(panel) - 1, 0)
        for k in range(len(panel) - 1):
            b = load(panel, k, 0)
            c0 = add_scaled(c0, A[i0, k], b)
            c1 = add_scaled(c1, A[i1, k], b)
            c2 = add_scaled(c2, A[i2, k], b)
            c3 = add_scaled(c3, A[i3, k], b)
            c4 = add_scaled(c4, A[i4, k], b)
            c5 = add_scaled(c5, A[i5, k], b)
        _put(C, i0, column, c0, spare)
        _put(C, i1, column, c1, spare)
        _put(C, i2, column, c2, spare)
        _put(C, i3, column, c3, spare)
        _put(C, i4, column, c4, spare)
        _put(C, i5, column, c5, spare)


@jit
def _pack_with_bias(B: Array, b: Array, column: int, panel: Array) -> None:
    """`b` has one row, or none."""
    pack(B, column, panel)
    if b.size:
        pack(b, column, panel[-1:])
    else:
        store(panel, len(B), 0, zeros(panel))


@jit
def _pack_all(B: Array, b: Array, panels: Array) -> None:
    for strip in range(len(panels)):
        _pack_with_bias(B, b, strip * panels.shape[2], panels[strip])


def in_panels(B: Array, b: Array | None = None) -> Array:
    """B and its bias cut into panels, for calls of `times_panels` until this is next called."""
    B, lanes = by_rows(B), whole_strips(1, B)
    panels = scratch("panels", (-(-B.shape[1] // lanes), len(B) + 1, lanes), B.dtype)
    _pack_all(B, B[:0] if b is None else np.ascontiguousarray(b, B.dtype)[None], panels)
    return panels


@jit
def times_panels(A: Array, panels: Array, C: Array) -> None:
    """C[: len(A)] = A @ B + b. C is whole strips wide: no spare is used."""
    top = np.intp(0)  # for a literal 0, Numba would compile a second `times_panel`
    for strip in range(len(panels)):
        panel = panels[strip]
        times_panel(A, top, len(A), panel, C, strip * panel.shape[1], panel)


@jit
def _matmul(part: int, n_parts: int, A: Array, B: Array, b: Array, C: Array, room: Array) -> None:
    panel, spare = room[part, :-1], room[part, -1:]
    top, bottom, left, right = block_of(C, part, n_parts)
    for column in range(left, right, panel.shape[1]):
        _pack_with_bias(B, b, column, panel)
        times_panel(A, top, bottom, panel, C, column, spare)


def whole_strips(n: int, like: Array) -> int:
    """n, rounded up to a whole number of strips of `like`'s dtype."""
    lanes = STRIP_BYTES // like.itemsize
    return -(-n // lanes) * lanes


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """As `np.empty`, but starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    skip = -_address(room) % 64
    return room[skip : skip + size].view(dtype).reshape(shape)


@jit
def _address(array: Array) -> int:
    return array.ctypes.data


def scratch(purpose: str, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """An aligned array that this thread gets again next time, while it may still be in cache."""
    if math.prod(shape) > _MOST_KEPT:
        return _aligned_zeros(shape, dtype)
    return _kept(threading.get_ident(), purpose, shape, dtype)


@lru_cache(maxsize=24)
def _kept(thread: int, purpose: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    return _aligned_zeros(shape, dtype)


def _aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    array = aligned(shape, dtype)
    array[:] = 0  # stray bits might be subnormal numbers, which are slow
    return array


@jit
def _row_products(part: int, n_parts: int, A: Array, B: Array, C: Array) -> None:
    """C[n] = A B^T over the nth stretch of the inner dimension, which is short enough for cache."""
    for n in range(*share(len(C), part, n_parts)):
        start, stop = share(A.shape[1] // 16, n, len(C))
        _dot_products(A, B, slice(16 * start, 16 * stop if n < len(C) - 1 else A.shape[1]), C[n])


@jit
def _dot_products(A: Array, B: Array, inner: slice, C: Array) -> None:
    """C = A[:, inner] B[:, inner]^T, as dot products of rows, twelve at a time."""
    bottom, right = C.shape
    for column in range(0, right, 3):
        j0, j1, j2 = column, min(column + 1, right - 1), min(column + 2, right - 1)
        x, y, z = B[j0][inner], B[j1][inner], B[j2][inner]
        for row in range(0, bottom, 4):
            i0, i1 = row, min(row + 1, bottom - 1)
            i2, i3 = min(row + 2, bottom - 1), min(row + 3, bottom - 1)
            p, q, r, s = A[i0][inner], A[i1][inner], A[i2][inner], A[i3][inner]
            px = py = pz = qx = qy = qz = rx = ry = rz = sx = sy = sz = C.dtype.type(0)
            for k in range(len(x)):
                px, py, pz = px + p[k] * x[k], py + p[k] * y[k], pz + p[k] * z[k]
                qx, qy, qz = qx + q[k] * x[k], qy + q[k] * y[k], qz + q[k] * z[k]
                rx, ry, rz = rx + r[k] * x[k], ry + r[k] * y[k], rz + r[k] * z[k]
                sx, sy, sz = sx + s[k] * x[k], sy + s[k] * y[k], sz + s[k] * z[k]
            C[i0, j0], C[i0, j1], C[i0, j2] = px, py, pz
            C[i1, j0], C[i1, j1], C[i1, j2] = qx, qy, qz
            C[i2, j0], C[i2, j1], C[i2, j2] = rx, ry, rz
            C[i3, j0], C[i3, j1], C[i3, j2] = sx, sy, sz


def matmul(A: Array, B: Array, b: Array | None = None) -> Array:
    """A @ B, plus b in every row if it is given."""
    if A.shape[1] != B.shape[0] or (b is not None and b.shape != B.shape[1:]):
        raise ValueError(f"cannot multiply matrices of shapes {A.shape} and {B.shape}, and add b")
    dtype = np.promote_types(A.dtype, B.dtype)
    worthwhile = A.size * B.shape[1] >= _WORTH_A_THREAD
    C = (aligned if worthwhile else np.empty)((A.shape[0], B.shape[1]), dtype)
    if b is None and len(B) >= _LONG and B.flags.f_contiguous:  # cheaper than transposing B
        A, B = np.ascontiguousarray(A, dtype), B.T.astype(dtype, copy=False)
        n_stretches = 2 * math.ceil(A.shape[1] / _LONG / 2)  # even, whatever the number of threads
        sums = np.empty((n_stretches, *C.shape), dtype)
        in_parts(_row_products, A, B, sums, worthwhile=worthwhile)
        return sums.sum(axis=0, out=C)
    A = A.astype(dtype, copy=False) if A.flags.forc else np.ascontiguousarray(A, dtype)
    bias = C[:0] if b is None else np.ascontiguousarray(b, dtype)[None]
    # For each part: a panel, its bias and a spare strip.
    room = scratch("panel", (threads.N_THREADS, len(B) + 2, whole_strips(1, C)), dtype)
    in_parts(_matmul, A, by_rows(B.astype(dtype, copy=False)), bias, C, room, worthwhile=worthwhile)
    return C
