"""The partition function by adding up states. With the words summed out,

    Z_D = sum over h of exp(D g(h))                                                   (z.2)

All 2^K states give it exactly. Any smaller set of distinct states gives a certain lower bound.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from ..arrays import Array
from .backend import NUMPY, Samplers

_BLOCK = 2_000_000  # the most numbers in any one block of states by words


def all_states(K: int) -> Array:
    """Every binary vector of K units, (2^K, K)."""
    return np.indices((2,) * K, np.uint8).reshape(K, -1).T.astype(bool, order="C")


def blocks(states: Array, W: Array) -> Iterator[Array]:
    """The states a few at a time, as W's kind of number."""
    n_blocks = 1 + len(states) * W.shape[1] // _BLOCK
    return (block.astype(W.dtype) for block in np.array_split(states, n_blocks))


def log_weights(W: Array, a: Array, b: Array, states: Array, ops: Samplers = NUMPY) -> Array:
    """g(h) for each of any number of states."""
    g = [ops.word_distribution(W, a, b, h)[1] for h in blocks(states, W)]
    return np.concatenate(g, dtype=np.float64)


def log_sum_of_states(g: Array, lengths: Array) -> Array:
    """log of the sum of exp(D g) over the given states, for each length D."""
    below_top = g - g.max()
    return np.array([D * g.max() + np.log(np.exp(D * below_top).sum()) for D in lengths])


def state_probabilities(g: Array, lengths: Array) -> Array:
    """p(h) for each length and each state, given g for every state. (lengths, 2^K)"""
    log_p = np.outer(lengths, g)
    return np.exp(log_p - logsumexp(log_p, axis=1, keepdims=True))
