"""Count files with a document a line: one field, and then `id:count` pairs.

In SVMlight that field is a label. In Blei's LDA-C it is the number of pairs.
"""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Sparse
from ...errors import InputError
from ..limits import MAX_ID, MAX_LABEL
from ..vocabulary import Vocabulary
from .entries import NUMBER, Entries, ids_to_columns, parse_count, whole_numbers
from .files import TextFile

# Within the limits at sight.
PLAIN_PAIRS = re.compile(r"(?:[0-9]{1,6}:[0-9]{1,9}(?:\.0|)[ \t]+)*")
PAIR = re.compile(rf"([0-9]+):({NUMBER.pattern})")
# A comment starts a field, or follows a number or a pair. So `c#` can be a label.
COMMENT = re.compile(r"(?<!\S)([-+.,0-9]*|[^\s#:]*:[^\s#]*)#.*")
QUERY_ID = re.compile(r"qid:-?[0-9]+\s*")  # SVMlight's, for ranking


class Documents(NamedTuple):
    leads: list[str]  # each one's first field, or "" if that is a pair too
    line_numbers: Array
    values: Array
    ids: Array
    row_ends: Array
    lone_spaces: Sequence[int] = ()  # the numbers of the lines of one space, which are left out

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
    return Documents(leads, np.concatenate(line_numbers), *arrays, lone_spaces)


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


DECLARED_FIRST_ID = {  # the header that scikit-learn writes
    "# Column indices are zero-based": 0,
    "# Column indices are one-based": 1,
}


def read_svmlight(
    file: TextFile, vocab: Vocabulary | None, first_id: int | None
) -> tuple[Sparse, Vocabulary, list[str] | None]:
    """The counts, the vocabulary (which now knows its first id) and the labels, if any."""
    if first_id is None and vocab is not None:
        first_id = vocab.first_id
    for line in file.head:
        first_id = DECLARED_FIRST_ID.get(line, first_id)

    documents = _with_empty_rows(file, read_id_counts(file))
    labels, ids = documents.leads, documents.ids
    if any(labels) and (n_blank := labels.count("")):
        number = documents.line_numbers[labels.index("")]
        file.warn(number, f"no label; {n_blank:,} such line(s) are kept, with the label ''")
    if not ids.size and vocab is None:
        raise InputError(f"{file.path}: there are no `id:count` pairs in the file")

    if first_id is None:
        first_id = guess_first_id(ids, None if vocab is None else len(vocab), str(file.path))
    if vocab is None:
        vocab = Vocabulary.unnamed(max(int(ids.max()) + 1 - first_id, 1), first_id)
    else:  # a copy, to leave the caller's as it was
        vocab = Vocabulary(vocab, named=vocab.named, first_id=first_id, tokeniser=vocab.tokeniser)
    return documents.matrix(file, first_id, len(vocab)), vocab, labels if any(labels) else None


def _with_empty_rows(file: TextFile, documents: Documents) -> Documents:
    """In multilabel data, scikit-learn writes a row with no labels and no words as one space."""
    if not documents.lone_spaces:
        return documents
    if any(not label or "," in label for label in documents.leads):
        return documents.with_lone_spaces()
    file.warn(
        documents.lone_spaces[0],
        f"{len(documents.lone_spaces):,} line(s) of one space are skipped; to keep one as a "
        "document with no labels and no words, write `qid:0` on it",
    )
    return documents


def guess_first_id(ids: Array, n_words: int | None, source: str) -> int:
    """0 if id 0 is in use, and otherwise 1, the format's convention."""
    if not ids.all():
        return 0
    if n_words is not None and ids.size and ids.max() < n_words:  # both readings fit
        warnings.warn(
            f"{source} uses neither id 0 nor id {n_words}, so id 1 is taken to be the first word; "
            "to settle it, give read_corpus the vocabulary and first_id=0 or 1 (--first-id)",
            stacklevel=4,
        )
    return 1


def read_ldac(
    file: TextFile, vocab: Vocabulary | None, first_id: int | None
) -> tuple[Sparse, Vocabulary]:
    """Ids start at 0, unless `first_id` says otherwise. There are no labels."""
    documents, first_id = read_id_counts(file), first_id or 0
    sizes = np.diff(documents.row_ends).tolist()
    for row, (declared, size) in enumerate(zip(documents.leads, sizes)):
        if declared != str(size):
            raise file.error(
                documents.line_numbers[row],
                f"an LDA-C line starts with its number of pairs, here {size}, but found "
                f"{declared[:40]!r}; if that is a label, give the format svmlight",
            )
    if vocab is None:
        if not documents.ids.size:
            raise InputError(f"{file.path}: there are no `id:count` pairs in the file")
        vocab = Vocabulary.so_far(max(int(documents.ids.max()) + 1 - first_id, 1), first_id)
    return documents.matrix(file, first_id, len(vocab)), vocab
