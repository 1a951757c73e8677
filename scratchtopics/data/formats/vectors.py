"""Word vectors in the formats of GloVe (text) and word2vec (text or binary), compressed or not."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, count, takewhile
from typing import IO, TypeAlias

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ..limits import MAX_LINE
from ..sentences import normalise
from .files import FilePath, open_bytes

# Where it is ("line 3"), the word, and its numbers: fields of text, or packed float32.
Entry: TypeAlias = tuple[str, bytes, list[bytes] | bytes]

HEADER = re.compile(rb"\s*([0-9]{1,12})\s+([1-9][0-9]{0,4})\s*")  # word2vec's: words, dimensions
NUMBER = re.compile(rb"[-+]?([.,]?[0-9][-+.,0-9e]*|nan|inf|infinity)", re.IGNORECASE)
NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
OTHER_FILES = {
    b"\xba\x16\x4f\x2f": "this is a fastText .bin model; use the .vec file that comes with it",
    b"PK\x03\x04": "this is a zip archive; unpack it and give one of its files",
    codecs.BOM_UTF16_LE: "this is UTF-16 text; save it as UTF-8",
    codecs.BOM_UTF16_BE: "this is UTF-16 text; save it as UTF-8",
}


def read_vectors(
    path: FilePath, *, keep: Iterable[str] = (), max_words: int | None = 100_000
) -> tuple[list[str], Array]:
    """Distinct words, normalised as by `sentence_words`, and their vectors: (words, E), float32.

    max_words  how many rows to take from the top, where the common words are; None for all
    keep       words to take from further down as well

    Where several rows give one word, as "Apple" and "apple" do, the row that is spelt that way
    already wins, and otherwise the first. Rows that are left out are checked only for their length.
    """
    if isinstance(keep, str):
        raise InputError("keep must be a list of words, not one string")
    if max_words is not None and max_words < 0:
        raise InputError(f"max_words must be 0 or more, or None for no cap, not {max_words}")
    wanted = set(map(normalise, keep))
    vectors: dict[str, Array] = {}
    exact: set[str] = set()
    size = 0
    with np.errstate(over="ignore"):  # too large for float32 is reported below, as not finite
        for row, (place, spelling, numbers) in enumerate(_entries(path)):
            written = spelling.decode(errors="replace")  # word2vec can cut a word mid-character
            word = normalise(written)
            size = len(numbers) // 4 if isinstance(numbers, bytes) else len(numbers)
            if max_words is None or row < max_words or word in wanted or word in vectors:
                vector = _as_vector(numbers, f"{path}, {place}")
                vectors.setdefault(word, vector)
                if word == written and word not in exact:
                    vectors[word] = vector
                    exact.add(word)
    if not size:
        raise InputError(f"{path}: there are no vectors; expected a word and its numbers a line")
    return list(vectors), np.array(list(vectors.values()), np.float32).reshape(-1, size)


def _as_vector(numbers: list[bytes] | bytes, place: str) -> Array:
    try:
        if isinstance(numbers, bytes):
            vector = np.frombuffer(numbers, "<f4")
        else:
            vector = np.array(numbers, np.float32)
    except ValueError as error:
        raise InputError(f"{place}: expected a word and then only numbers ({error})") from None
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: a value is not finite; delete the row or mend it")
    return vector


def _entries(path: FilePath) -> Iterator[Entry]:
    """Every entry of the file, whose first bytes say what kind it is."""
    with open_bytes(path) as file:
        lines = iter(partial(file.readline, MAX_LINE), b"")  # a longer one fails as a ragged row
        first = next(lines, b"").removeprefix(codecs.BOM_UTF8)
        for start, advice in OTHER_FILES.items():
            if first.startswith(start):
                raise InputError(f"{path}: {advice}")
        if not (header := HEADER.fullmatch(first)):
            yield from _text_entries(path, enumerate(chain([first], lines), start=1), None)
            return
        n_words, size = map(int, header.groups())
        if _is_binary(file.peek(), size):
            entries = _binary_entries(path, file, size)
        else:
            entries = _text_entries(path, enumerate(lines, start=2), size)
        yield from _exactly(n_words, entries, path)


def _is_binary(start: bytes, size: int) -> bool:
    """Whether what follows a word2vec header is packed numbers, and not lines of text."""
    fields = start.partition(b"\n")[0].split()[1:]
    if len(fields) == size and all(map(NUMBER.fullmatch, fields)):
        return False
    first_vector = start.partition(b" ")[2][: 4 * size]
    return bool(NOT_TEXT.search(codecs.utf_8_decode(first_vector, "replace")[0]))


def _text_entries(
    path: FilePath, lines: Iterable[tuple[int, bytes]], size: int | None
) -> Iterator[Entry]:
    for number, line in lines:
        if not (fields := line.split()):  # as bytes, so that a word may hold a no-break space
            continue
        word, *numbers = fields
        if len(numbers) != size:  # a word may hold spaces, as ". . ." does: it ends at a number
            more = list(takewhile(lambda field: not NUMBER.fullmatch(field), numbers))
            word, numbers = b" ".join([word, *more]), numbers[len(more) :]
        size = size or len(numbers)
        if not numbers or len(numbers) != size:
            raise InputError(
                f"{path}, line {number}: expected a word and {size or 'its'} numbers, separated "
                f"by spaces, but {len(numbers)} follow {word[:40].decode(errors='replace')!r}"
            )
        yield f"line {number}", word, numbers


def _binary_entries(path: FilePath, file: IO[bytes], size: int) -> Iterator[Entry]:
    """An entry is a word, a space and little-endian float32s. Some writers add a newline."""
    for number in count(1):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        if not byte and not word.strip():
            return
        if len(numbers := file.read(4 * size)) < 4 * size:
            raise InputError(f"{path}, entry {number}: the file ends early; it was cut short")
        yield f"entry {number}", bytes(word.lstrip(b"\n")), numbers


def _exactly(n_words: int, entries: Iterator[Entry], path: FilePath) -> Iterator[Entry]:
    found, place = 0, "line 1"
    for found, entry in enumerate(entries, start=1):
        place = entry[0]
        if found > n_words:
            raise InputError(f"{path}, {place}: more words than the {n_words:,} declared on line 1")
        yield entry
    if found < n_words:
        raise InputError(
            f"{path}, {place}: the file ends after {found:,} of the {n_words:,} words declared "
            "on line 1; it may have been cut short"
        )
