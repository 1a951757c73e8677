"""Choosing the axes of a model's latent space so that each one is a subject.

For an orthogonal Q, h R = (h Q)(Q^T R), and h Q is N(0, I) whenever h is. So NVDM's likelihood is
the same on any axes, and training leaves them pointing nowhere in particular. With p the unigram:

    L = (R - (R p) 1^T) * p^(1/5),    Q = varimax(L^T),    topics = Q^T L           (rot.1)

Softmax ignores a constant in a row of R, so that is taken out. Rare words have the largest and
least certain weights, so they are muted.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array

MUTING = 0.2


class Axes(NamedTuple):
    rotation: Array  # (K, K): Q. A document's scores are its features times this
    topics: Array  # (K, V): how much each new axis favours each word


def readable_axes(weights: Array, unigram: Array) -> Axes:
    """Equation (rot.1).        weights: (K, V)   unigram: (V,), adding up to 1"""
    return _remembered(*(np.asarray(x, np.float64).tobytes() for x in (weights, unigram)))


@lru_cache(maxsize=2)  # `transform` asks again for every few documents
def _remembered(weights: bytes, frequencies: bytes) -> Axes:
    unigram = np.frombuffer(frequencies)
    R = np.frombuffer(weights).reshape(-1, len(unigram))
    L = (R - (R @ unigram)[:, None]) * unigram**MUTING
    Q = varimax(L.T)
    topics = Q.T @ L
    # An axis may point either way. A subject is a few words far above the rest, not far below.
    signs = np.where((topics**3).sum(axis=1) < 0, -1, 1)
    order = np.argsort(-(topics**2).sum(axis=1), kind="stable")
    return Axes((Q * signs)[:, order], (signs[:, None] * topics)[order])


def varimax(X: Array, steps: int = 300, tolerance: float = 1e-7) -> Array:
    """The orthogonal Q that makes the squares in each column of X Q vary most (Kaiser, 1958), so
    that a column has a few large entries and many near zero.        X: (V, K)   Q: (K, K)

    Each step moves to the orthogonal matrix that is nearest to the gradient.
    """
    Q, last = np.eye(X.shape[1]), 0.0
    for _ in range(steps):
        Y = X @ Q
        squares = Y * Y
        left, values, right = np.linalg.svd(X.T @ (Y * (squares - squares.mean(axis=0))))
        if values.sum() <= last * (1 + tolerance):
            break
        Q, last = left @ right, values.sum()
    return Q
