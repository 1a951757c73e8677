"""Twin of `training.batching.take_rows`."""

from typing import Any

import numpy as np

from ..arrays import Array, Sparse, sparse_rows
from .elementary import copy
from .runtime.jit import jit


@jit
def _gather(bags: Any, starts: Array, new_starts: Array, words: Array, values: Array) -> None:
    for row, start in enumerate(starts):
        own = slice(new_starts[row], new_starts[row + 1])
        copy(bags[0][start:], words[own])
        copy(bags[1][start:], values[own])


def take_rows(counts: Sparse, rows: Array) -> Sparse:
    starts = counts.indptr[:-1][rows]
    new_starts = np.zeros(len(rows) + 1, starts.dtype)
    np.add.accumulate(counts.indptr[1:][rows] - starts, out=new_starts[1:])
    bags = counts.indices, counts.data
    words, values = (np.empty(new_starts[-1], x.dtype) for x in bags)
    _gather(bags, starts, new_starts, words, values)
    return sparse_rows(values, words, new_starts, counts.shape[1])
