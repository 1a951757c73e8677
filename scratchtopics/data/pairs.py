"""Questions with their candidate answers: a row for each (question, answer) pair."""

import copy
import warnings
from collections.abc import Iterable, Set
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .frames import is_frame, is_missing, one_column
from .sentences import normalise, sentence_words
from .text_checks import check


class Pairs:
    """Rows of a question and one candidate answer to it.

    questions, answers  lists of sentences
    labels              an array with 1 for a right answer and 0 for a wrong one, or None
    groups              an array of integers; rows with the same one are ranked against each other.
                        Integer ids are kept. Other ids, or by default the questions' texts, are
                        numbered from 0 in order of appearance. Case and spacing don't tell two
                        questions apart

    A blank question or id is filled down from the rows above, with a warning.
    """

    def __init__(
        self,
        questions: Iterable[str],
        answers: Iterable[str] | None = None,
        labels: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
    ) -> None:
        if answers is None and is_frame(questions):
            raise InputError("to find the pairs in a data frame's columns, use read_pairs(frame)")
        asked = _as_list(questions, "questions")
        ids = None if groups is None else _as_list(groups, "groups")
        self.answers = _as_sentences(_as_list(answers, "answers"), "answers")
        self.labels = None if labels is None else _as_labels(labels)
        for name, column in ("answers", self.answers), ("labels", self.labels), ("groups", ids):
            if column is not None and len(column) != len(asked):
                raise InputError(
                    f"there are {len(asked):,} questions but {len(column):,} {name}; "
                    "give one of each for every pair, repeating a question for each of its answers"
                )
        if filled := fill_down(asked, ids):
            warnings.warn(f"row {filled[0]}: {filled_down(len(filled))}", stacklevel=2)
        self.questions = _as_sentences(asked, "questions")
        self.groups = _groups_by_question(self.questions) if ids is None else _as_groups(ids)
        check(self.questions + self.answers)

    def __len__(self) -> int:
        return len(self.questions)

    def __getitem__(self, which: Any) -> "Pairs":
        """The rows that an index, a slice, an array of indices or a mask picks."""
        rows = np.atleast_1d(np.arange(len(self))[which])
        subset = copy.copy(self)  # not Pairs(...), which would warn and fill down anew
        subset.questions = [self.questions[row] for row in rows]
        subset.answers = [self.answers[row] for row in rows]
        subset.labels = None if self.labels is None else self.labels[rows]
        subset.groups = self.groups[rows]
        return subset

    def __repr__(self) -> str:
        right = "no labels" if self.labels is None else f"{self.labels.sum():,} right answers"
        return f"<Pairs: {len(self):,} pairs, {len(np.unique(self.groups)):,} questions, {right}>"


def _as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values := one_column(values, name), Set):
        raise InputError(f"{name} must be a list, one for each pair, not a {type(values).__name__}")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _as_sentences(sentences: list[Any], name: str) -> list[str]:
    for row, sentence in enumerate(sentences):
        if not isinstance(sentence, str):
            raise InputError(f"{name}[{row}] is a {type(sentence).__name__}; it must be a string")
    return sentences


def _as_labels(values: Any) -> Array:
    labels = _as_list(values, "labels")
    for row, label in enumerate(labels):
        if not isinstance(label, int | float) or label not in (0, 1):
            raise InputError(f"labels[{row}] is {label!r}; it must be 1 (right) or 0 (wrong)")
    return np.array(labels, dtype=np.int64)


def _groups_by_question(questions: list[str]) -> Array:
    if (n_blank := sum(map(is_blank, questions))) > 1:
        warnings.warn(
            f"the first {n_blank:,} questions are blank, and their answers will be ranked against "
            "each other; give the questions, or groups",
            stacklevel=3,
        )
    key_of = {question: question_key(question) for question in set(questions)}
    return _numbered(map(key_of.get, questions))


def _numbered(ids: Iterable[Any]) -> Array:
    number_of: dict[Any, int] = {}
    return np.array([number_of.setdefault(id_, len(number_of)) for id_ in ids], dtype=np.int64)


def _as_groups(ids: list[Any]) -> Array:
    for row, id_ in enumerate(ids):
        if is_blank(id_):
            raise InputError(f"groups[{row}] is {id_!r}; give an id on each question's first row")
        if not isinstance(id_, str | int) and not (isinstance(id_, float) and id_.is_integer()):
            raise InputError(f"groups[{row}] is {id_!r}; it must be an integer or a string")
    if not all(isinstance(id_, int) and abs(id_) < 2**63 for id_ in ids):
        return _numbered(ids)
    return np.array(ids, dtype=np.int64)


def question_key(question: str) -> str:
    """One spelling for a question, whatever its case and spacing."""
    return " ".join(sentence_words(normalise(question).casefold()))


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def fill_down(questions: list[Any], ids: list[Any] | None) -> list[int]:
    """Fill, in place, the blanks that merged cells leave. Give the rows that were changed.

    A blank id is the one above, unless the row asks a new question. A blank question is the last
    one with the same id, or with no ids the one above. Any other blank stays.
    """
    filled = []
    asked: dict[Any, Any] = {}
    for row, question in enumerate(questions):
        id_ = ids[row] if ids else 0
        if ids and row and is_blank(id_) and not is_blank(ids[row - 1]):
            above = questions[row - 1]
            if is_blank(question) or question_key(str(question)) == question_key(str(above)):
                id_ = ids[row] = ids[row - 1]
                filled.append(row)
        if is_blank(id_) or not isinstance(id_, str | int | float):
            continue
        if not is_blank(question):
            asked[id_] = question
        elif id_ in asked:
            questions[row] = asked[id_]
            filled.append(row)
    return sorted(set(filled))


def filled_down(n_rows: int) -> str:
    return (
        f"a blank question or id is taken for a merged cell; {n_rows:,} such row(s) were "
        "filled down from above"
    )
