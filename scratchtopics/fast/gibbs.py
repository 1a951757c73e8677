"""Twins of `sampling.gibbs`."""

import math

import numpy as np

from ..arrays import Array, Sparse, sparse_rows
from .conditionals import checked, hidden_input, word_distribution
from .elementary import dot, exp
from .matmul import in_panels, scratch, times_panels, whole_strips
from .runtime.jit import jit
from .runtime.threads import in_parts, share
from .softmax import exp_in_place
from .words import WORTH_A_THREAD, draw_row, new_trees, room_for_words


@jit
def _words_given_units(
    part: int,
    n_parts: int,
    panels: Array,
    V: int,
    h: Array,
    starts: Array,
    uniforms: Array,
    room: Array,
    trees: Array,
    words: Array,
) -> None:
    """A few chains at a time, so that their logits stay in cache from product to draw."""
    logits = room[part]
    first, stop = share(len(h), part, n_parts)
    for top in range(first, stop, len(logits)):
        n = min(len(logits), stop - top)
        times_panels(h[top : top + n], panels, logits)
        for i in range(n):
            own = slice(starts[top + i], starts[top + i + 1])
            exp_in_place(logits[i, :V])
            draw_row(logits[i, :V], uniforms[own], trees[part], words[own])


def block_sweep(
    W: Array,
    a: Array,
    b: Array,
    h: Array,
    lengths: Array,
    word_uniforms: Array,
    unit_uniforms: Array,
) -> tuple[Sparse, Array, Array]:
    W, a, b, h = checked(W, a, b, h)
    (starts, words), V = room_for_words(lengths, word_uniforms, len(h), len(b)), len(b)
    trees = new_trees(V)
    room = scratch("logits", (len(trees), 12, whole_strips(V, W)), W.dtype)
    arrays = h, starts, word_uniforms, room, trees, words
    worthwhile = len(h) * V >= WORTH_A_THREAD
    in_parts(_words_given_units, in_panels(W, b), V, *arrays, worthwhile=worthwhile)
    v = sparse_rows(np.ones(len(words), W.dtype), words, starts, V)
    mu = 0.5 + 0.5 * np.tanh(0.5 * hidden_input(W, a, v, lengths.astype(W.dtype)))  # the sigmoid
    return v, mu, (unit_uniforms < mu).astype(W.dtype)


@jit
def _exp_both_ways(W: Array, on: Array, off: Array) -> None:
    for i in range(len(W)):
        on[i] = exp(W[i])
        off[i] = W.dtype.type(1) / on[i]


@jit
def _sweeps(
    part: int,
    n_parts: int,
    a: Array,
    factors: Array,
    lengths: Array,
    uniforms: Array,
    h: Array,
    p: Array,
    start: Array,
    history: Array,
) -> None:
    # Chains are dealt out in turn, since the short ones flip most and so cost most.
    for c in range(part, len(h), n_parts):
        own, g = p[c], start[c]
        for sweep in range(len(lengths)):
            for k in range(len(a)):
                is_on = h[c, k] > 0
                factor = factors[np.intp(is_on), k]
                s = dot(own, factor)
                change = (-a[k] if is_on else a[k]) + math.log(s)
                if uniforms[sweep, c, k] * (1 + math.exp(-lengths[sweep, c] * change)) < 1:
                    h[c, k] = not is_on
                    g += change
                    for w in range(len(own)):
                        own[w] *= factor[w] / s
            history[sweep, c] = g


def collapsed_sweeps(
    W: Array, a: Array, b: Array, h: Array, lengths: Array, uniforms: Array
) -> tuple[Array, Array, Array]:
    W, a, b, h = checked(W, a, b, h.copy())
    if uniforms.shape != (len(lengths), *h.shape) or lengths.shape != uniforms.shape[:2]:
        raise ValueError("each sweep needs a length for each chain and a uniform for each unit")
    factors = scratch("factors", (2, *W.shape), W.dtype)
    _exp_both_ways(W.ravel(), factors[0].ravel(), factors[1].ravel())
    (p, g), history = word_distribution(W, a, b, h), np.empty(lengths.shape)
    lengths = np.ascontiguousarray(lengths, np.float64)
    worthwhile = p.size * len(lengths) >= WORTH_A_THREAD
    in_parts(_sweeps, a, factors, lengths, uniforms, h, p, g, history, worthwhile=worthwhile)
    return h, p, history
