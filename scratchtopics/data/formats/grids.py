"""Tables that come already cut into cells, as a workbook's sheets and data frames do."""

import datetime
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from ...errors import InputError
from .files import TextFile

Row: TypeAlias = tuple[int, list[str]]  # the line it starts on, and its stripped fields
Records: TypeAlias = Iterator[tuple[int, dict[str, Any]]]  # line number, and a value for each role


@dataclass
class Grid:
    """Numbered rows of one width. It reports a fault as a TextFile does, but by row."""

    path: str
    rows: list[Row]

    def place(self, number: int) -> str:
        return f"{self.path}, row {number}"

    def error(self, number: int, cause: object) -> InputError:
        return InputError(f"{self.place(number)}: {cause}")

    def warn(self, number: int, cause: str) -> None:
        warnings.warn(f"{self.place(number)}: {cause}", stacklevel=2)


Source: TypeAlias = TextFile | Grid


def cell_text(value: Any) -> str:
    """A cell as a CSV file would hold it: 3.0 is "3", and a date has no time of day."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value).strip()
