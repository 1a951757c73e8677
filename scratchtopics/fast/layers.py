"""Twins of `ops.layers`. Those for a bag of words are in `bags`."""

import numpy as np
from scipy import sparse

from ..arrays import Array, Grads
from ..ops.layers import EmbeddingCache, LinearCache
from ..ops.layers import relu_backward as relu_backward  # as fast as a twin
from .bags import BagGrad
from .matmul import matmul


def linear_forward(x: Array, W: Array, b: Array) -> tuple[Array, LinearCache]:
    return matmul(x, W, b), LinearCache(x, W)


def linear_backward(d_y: Array, cache: LinearCache) -> Grads:
    x, W = cache
    return {"x": matmul(d_y, W.T), "W": matmul(x.T, d_y), "b": d_y.sum(axis=0)}


def embedding_backward(d_x: Array, cache: EmbeddingCache) -> Grads:
    """A look-up is a linear layer on bags of one word."""
    ids, n_rows = cache
    N = ids.size
    words = (ids.ravel() % n_rows).astype(np.int32)  # a negative id counted from the end
    bags = np.ones(N, d_x.dtype), words, np.arange(N + 1, dtype=np.int32)
    return {"table": BagGrad(sparse.csr_matrix(bags, (N, n_rows)), d_x.reshape(N, d_x.shape[-1]))}
