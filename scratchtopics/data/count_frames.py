"""A data frame of counts, whose columns may be named by their words."""

import warnings
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array, Sparse
from ..errors import InputError
from .frames import columns_of, is_frame, is_missing
from .matrices import canonical_counts


def column_words(X: Any) -> list[str] | None:
    """The names of a frame's columns, if they are strings. Numbers are only positions."""
    if not is_frame(X) or not any(isinstance(name, str) for name in X.columns):
        return None
    seen: set[str] = set()
    for name in X.columns:
        if not isinstance(name, str):
            raise InputError(
                f"the frame's columns are named by words, but one is called {name!r}; name every "
                "column with a string, or none. pandas reads words such as `null` as missing "
                "values, unless it is given keep_default_na=False"
            )
        if name in seen:
            raise InputError(f"the frame has more than one column called {name!r}; add them up")
        seen.add(name)
    if "Unnamed: 0" in seen:
        warnings.warn(
            "the frame's column 'Unnamed: 0' is taken for a word, but looks like a saved index; "
            "drop it, or read the file with index_col=0",
            stacklevel=2,
        )
    return list(X.columns)


def frame_counts(frame: Any) -> Sparse:
    """The counts in the frame's own order. A sparse frame is never made dense."""
    names, kinds = list(frame.columns), set(frame.dtypes)
    if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
        matrix = frame.to_numpy(np.result_type(np.uint8, *kinds))
    elif all(_is_sparse(kind) for kind in kinds):
        matrix = frame.sparse.to_coo()
    else:
        rows, values = zip(*map(_entries, columns_of(frame)))
        ends = np.cumsum([0, *map(len, rows)])
        matrix = sparse.csc_matrix((np.hstack(values), np.hstack(rows), ends), shape=frame.shape)
    return canonical_counts(matrix, names=names)


def _is_sparse(kind: Any) -> bool:
    """Whether a column is of numbers, and leaves out its zeros."""
    fill = getattr(kind, "fill_value", None)
    return not is_missing(fill) and fill == 0 and kind.subtype.kind in "biuf"


def _entries(column: Any) -> tuple[Array, Array]:
    """The rows that are not 0, and their values. A missing one is NaN."""
    values = np.asarray(column.to_numpy())
    if values.dtype.kind not in "biuf":
        cells = [np.nan if is_missing(cell) else cell for cell in column.to_list()]
        for row, cell in enumerate(cells):
            if not isinstance(cell, Real):
                raise InputError(
                    f"row {row}, column {column.name!r}: {repr(cell)[:40]} is not a count; drop "
                    "the column, or to count the words of texts use Corpus.from_texts(frame)"
                )
        values = np.array(cells, dtype=np.float64)
    rows = np.flatnonzero(values)
    return rows, values[rows]


def match_by_name(counts: Sparse, words: list[str], vocab: list[str]) -> Sparse:
    """Move counts from the columns `words` to those of `vocab`, as if they were read from text."""
    if words == vocab:
        return counts
    column_of, own = {word: column for column, word in enumerate(vocab)}, set(words)
    known = [at for at, word in enumerate(words) if word in column_of]
    if not known:
        raise InputError(
            f"none of the frame's columns, such as {words[:3]}, is a word of the vocabulary, such "
            f"as {vocab[:3]}; to match them by position, give frame.to_numpy()"
        )
    causes = []
    if extra := [word for word in words if word not in column_of]:
        causes.append(f"{len(extra):,} column(s) outside it, such as {extra[:3]}, are left out")
    if absent := [word for word in vocab if word not in own]:
        causes.append(f"{len(absent):,} missing word(s), such as {absent[:3]}, count as 0")
    if causes:
        warnings.warn(
            f"the frame is matched to the vocabulary by name: {'; '.join(causes)}", stacklevel=3
        )
    kept, columns = counts[:, known], np.array([column_of[words[at]] for at in known])
    shape = (counts.shape[0], len(vocab))
    moved = sparse.csr_matrix((kept.data, columns[kept.indices], kept.indptr), shape=shape)
    moved.sort_indices()
    return moved
