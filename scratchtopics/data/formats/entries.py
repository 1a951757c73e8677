"""Gathering the entries of a count file into a matrix, with no Python object kept for any."""

import re

import numpy as np
from scipy import sparse

from ...arrays import Array, Sparse
from ...errors import InputError
from ..limits import MAX_COUNT
from ..matrices import canonical_counts

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


class Entries:
    """(row, id, count) triples, added a block at a time and in any order."""

    def __init__(self) -> None:
        self.blocks: list[tuple[Array, ...]] = []
        self.size = 0

    def add(self, rows: Array, ids: Array, counts: Array) -> None:
        """Keep each row once, with its number of entries, and all in the narrowest type."""
        if not rows.size:
            return
        order = np.argsort(rows, kind="stable")
        distinct, sizes = np.unique(rows[order], return_counts=True)
        parts = distinct, sizes, ids[order], counts[order]
        self.blocks.append(tuple(part.astype(np.min_scalar_type(part.max())) for part in parts))
        self.size += rows.size

    def by_row(self, n_rows: int, path: object) -> tuple[Array, Array, Array]:
        """The counts and ids, a row after another, and where the rows end. This empties it."""
        row_ends, lengths = np.zeros(n_rows + 1, np.int64), np.zeros(n_rows, np.int64)
        for rows, sizes, _, counts in self.blocks:
            row_ends[1:][rows] += sizes
            starts = np.cumsum(sizes, dtype=np.int64) - sizes
            lengths[rows] += np.add.reduceat(counts.astype(np.int64), starts)
        if lengths.max(initial=0) > MAX_COUNT:  # so repeated ids can add up in int32
            raise InputError(
                f"{path}: document {lengths.argmax() + 1} is too large "
                f"(the limit is {MAX_COUNT:,} tokens)"
            )
        np.cumsum(row_ends, out=row_ends)

        all_counts, all_ids = np.empty(self.size, np.int32), np.empty(self.size, np.int32)
        free = row_ends[1:].copy()  # each row fills from its end, as the last block comes first
        while self.blocks:
            rows, sizes, ids, counts = self.blocks.pop()
            places = np.repeat(free[rows] - np.cumsum(sizes, dtype=np.int64), sizes)
            places += np.arange(len(ids))
            all_counts[places], all_ids[places] = counts, ids
            free[rows] -= sizes
        return all_counts, all_ids, row_ends


def whole_numbers(text: str) -> Array:
    """The numbers in a text that is known to hold only digits and white space."""
    return np.fromstring(text, np.int64, sep=" ") if text.strip() else np.zeros(0, np.int64)


def parse_count(text: str, shown: str) -> int:
    """A count, however it is written: 2, 2.0 or 2e0."""
    if (count := float(text)) > MAX_COUNT:
        raise InputError(f"the count in {shown} is too large (the limit is {MAX_COUNT:,})")
    if count < 0:
        raise InputError(f"the count in {shown} is negative; word counts are needed")
    if not count.is_integer():
        raise InputError(f"{shown} is fractional, like a TF-IDF weight; word counts are needed")
    return int(count)


def ids_to_columns(
    values: Array,
    ids: Array,
    row_ends: Array,
    first_id: int,
    n_words: int,
    line_numbers: Array | None = None,
) -> Sparse:
    """The matrix of `n_words` columns in which id `first_id` is column 0. It takes over `ids`."""
    if ids.size and (ids.min() < first_id or ids.max() >= first_id + n_words):
        at = int(((ids < first_id) | (ids >= first_id + n_words)).argmax())
        row = int(np.searchsorted(row_ends, at, side="right")) - 1
        place = f"row {row}" if line_numbers is None else f"line {line_numbers[row]}"
        raise InputError(
            f"{place}: id {ids[at]} is outside the vocabulary, whose {n_words:,} words have ids "
            f"{first_id} to {first_id + n_words - 1}; use the counts' own vocabulary"
        )
    ids -= first_id
    counts = sparse.csr_matrix((values, ids, row_ends), shape=(len(row_ends) - 1, n_words))
    counts.sum_duplicates()
    if not counts.data.all():
        counts.eliminate_zeros()
    return canonical_counts(counts)
