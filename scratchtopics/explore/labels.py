"""Putting labels in order: by time if they are years or dates, and otherwise by value."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

_DAY_OR_MONTH_FIRST = [
    f"{first}{mark}{second}{mark}%Y"
    for mark in "/-."
    for first, second in [("%d", "%m"), ("%m", "%d")]
]
_FORMS = [
    *("%Y", "%Y-%m", "%Y/%m", "%m/%Y", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"),
    *("%b %Y", "%B %Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", *_DAY_OR_MONTH_FIRST),
]
_TIME_OF_DAY = re.compile(r"[T ]\d{1,2}:\d\d.*")


def dates_of(labels: Sequence[Any]) -> dict[Any, datetime] | None:
    """Each label's date, if all but the blank one can be read, and in only one way."""
    days = {label: _TIME_OF_DAY.sub("", str(label)) for label in labels if label != ""}
    readings = []
    for form in _FORMS:
        with suppress(ValueError):
            dates = {day: datetime.strptime(day, form) for day in dict.fromkeys(days.values())}
            if all(1000 <= date.year <= 2200 for date in dates.values()) and dates not in readings:
                readings.append(dates)
    if len(readings) != 1 or len(days) < 2:
        return None
    return {label: readings[0][day] for label, day in days.items()}


def in_order(labels: Sequence[Any]) -> list[Any]:
    dates = dates_of(labels) or {}
    return sorted(labels, key=lambda label: (dates.get(label, datetime.max), label))
