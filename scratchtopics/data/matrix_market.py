"""The Matrix Market format: a banner, comments, a line of sizes, then an entry a line."""

import re
from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Sparse
from ..errors import InputError
from .coordinates import SIZE, Sizes, read_coordinates, take_line
from .entries import NUMBER, parse_count, whole_numbers
from .files import TextFile, filled_lines
from .vocabulary import Vocabulary

BANNER = "%%matrixmarket"
OF_COUNTS = re.compile(
    rf"{BANNER}\s+matrix\s+(coordinate|array(?!\s+pattern))"
    r"\s+(real|integer|unsigned-integer|pattern)\s+(general|symmetric)"
)
NOT_PLAIN = re.compile(r"[^0-9\n]|[0-9]{10}")


def read_matrix_market(file: TextFile, vocab: Vocabulary | None) -> tuple[Sparse, Vocabulary]:
    """The rows are the documents."""
    number, line = take_line(file)
    if not (banner := OF_COUNTS.fullmatch(line.lower())):
        raise file.error(
            number,
            "expected the header `%%MatrixMarket matrix coordinate integer general` (or `array`; "
            f"`real` or `pattern`; `symmetric`), for a matrix of counts, but found {line[:60]!r}",
        )
    is_dense, is_symmetric = banner[1] == "array", banner[3] == "symmetric"

    number, line = take_line(file, comment="%")
    names = ["documents", "words"] if is_dense else ["documents", "words", "entries"]
    if not re.fullmatch(r"\s+".join([SIZE] * len(names)), line):
        raise file.error(
            number, f"expected the size header, `{' '.join(names)}`, but found {line[:40]!r}"
        )
    n_rows, n_columns, *declared = map(int, line.split())
    if is_symmetric and n_rows != n_columns:
        raise file.error(number, f"a symmetric matrix is square, not {n_rows:,} by {n_columns:,}")
    n_cells = n_rows * (n_rows + 1) // 2 if is_symmetric else n_rows * n_columns
    n_entries = n_cells if is_dense else declared[0]
    sizes = Sizes(number, n_rows, n_columns, n_entries, 2 if banner[2] == "pattern" else 3)
    triples = _dense_triples(file, sizes, is_symmetric) if is_dense else None
    return read_coordinates(file, sizes, vocab, triples, is_symmetric)


def _dense_triples(file: TextFile, sizes: Sizes, is_symmetric: bool) -> Iterator[Array]:
    """An `array` has a count a line, down each column in turn; if symmetric, from the diagonal."""
    tops = np.arange(sizes.n_words + 1) * is_symmetric  # each column's first row
    heights = sizes.n_documents - tops
    starts, n_read = np.cumsum(heights) - heights, 0
    for first, block in file.blocks:
        if NOT_PLAIN.search(block):
            counts = np.array(
                [_count(file, *line) for line in filled_lines(first, block)], np.int64
            )
        else:
            counts = whole_numbers(block)
        places = n_read + np.arange(len(counts))
        columns = np.searchsorted(starts, places, side="right") - 1
        yield np.array([places - starts[columns] + tops[columns] + 1, columns + 1, counts])
        n_read += len(counts)


def _count(file: TextFile, number: int, line: str) -> int:
    if not NUMBER.fullmatch(line):
        raise file.error(number, f"expected one count a line, but found {line[:40]!r}")
    try:
        return parse_count(line, repr(line[:40]))
    except InputError as error:
        raise file.error(number, error) from None
