"""Data frames, of pandas or polars. Neither is imported: a frame is known by what it can do."""

from typing import Any

from ..errors import InputError


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "columns") and hasattr(type(X), "dtypes")


def column_words(X: Any) -> list[str] | None:
    """The names of a frame's columns, if they are strings. Numbers are only positions."""
    if not is_frame(X) or not any(isinstance(name, str) for name in X.columns):
        return None
    seen: set[str] = set()
    for name in X.columns:
        if not isinstance(name, str):
            raise InputError(
                f"the frame's columns are named by words, but one is called {name!r}; pandas "
                "takes words such as `null` and `nan` for missing values unless it is given "
                "keep_default_na=False. Name every column with a string, or none"
            )
        if name in seen:
            raise InputError(f"the frame has more than one column called {name!r}; add them up")
        seen.add(name)
    return list(X.columns)
