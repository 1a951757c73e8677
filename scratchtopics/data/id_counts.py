"""What SVMlight and LDA-C share: a document a line, as one field and then `id:count` pairs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Sparse
from ..errors import InputError
from .entries import NUMBER, Entries, ids_to_columns, parse_count, whole_numbers
from .files import TextFile
from .limits import MAX_ID, MAX_LABEL

# Within the limits at sight.
PLAIN_PAIRS = re.compile(r"(?:[0-9]{1,6}:[0-9]{1,9}(?:\.0|)[ \t]+)*")
PAIR = re.compile(rf"([0-9]+):({NUMBER.pattern})")
# A comment starts a field, or follows a number or a pair. So `c#` can be a label.
COMMENT = re.compile(r"(?<!\S)([-+.,0-9]*|[^\s#:]*:[^\s#]*)#.*")
QUERY_ID = re.compile(r"qid:-?[0-9]+\s*")  # SVMlight's, for ranking


class Documents(NamedTuple):
    leads: list[str]  # each one's first field, or "" if that is a pair too
    lone_spaces: list[int]  # the numbers of the lines that are one space, which are left out
    line_numbers: Array
    values: Array
    ids: Array
    row_ends: Array

    def with_lone_spaces(self) -> "Documents":
        """With an empty document for each line that is one space."""
        at = np.searchsorted(self.line_numbers, self.lone_spaces)
        return self._replace(
            leads=np.insert(np.array(self.leads, object), at, "").tolist(),
            lone_spaces=[],
            line_numbers=np.insert(self.line_numbers, at, self.lone_spaces),
            row_ends=np.insert(self.row_ends, at, self.row_ends[at]),
        )

    def matrix(self, file: TextFile, first_id: int, n_words: int) -> Sparse:
        arrays = self.values, self.ids, self.row_ends
        try:
            return ids_to_columns(*arrays, first_id, n_words, self.line_numbers)
        except InputError as error:
            raise InputError(f"{file.path}, {error}") from None


def read_id_counts(file: TextFile) -> Documents:
    entries = Entries()
    leads: list[str] = []
    shared: dict[str, str] = {}  # one string for each distinct lead
    lone_spaces, line_numbers = [], []
    for first, block in file.blocks:
        numbers, pairs = [], []
        for number, line in enumerate(block.split("\n"), start=first):
            if line == " ":
                lone_spaces.append(number)
            if not (line := (COMMENT.sub(r"\1", line) if "#" in line else line).strip()):
                continue
            try:
                lead, rest = _parse_line(line)
            except InputError as error:
                raise file.error(number, error) from None
            leads.append(shared.setdefault(lead, lead))
            numbers.append(number)
            pairs.append(rest)
        rows = np.arange(len(leads) - len(pairs), len(leads))
        sizes = np.array([rest.count(":") for rest in pairs], np.int64)
        text = "".join(pairs).replace(".0", "").replace(":", " ")
        entries.add(np.repeat(rows, sizes), *whole_numbers(text).reshape(-1, 2).T)
        line_numbers.append(np.array(numbers, np.int64))
    if not leads:
        raise InputError(f"{file.path}: there are no `id:count` pairs in the file")
    arrays = entries.by_row(len(leads), file.path)
    return Documents(leads, lone_spaces, np.concatenate(line_numbers), *arrays)


def _parse_line(line: str) -> tuple[str, str]:
    """The first field ("" if it is a pair), and the pairs in the form of PLAIN_PAIRS."""
    lead = line.split(maxsplit=1)[0]
    if ":" in lead:
        lead = ""
    if len(lead) > MAX_LABEL:
        raise InputError(f"the label is too long (the limit is {MAX_LABEL} characters)")
    rest = (line[len(lead) :] + " ").lstrip()
    if query := QUERY_ID.match(rest):
        rest = rest[query.end() :]
    if len(rest) < 2**20 and PLAIN_PAIRS.fullmatch(rest):  # nearly every line, and much faster
        return lead, rest
    return lead, "".join(map(_plain_pair, rest.split()))


def _plain_pair(field: str) -> str:
    shown = repr(field[:40])
    if not (match := PAIR.fullmatch(field)):
        raise InputError(f"expected `id:count`, two whole numbers, but found {shown}")
    if (word_id := float(match[1])) > MAX_ID:
        raise InputError(f"the id in {shown} is too large (the limit is {MAX_ID:,})")
    return f"{int(word_id)}:{parse_count(match[2], shown)} "


def split_lines(lines: Iterable[str]) -> list[list[str]]:
    """The fields of each line that is more than a comment."""
    return [fields for line in lines if (fields := COMMENT.sub(r"\1", line).split())]
