"""Count files with an entry a line, `document word count`, with ids from 1, after a header.

UCI's header is three lines of sizes. Matrix Market's is a banner, comments and a line of sizes.
"""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Sparse
from ...errors import InputError
from ..limits import MAX_DOCUMENTS, MAX_ID
from ..vocabulary import Vocabulary
from .entries import NUMBER, Entries, ids_to_columns, parse_count, whole_numbers
from .files import TextFile, filled_lines

SIZE = "[0-9]{1,18}"
ENTRY = re.compile(rf"({SIZE})\s+({SIZE})\s+({NUMBER.pattern})")
ZERO_DECIMALS = re.compile(r"\.0+(?:e\+00)?\n")
NO_DIGITS = str.maketrans("", "", "0123456789")


class Sizes(NamedTuple):
    line: int  # the header's last
    n_documents: int
    n_words: int
    n_entries: int
    n_fields: int = 3  # of an entry; with 2 it has no count, and counts once


def take_line(file: TextFile, comment: str = "#") -> tuple[int, str]:
    """Take the next line that is neither blank nor a comment. At the file's end it is ""."""
    number = 1
    for first, block in file.blocks:
        for number, line in filled_lines(first, block):
            if not line.startswith(comment):
                rest = block.split("\n", number - first + 1)[-1]
                file.blocks = chain([(number + 1, rest)], file.blocks)
                return number, line
    return number, ""


def read_coordinates(
    file: TextFile,
    sizes: Sizes,
    vocab: Vocabulary | None,
    triples: Iterable[Array] | None = None,
    is_symmetric: bool = False,
) -> tuple[Sparse, Vocabulary]:
    """Read the entries, after the header has been taken from `file`.

    triples       blocks of documents, words and counts, if the file lists them in another way
    is_symmetric  whether an entry stands for its mirror image too
    """
    place = f"{file.path}, line {sizes.line}"
    check_shape(place, sizes.n_documents, sizes.n_words, vocab)
    entries, n_found = Entries(), 0
    sides: set[int] = set()  # of the diagonal
    for block in _triples(file, sizes) if triples is None else triples:
        n_found += block.shape[1]
        documents, words, counts = block if block[2].all() else block[:, block[2] > 0]
        entries.add(documents - 1, words, counts)
        if is_symmetric:
            off = documents != words
            entries.add(words[off] - 1, documents[off], counts[off])
            sides.update(np.unique(np.sign(documents - words)[off]).tolist())
    if len(sides) > 1:
        raise InputError(
            f"{place}: the matrix is marked `symmetric`, but has entries on both sides of the "
            "diagonal; if it is written in full, mark it `general`"
        )
    if n_found != sizes.n_entries:
        raise InputError(
            f"{place}: the size header declares {sizes.n_entries:,} entries, but the file has "
            f"{n_found:,}; it was cut short or altered, or that line is not a size header"
        )
    vocab = Vocabulary.so_far(sizes.n_words, 1) if vocab is None else vocab
    arrays = entries.by_row(sizes.n_documents, file.path)
    return ids_to_columns(*arrays, 1, len(vocab)), vocab


def check_shape(place: str, n_documents: int, n_words: int, vocab: Vocabulary | None) -> None:
    """Fewer words than the vocabulary's will do: gensim declares only up to the last id in use."""
    for size, limit, what in (n_documents, MAX_DOCUMENTS, "documents"), (n_words, MAX_ID, "words"):
        if size > limit:
            raise InputError(f"{place}: {size:,} {what} are too many (the limit is {limit:,})")
    if not n_documents or (not n_words and vocab is None):
        raise InputError(f"{place}: the matrix is empty")
    if vocab is None or n_words == len(vocab):
        return
    cause = f"{place}: there are {n_words:,} columns, but the vocabulary has {len(vocab):,} words"
    if n_documents == len(vocab):
        cause += ", as many as there are rows; the rows must be the documents"
    if n_words > len(vocab):
        raise InputError(f"{cause}; use the counts' own vocabulary")
    warnings.warn(f"{cause}; the last words are taken to be unused", stacklevel=2)


def _triples(file: TextFile, sizes: Sizes) -> Iterator[Array]:
    """Each block as three rows: documents, words and counts."""
    for first, block in file.blocks:
        if (triples := _plain_triples(block, sizes)) is None:
            parsed = [_parse(file, *line, sizes) for line in filled_lines(first, block)]
            triples = np.array(parsed, np.int64).reshape(-1, 3)
        yield triples.T


def _plain_triples(block: str, sizes: Sizes) -> Array | None:
    """The quick way, for a block in which every line is three whole numbers, all in range."""
    block = block if sizes.n_fields == 3 else block.replace("\n", " 1\n")
    block = ZERO_DECIMALS.sub("\n", block) if "." in block else block
    n_lines = block.count("\n")
    if block.replace("\t", " ").translate(NO_DIGITS) != "  \n" * n_lines:
        return None
    if len(numbers := whole_numbers(block)) != 3 * n_lines:
        return None
    triples = numbers.reshape(-1, 3)
    fits = (triples >= [1, 1, 0]) & (triples <= [sizes.n_documents, sizes.n_words, 10**9])
    return triples if fits.all() else None


def _parse(file: TextFile, number: int, line: str, sizes: Sizes) -> tuple[int, int, int]:
    shown = repr(line[:40])
    if not (match := ENTRY.fullmatch(line if sizes.n_fields == 3 else f"{line} 1")):
        fields = "document word count" if sizes.n_fields == 3 else "document word"
        raise file.error(number, f"expected `{fields}`, but found {shown}")
    document, word = int(match[1]), int(match[2])
    if not (1 <= document <= sizes.n_documents and 1 <= word <= sizes.n_words):
        raise file.error(
            number,
            f"{shown} is outside documents 1 to {sizes.n_documents} and words 1 to "
            f"{sizes.n_words}, as line {sizes.line} declares; is the size header wrong or missing?",
        )
    try:
        return document, word, parse_count(match[3], shown)
    except InputError as error:
        raise file.error(number, error) from None


def read_uci(file: TextFile, vocab: Vocabulary | None) -> tuple[Sparse, Vocabulary]:
    sizes = []
    for what in "documents", "words", "entries":
        number, line = take_line(file)
        if not re.fullmatch(SIZE, line):
            raise file.error(
                number,
                "the size header is missing or incomplete: expected the number of "
                f"{what} on a line of its own, but found {line[:40]!r}",
            )
        sizes.append(int(line))
    return read_coordinates(file, Sizes(number, *sizes), vocab)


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
