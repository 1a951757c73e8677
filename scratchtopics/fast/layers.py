"""Twins of `ops.layers`. Those for a bag of words are in `bags`."""

import numpy as np
from scipy import sparse

from ..arrays import Array, Grads
from ..ops.layers import ActivationCache, EmbeddingCache, LinearCache
from .bags import BagGrad
from .matmul import matmul
from .runtime.jit import jit
from .transpose import by_rows


def linear_forward(x: Array, W: Array, b: Array) -> tuple[Array, LinearCache]:
    return matmul(x, W, b), LinearCache(x, W)


def linear_backward(d_y: Array, cache: LinearCache) -> Grads:
    x, W = cache
    B, I = x.shape
    # `matmul` may have to copy a transposed right-hand side, so let that be the smaller matrix.
    d_x = matmul(d_y, W.T) if I <= B else by_rows(matmul(W, d_y.T).T)
    # b is the weight of one more input that is always 1, so one product gives both gradients.
    inputs = np.ones((B, I + 1), x.dtype)
    inputs[:, :I] = x
    both = matmul(inputs.T, d_y)
    return {"x": d_x, "W": both[:I], "b": both[I]}


@jit
def _zero_where_off(y: Array, d: Array) -> None:
    for i in range(len(y)):
        d[i] *= y.dtype.type(y[i] > 0)


def relu_backward(d_y: Array, cache: ActivationCache) -> Grads:
    (y,) = cache
    d_x = np.empty(y.shape, y.dtype)
    d_x[...] = d_y
    _zero_where_off(y.ravel(), d_x.ravel())
    return {"x": d_x}


def embedding_backward(d_x: Array, cache: EmbeddingCache) -> Grads:
    """A look-up is a linear layer on bags of one word."""
    ids, n_rows = cache
    N = ids.size
    words = (ids.ravel() % n_rows).astype(np.int32)  # a negative id counted from the end
    bags = np.ones(N, d_x.dtype), words, np.arange(N + 1, dtype=np.int32)
    return {"table": BagGrad(sparse.csr_matrix(bags, (N, n_rows)), d_x.reshape(N, d_x.shape[-1]))}
