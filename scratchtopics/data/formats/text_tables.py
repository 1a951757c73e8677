"""Documents in a table: a text and perhaps a label in each row of a file or a data frame."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

from ...errors import InputError
from .. import limits
from ..frames import FRAME, columns_of, frame_records
from .columns import Columns, plain
from .files import Source, TextFile
from .json_files import json_rows
from .tables import Grid, Records, Row, read_table

USUAL_NAMES = {"text": ("text",), "label": ("label",), "id": ("id",)}  # an id only marks a header
NEVER_TEXT = {"", "id", "index", "unnamed0"}  # the last is pandas's index, saved twice
TOTALS = {"total", "totals", "grandtotal", "sum"}


def read_text_table(
    file: TextFile | Grid, format: str, columns: Columns
) -> tuple[list[str], list[str] | None]:
    """The texts, and their labels if there are any."""
    if isinstance(file, TextFile) and format == "jsonl":
        return _documents(file, _json_records(file, columns))
    return _documents(file, _records(file, format, columns))


def read_text_frame(
    frame: Any, text_column: str | int | None, label_column: str | int | None
) -> tuple[list[str], list[str] | None]:
    """The same for a data frame, where a column that holds no strings can't be the text."""
    columns = Columns(USUAL_NAMES, {"text": text_column, "label": label_column})
    names = [str(name) for name in frame.columns]
    position = columns.find(names, FRAME.path)
    not_text = {at for at, column in enumerate(columns_of(frame)) if not _holds_text(column)}
    if len(not_text) == len(names) and len(frame):
        raise InputError(
            f"{FRAME.path}: none of the columns {names[:12]} holds text, so there is no "
            "text_column; if they are counts of words, use Corpus(frame)"
        )
    if "text" not in position:
        position["text"] = _only_candidate(names, position, columns, FRAME.path, not_text)
    return _documents(FRAME, frame_records(frame, position))


def _holds_text(column: Any) -> bool:
    return any(isinstance(cell, str) for cell in column)


def _documents(file: Source, records: Records) -> tuple[list[str], list[str] | None]:
    texts, labels, line_numbers = [], [], []
    for number, record in records:
        texts.append(_text(file, number, record["text"]))
        labels.append(_label(file, number, record.get("label")))
        line_numbers.append(number)
    if not texts:
        raise InputError(f"{file.path}: there are no documents; expected a row for each")
    if blank := [n for n, text in zip(line_numbers, texts) if not re.search(r"\w", text)]:
        file.warn(blank[0], f"no text; {len(blank):,} such row(s) are kept as empty documents")
    if not any(labels):
        return texts, None
    if blank := [n for n, label in zip(line_numbers, labels) if not label]:
        file.warn(blank[0], f"no label; {len(blank):,} such row(s) are kept, with the label ''")
    _warn_of_twins(file, labels, line_numbers)
    if all(re.fullmatch("-?[0-9]+,00?", label) for label in labels):  # a decimal comma
        labels = [label.replace(",", ".") for label in labels]
    return texts, labels


def _records(file: TextFile | Grid, format: str, columns: Columns) -> Records:
    header, rows, _ = read_table(file, format, columns)
    if header is None and not rows:
        return
    start, names = header or rows[0]
    place = file.place(start)
    if header is None and columns.by_number:
        position = columns.find([str(n + 1) for n in range(len(names))], place)
    elif header is None and len(names) == 1 and not columns.chosen:
        position, rows = {"text": 0}, _without_lone_header(file, rows)
    else:
        position = columns.find(names, place)
    if "text" not in position:
        if header is None:
            raise columns.missing("text", names, place)
        position["text"] = _only_candidate(names, position, columns, place)
    yield from row_records(file, rows, position, "text")


def row_records(file: Source, rows: list[Row], position: dict[str, int], main: str) -> Records:
    """Each row's fields by role, less a last row that starts with `Total` and has no other text."""
    if len(rows) > 1:
        number, fields = rows[-1]
        first = next(filter(None, fields))
        if len(fields) > 1 and plain(first) in TOTALS and fields[position[main]] in ("", first):
            file.warn(number, "this is taken for a row of totals, and left out")
            rows = rows[:-1]
    for number, fields in rows:
        yield number, {role: fields[at] for role, at in position.items()}


def _without_lone_header(file: Source, rows: list[Row]) -> list[Row]:
    """Over a single column, a word or two is probably its name."""
    number, [first] = rows[0]
    if len(first.split()) > 2 or len(first) > 30:
        return rows
    file.warn(
        number,
        f"{first!r} is taken for the header; if it is a document, choose column 1 "
        "with text_column=1 (--text-column 1)",
    )
    return rows[1:]


def _json_records(file: TextFile, columns: Columns) -> Records:
    text_key = None  # of the first row: later ones may not fall back on another
    position_for: dict[tuple[str, ...], dict[str, int]] = {}
    for number, record in json_rows(file):
        if (names := tuple(record)) not in position_for:
            place = file.place(number)
            position = position_for[names] = columns.find(names, place)
            if "text" not in position:
                position["text"] = _only_candidate(names, position, columns, place)
            key = names[position["text"]]
            if plain(key) != plain(text_key := text_key or key):
                raise file.error(number, f"there is no {text_key!r}, as the first object has")
        yield number, {role: record[names[at]] for role, at in position_for[names].items()}


def _only_candidate(
    names: Sequence[str],
    position: dict[str, int],
    columns: Columns,
    place: str,
    not_text: Collection[int] = (),
) -> int:
    """The column of the text, if only one could be."""
    free = [at for at, name in enumerate(names) if plain(name) not in NEVER_TEXT]
    free = [at for at in free if at not in position.values() and at not in not_text]
    if len(free) != 1:
        raise columns.missing("text", names, place)
    return free[0]


def _text(file: Source, number: int, value: Any) -> str:
    if isinstance(value, list | dict):
        raise file.error(number, f"the text is {repr(value)[:40]}; it must be one string")
    return "" if value is None or value != value else str(value)


def _label(file: Source, number: int, value: Any) -> str:
    if isinstance(value, list | dict):
        raise file.error(number, f"the label is {repr(value)[:40]}; it must be one name or number")
    label = "" if value is None or value != value else str(value)
    if len(label) > limits.MAX_LABEL:
        raise file.error(
            number,
            f"the label {label[:40]!r}... is too long (the limit is {limits.MAX_LABEL} "
            "characters); is it the right column?",
        )
    return " ".join(unicodedata.normalize("NFKC", label).split())


def _warn_of_twins(file: Source, labels: list[str], line_numbers: list[int]) -> None:
    spelling: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if (twin := spelling.setdefault(label.casefold().rstrip("."), label)) != label:
            number = line_numbers[labels.index(label)]
            file.warn(number, f"the label {label!r} is much like {twin!r}, but they are kept apart")
            return
