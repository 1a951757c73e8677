"""Data frames, of pandas or polars. Neither is imported: a frame is known by what it can do."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from .formats.files import Source
from .formats.tables import Records, cell_text

FRAME = Source("the frame", "row")  # stands for a frame in errors and warnings


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "columns") and hasattr(type(X), "dtypes")


def is_series(X: Any) -> bool:
    return hasattr(type(X), "to_frame") and not is_frame(X)


def is_missing(value: Any) -> bool:
    """True of None, NaN, and pandas's NA and NaT."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def columns_of(frame: Any) -> list[Any]:
    """Each column as a series, by position, since two may have one name."""
    if hasattr(type(frame), "get_columns"):
        return list(frame.get_columns())
    return [column for _, column in frame.items()]


def one_column(values: Any, name: str) -> Iterable[Any]:
    """The values of a list or the like. A loop over a frame or a dict would give only names."""
    if is_frame(values):
        if len(values.columns) != 1:
            raise InputError(
                f"{name} must be one column, but this frame has {list(values.columns)[:12]}; "
                "choose one with frame[name]"
            )
        return columns_of(values)[0]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        return values[:, 0]
    if isinstance(values, Mapping):
        raise InputError(f"{name} must be a list, not a dict; give the keys or the values you mean")
    if isinstance(values, str | bytes) or not np.iterable(values):
        raise InputError(f"{name} must be a list, not {repr(values)[:40]}")
    return values


def frame_records(frame: Any, position: Mapping[str, int]) -> Records:
    """For each row, counted from 0, the text of the cell in each role's column."""
    columns = columns_of(frame)
    for row, cells in enumerate(zip(*(columns[at].to_list() for at in position.values()))):
        yield row, dict(zip(position, map(_field, cells)))


def _field(cell: Any) -> Any:
    """A cell of many values is left as a list, for the reader to refuse."""
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return [cell] if isinstance(cell, bytes) else list(cell)
    return "" if is_missing(cell) else cell_text(cell)
