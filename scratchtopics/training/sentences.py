"""Question and answer pairs as numbers, and padded batches of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array

_MOST_PADDING = 5  # times a batch's real words. Rows within half of the longest never reach 4
_FEW_WORDS = 4096  # padding included: too few to be worth cutting


class Batch(NamedTuple):
    """Each row is a question, padded to T_q words, and then its answer, padded to T_a."""

    ids: Array  # (B, T_q + T_a): each word's row in the embedding
    marks: Array  # (B, T_q + T_a): how the other sentence shares that word; see base.overlap
    T_q: int
    q_lengths: Array  # (B,), each 1 or more
    a_lengths: Array
    labels: Array  # (B,): 1.0 for a right answer


class Noise(NamedTuple):
    mask: Array | None  # (B, T_q + T_a, E): dropout on the embeddings
    eps: Array  # (L, B, K), standard normal


def tunes_vectors(options: dict[str, Any]) -> bool:
    return options["tune_vectors"] or options["vectors"] is None


class Encoded(NamedTuple):
    """Pairs, end to end with no padding: a question, its answer, the next question."""

    ids: Array
    marks: Array
    starts: Array  # (pairs,)
    q_lengths: Array
    a_lengths: Array
    labels: Array
    overlap: Array  # (pairs, 2)

    def with_little_padding(self, rows: Array, most: float = math.inf) -> list[Array]:
        """These rows as one batch, unless a few long ones would pad all the rest to their length.

        A batch of several rows is also kept to `most` words, padding included.
        """
        q_lengths, a_lengths = self.q_lengths[rows], self.a_lengths[rows]
        words = q_lengths + a_lengths
        padded = len(rows) * (q_lengths.max(initial=0) + a_lengths.max(initial=0))
        if padded > max(_MOST_PADDING * words.sum(), _FEW_WORDS):
            is_long = words > words.max() / 2
            parts = [rows[~is_long], rows[is_long]]
        elif padded > most and len(rows) > 1:
            parts = np.array_split(rows, 2)
        else:
            return [rows]
        return [batch for part in parts for batch in self.with_little_padding(part, most)]

    def batch(self, rows: Array) -> Batch:
        q_lengths, a_lengths, starts = self.q_lengths[rows], self.a_lengths[rows], self.starts[rows]
        t_q, t_a = np.arange(q_lengths.max(initial=1)), np.arange(a_lengths.max(initial=1))
        where = np.hstack([starts[:, None] + t_q, (starts + q_lengths)[:, None] + t_a])
        real = np.hstack([t_q < q_lengths[:, None], t_a < a_lengths[:, None]])
        where *= real
        ids, marks = self.ids[where] * real, self.marks[where] * real
        return Batch(ids, marks, len(t_q), q_lengths, a_lengths, self.labels[rows])
