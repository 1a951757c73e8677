"""Twins of `ops.softmax`. The counts stay sparse, and each row is finished while it is in cache."""

import math

import numpy as np

from ..arrays import Array, Sparse
from ..ops.softmax import WordLikelihoodCache
from ..ops.softmax import word_likelihood_backward as word_likelihood_backward
from .elementary import copy, exp, largest
from .runtime.jit import jit
from .runtime.threads import in_parts, share

_WORTH_A_THREAD = 50_000  # logits


@jit
def exp_in_place(p: Array) -> tuple[float, float]:
    """Turn logits into exp(logits - top), and return their top and the new sum."""
    top = largest(p)
    total = p.dtype.type(0)
    for w in range(len(p)):
        p[w] = exp(p[w] - top)
        total += p[w]
    return top, total


@jit
def softmax_in_place(p: Array) -> float:
    """Turn logits into their softmax, and return their log sum exp."""
    top, total = exp_in_place(p)
    for w in range(len(p)):
        p[w] /= total
    return top + math.log(np.float64(total))


@jit
def _forward(
    part: int,
    n_parts: int,
    logits: Array,
    starts: Array,
    words: Array,
    counts: Array,
    p: Array,
    log_lik: Array,
) -> None:
    L, B = log_lik.shape
    for row in range(*share(L * B, part, n_parts)):
        sample, doc = divmod(row, B)
        copy(logits[sample, doc], p[sample, doc])
        log_total = softmax_in_place(p[sample, doc])
        total = 0.0
        for entry in range(starts[doc], starts[doc + 1]):
            total += counts[entry] * (logits[sample, doc, words[entry]] - log_total)
        log_lik[sample, doc] = total


def word_likelihood_forward(logits: Array, *, counts: Sparse) -> tuple[Array, WordLikelihoodCache]:
    if counts.shape != logits.shape[1:]:
        raise ValueError(f"counts of shape {counts.shape} do not fit logits of {logits.shape}")
    logits = np.ascontiguousarray(logits)
    p, log_lik = np.empty_like(logits), np.empty(logits.shape[:2], logits.dtype)
    bags = counts.indptr, counts.indices, counts.data
    in_parts(_forward, logits, *bags, p, log_lik, worthwhile=p.size >= _WORTH_A_THREAD)
    return log_lik, WordLikelihoodCache(p, counts)
