"""Twin of `training.batching.take_rows`."""

import numpy as np

from ..arrays import Array, Sparse, sparse_rows
from .elementary import copy
from .runtime.jit import jit


@jit
def _gather(source: Array, starts: Array, new_starts: Array, out: Array) -> None:
    for row, start in enumerate(starts):
        copy(source[start:], out[new_starts[row] : new_starts[row + 1]])


def take_rows(counts: Sparse, rows: Array) -> Sparse:
    starts = counts.indptr[:-1][rows]
    new_starts = np.zeros(len(rows) + 1, starts.dtype)
    (counts.indptr[1:][rows] - starts).cumsum(out=new_starts[1:])
    values, words = (np.empty(new_starts[-1], x.dtype) for x in (counts.data, counts.indices))
    _gather(counts.data, starts, new_starts, values)
    _gather(counts.indices, starts, new_starts, words)
    return sparse_rows(values, words, new_starts, counts.shape[1])
