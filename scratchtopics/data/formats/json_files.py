"""JSON Lines, with an object a line, and JSON files that hold one list of objects."""

import json
import re
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from .files import TextFile

Objects: TypeAlias = Iterator[tuple[int, dict[str, Any]]]  # each with its line or item number

EXPECTED = "expected one whole JSON object a line (JSON Lines), or one list of objects"


def looks_like_json(head: list[str]) -> bool:
    return bool(re.match(r'\[?\s*\{\s*"[^"]*"\s*:', " ".join(line[:200] for line in head[:3])))


def json_rows(file: TextFile) -> Objects:
    """The objects, numbered from 1 by line, or in a list by item, which `file.unit` then says."""
    values: Iterable[tuple[int, Any]]
    if file.head and file.head[0].startswith("["):
        values = enumerate(_loads(file, 1, "".join(block for _, block in file.blocks)), start=1)
        file.unit = "item"
    else:
        values = ((number, _loads(file, number, line)) for number, line in file.lines())
    for number, value in values:
        if isinstance(value, _RepeatedKey):
            raise file.error(number, "an object has the same key twice")
        if not isinstance(value, dict):
            raise file.error(number, f"{EXPECTED}, but found {reprlib.repr(value)[:40]}")
        yield number, value


def _loads(file: TextFile, first: int, text: str) -> Any:
    """The value of a text that starts on line `first`."""
    try:
        return json.loads(text.rstrip(), object_pairs_hook=_object, strict=False)
    except json.JSONDecodeError as error:
        found = text[error.pos :][:40].strip()
        cause = f"{error.msg.removesuffix(' at')} at {repr(found) if found else 'the end'}"
        raise file.error(first + error.lineno - 1, f"{EXPECTED} ({cause})") from None
    except (ValueError, RecursionError):
        raise file.error(first, "a number is too long, or the nesting is too deep") from None


class _RepeatedKey(dict[str, Any]):
    """An object that gives a key twice, so that one of the values is lost."""


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(items)
    return record if len(record) == len(items) else _RepeatedKey(record)
