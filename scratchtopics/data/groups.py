"""Which rows belong to one question, though it is retyped, or is only on the first of them."""

from typing import Any

from .frames import is_missing
from .sentences import normalise, sentence_words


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
