"""The words that a question and an answer have in common, and two uses for them.

An LSTM trained on a thousand questions cannot learn that two sentences name the same thing.
The paper's "+Cnt" therefore joins the network's score with two counts, by logistic regression:

    p(y = 1) = sigmoid(c . [logit of the network's score, overlap, IDF-weighted overlap, 1])

Marks are not in the paper. They tell the network itself, word by word, what is shared.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import expit, logit

from ..arrays import Array
from ..data import STOP_WORDS

UNSHARED, SHARED_STOP_WORD, SHARED, SHARED_STEM = range(4)
N_MARKS = 4


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str | None:
    """A crude one, enough to join "invent", "invented" and "inventor". None for a stop word."""
    if word in STOP_WORDS or not any(map(str.isalnum, word)):
        return None
    if word.isalpha():
        for ending in ("ing", "ed", "es", "s", "e"):
            if word.endswith(ending) and len(word) >= len(ending) + 3:
                return word.removesuffix(ending)[:5]
        return word[:5]
    return word


def marks_of(sentence: list[str], other: list[str]) -> list[int]:
    words, stems = set(other) - {""}, set(map(_stem, other)) - {None}
    return [
        (SHARED if _stem(word) else SHARED_STOP_WORD)
        if word in words
        else (SHARED_STEM if _stem(word) in stems else UNSHARED)
        for word in sentence
    ]


def overlap_of(
    question: list[str], answer: list[str], idf: Callable[[str], float]
) -> tuple[float, float]:
    """How many of the question's words, stop words aside, the answer has; and their total IDF."""
    shared = sorted(word for word in set(question) & set(answer) if _stem(word))
    return len(shared), sum(map(idf, shared))


def _features(scores: Array, overlap: Array) -> Array:
    return np.column_stack(
        [logit(np.clip(scores, 1e-12, 1 - 1e-12)), overlap, np.ones(len(scores))]
    )


def combine(coefficients: Array, scores: Array, overlap: Array) -> Array:
    return expit((_features(scores, overlap) * coefficients).sum(axis=1))


NETWORK_ALONE = np.array([1.0, 0.0, 0.0, 0.0])


def fit_combination(scores: Array, overlap: Array, labels: Array) -> Array:
    """Logistic regression, with a unit Gaussian prior around trusting the network alone."""
    from scipy.optimize import minimize  # slow to import, and needed only here

    x = _features(scores, overlap)

    def loss_and_grad(c: Array) -> tuple[float, Array]:
        z, shift = x @ c, c - NETWORK_ALONE
        loss = (np.logaddexp(0, z) - labels * z).sum() + shift @ shift / 2
        return loss, x.T @ (expit(z) - labels) + shift

    return minimize(loss_and_grad, NETWORK_ALONE, jac=True, method="L-BFGS-B").x
