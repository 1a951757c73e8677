"""Twins of `sampling.gibbs`."""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Sparse, sparse_rows
from .conditionals import checked, distribute, hidden_input
from .elementary import dot, exp
from .matmul import aligned, scratch, set_product
from .runtime import threads
from .runtime.jit import jit
from .runtime.threads import in_parts, share
from .softmax import exp_in_place
from .words import WORTH_A_THREAD, draw_row, new_trees, room_for_words


@jit
def _words_given_units(
    part: int,
    n_parts: int,
    W: Array,
    b: Array,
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
        set_product(h[top : top + n], W, b, logits[:n])
        for i in range(n):
            own = slice(starts[top + i], starts[top + i + 1])
            exp_in_place(logits[i])
            draw_row(logits[i], uniforms[own], trees[part], words[own])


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
    room = scratch("logits", (len(trees), 12, V), W.dtype)
    arrays = h, starts, word_uniforms, room, trees, words
    worthwhile = len(h) * V >= WORTH_A_THREAD
    in_parts(_words_given_units, W, b, *arrays, worthwhile=worthwhile)
    v = sparse_rows(np.ones(len(words), W.dtype), words, starts, V)
    mu = 0.5 + 0.5 * np.tanh(0.5 * hidden_input(W, a, v, lengths.astype(W.dtype)))  # the sigmoid
    return v, mu, (unit_uniforms < mu).astype(W.dtype)


@jit
def _sweeps(part: int, n_parts: int, model: Any, given: Any, factors: Array, out: Any) -> None:
    (W, a, b), (from_words, lengths, uniforms), (h, p, history) = model, given, out
    on, off = factors[part, 0], factors[part, 1]
    for k in range(len(W)):
        for w in range(len(b)):
            on[k, w] = exp(W[k, w])
            off[k, w] = W.dtype.type(1) / on[k, w]
    # Chains are dealt out in turn, since the short ones flip most and so cost most.
    distribute(W, a, b, h[part::n_parts], p[part::n_parts], history[0, part::n_parts])
    for c in range(part, len(h), n_parts):
        own, g = p[c], history[0, c]
        for sweep in range(len(lengths)):
            for k in range(len(a)):
                is_on = h[c, k] > 0
                sign, factor = 1 - 2 * is_on, factors[part, np.intp(is_on), k]
                s = dot(own, factor)
                change = sign * a[k] + math.log(s)
                log_odds = sign * from_words[c, k] + lengths[sweep, c] * change
                if uniforms[sweep, c, k] * (1 + math.exp(-log_odds)) < 1:
                    h[c, k] = not is_on
                    g += change
                    for w in range(len(own)):
                        own[w] *= factor[w] / s
            history[sweep + 1, c] = g


def _sweep(
    W: Array, a: Array, b: Array, from_words: Array, h: Array, lengths: Array, uniforms: Array
) -> tuple[Array, Array, Array]:
    W, a, b, h = checked(W, a, b, h.copy())
    if {from_words.shape, uniforms.shape[1:]} != {h.shape} or lengths.shape != uniforms.shape[:2]:
        raise ValueError("each sweep needs a length for each chain and a uniform for each unit")
    given = *(np.ascontiguousarray(x, np.float64) for x in (from_words, lengths)), uniforms
    factors = scratch("factors", (threads.N_THREADS, 2, *W.shape), W.dtype)
    p, history = aligned((len(h), len(b)), W.dtype), np.empty((len(lengths) + 1, len(h)))
    worthwhile = p.size * len(lengths) >= WORTH_A_THREAD
    in_parts(_sweeps, (W, a, b), given, factors, (h, p, history), worthwhile=worthwhile)
    return h, p, history[1:]


def collapsed_sweeps(
    W: Array, a: Array, b: Array, h: Array, lengths: Array, uniforms: Array
) -> tuple[Array, Array, Array]:
    return _sweep(W, a, b, np.zeros(h.shape), h, lengths, uniforms)


def posterior_sweeps(
    W: Array, a: Array, b: Array, from_words: Array, h: Array, latent: Array, uniforms: Array
) -> tuple[Array, Array, Array]:
    return _sweep(W, a, b, from_words, h, np.outer(latent, np.ones(len(h))), uniforms)
