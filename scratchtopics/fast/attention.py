"""Twins of `ops.attention`. The words of all the sentences are laid end to end, with no padding."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Grads
from ..ops.lstm import word_mask
from .elementary import add_to, dot, tanh
from .matmul import matmul
from .runtime.jit import jit
from .runtime.threads import in_parts, share
from .runtime.views import flat
from .softmax import softmax_in_place

_WORTH_A_THREAD = 50_000  # calls of tanh


class Cache(NamedTuple):
    h: Array  # (L B, K)
    words: Array  # (N, H): the states of the N real words
    starts: Array  # (B + 1,): where each sentence starts among them
    W_h: Array
    W_s: Array
    w: Array
    fit: Array  # (L, N, A)
    alpha: Array


@jit
def attend(part: int, n_parts: int, cache: Cache, query: Array, key: Array, context: Array) -> None:
    _, words, starts, _, _, w, fit, alpha = cache
    L, B, A = query.shape
    for b in range(*share(B, part, n_parts)):
        first, stop = starts[b], starts[b + 1]
        for sample in range(L):
            for n in range(first, stop):
                for j in range(A):
                    fit[sample, n, j] = query[sample, b, j] + key[n, j]
            sentence = flat(fit[sample, first:stop])
            for j in range(len(sentence)):
                sentence[j] = tanh(sentence[j])
            weights = alpha[sample, b, : stop - first]
            for t in range(len(weights)):
                weights[t] = dot(fit[sample, first + t], w)
            softmax_in_place(weights)
            for t in range(len(weights)):
                add_to(context[sample, b], weights[t], words[first + t])


def attention_forward(
    h: Array, states: Array, W_h: Array, W_s: Array, w: Array, *, lengths: Array
) -> tuple[tuple[Array, Array], Any]:
    (L, B, K), (_, T, H), A, dtype = h.shape, states.shape, len(w), states.dtype
    sizes = len(states), len(lengths), W_h.shape[1], W_s.shape[1]
    if sizes != (B, B, A, A) or (lengths < 1).any():
        raise ValueError("the shapes do not fit, or a sentence has no words")
    h, w = np.ascontiguousarray(h.reshape(L * B, K), dtype), np.ascontiguousarray(w, dtype)
    words = states[word_mask(lengths, T)]
    starts = np.append(0, np.minimum(lengths, T).cumsum(dtype=np.intp))
    fit, alpha = np.empty((L, len(words), A), dtype), np.zeros((L, B, T), dtype)
    W_h, W_s = np.ascontiguousarray(W_h, dtype), np.ascontiguousarray(W_s, dtype)
    cache, context = Cache(h, words, starts, W_h, W_s, w, fit, alpha), np.zeros((L, B, H), dtype)
    query, key = matmul(h, W_h).reshape(L, B, A), matmul(words, W_s)
    in_parts(attend, cache, query, key, context, worthwhile=fit.size >= _WORTH_A_THREAD)
    return (context, alpha), cache


@jit
def attend_back(
    part: int,
    n_parts: int,
    cache: Cache,
    d_context: Array,
    d_alpha: Array,
    d_words: Array,
    d_query: Array,
    d_key: Array,
    d_w: Array,
) -> None:
    _, words, starts, _, _, w, fit, alpha = cache
    L, B, A = d_query.shape
    one = w.dtype.type(1)
    for b in range(*share(B, part, n_parts)):
        first, length = starts[b], starts[b + 1] - starts[b]
        for sample in range(L):
            weights, d_weights = alpha[sample, b, :length], d_alpha[sample, b, :length]
            for t in range(length):
                d_weights[t] += dot(d_context[sample, b], words[first + t])
                add_to(d_words[first + t], weights[t], d_context[sample, b])
            mean = dot(weights, d_weights)
            for t in range(length):
                d_e, y = weights[t] * (d_weights[t] - mean), fit[sample, first + t]
                add_to(d_w[b], d_e, y)
                to_query, to_key = d_query[sample, b], d_key[first + t]
                for j in range(A):
                    d_sum = d_e * w[j] * (one - y[j] * y[j])
                    to_query[j] += d_sum
                    to_key[j] += d_sum


def attention_backward(d_out: tuple[Array, Array], cache: Any) -> Grads:
    h, words, starts, W_h, W_s, w, fit, alpha = cache
    (L, B, T), (N, H), A, dtype = alpha.shape, words.shape, len(w), words.dtype
    d_context = np.array(np.broadcast_to(d_out[0], (L, B, H)), dtype, order="C")
    d_alpha = np.array(np.broadcast_to(d_out[1], (L, B, T)), dtype, order="C")
    d_words, d_query, d_key, d_w = (np.zeros(s, dtype) for s in [(N, H), (L, B, A), (N, A), (B, A)])
    arrays = d_context, d_alpha, d_words, d_query, d_key, d_w
    in_parts(attend_back, cache, *arrays, worthwhile=fit.size >= _WORTH_A_THREAD)
    d_query, d_states = d_query.reshape(L * B, A), np.zeros((B, T, H), dtype)
    d_states[word_mask(np.diff(starts), T)] = d_words + matmul(d_key, W_s.T)
    return {
        "h": matmul(d_query, W_h.T).reshape(L, B, -1),
        "states": d_states,
        "W_h": matmul(h.T, d_query),
        "W_s": matmul(words.T, d_key),
        "w": d_w.sum(axis=0),
    }
