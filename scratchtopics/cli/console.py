"""Results go to standard output; progress, warnings and errors go to standard error."""

import argparse
import io
import json
import math
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..spreadsheet import escaped


class _Expendable(io.FileIO):
    """Standard error, where a write that fails is dropped: a message must never cost a result."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def prepare() -> None:
    """Write UTF-8 to files and pipes. On a terminal, escape what its encoding cannot show."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed, as by 2>&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    # Windows' console is not a FileIO, and does not fill up.
    own = sys.__stderr__
    if own is not None and sys.stderr is own and not (os.name == "nt" and own.isatty()):
        raw = _Expendable(own.fileno(), "w", closefd=False)
        sys.stderr = io.TextIOWrapper(raw, own.encoding, write_through=True)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def discard_output() -> None:
    """Drop what could not be written, or Python would try again as it exits, and complain."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())


def as_typed(argument: str) -> str:
    """Under an ASCII locale, Python leaves the bytes of a UTF-8 argument undecoded."""
    try:
        return argument.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:  # half of a UTF-16 pair, which Windows lets through
        return argument


def note(message: object) -> None:
    if sys.stderr is not None:
        with suppress(OSError, ValueError):  # a closed file raises the second
            sys.stderr.write(escaped(str(message).rstrip("\n").replace("\n", " ")) + "\n")


def warn(message: object) -> None:
    note(f"warning: {message}")


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def show(args: argparse.Namespace, record: dict[str, Any], lines: Iterable[object]) -> None:
    """Print a result: `record` for a program, or `lines` for a person.

    A string is one line, whatever it holds. Any other object is a report, which may have several.
    """
    for line in [json.dumps(_finite(record))] if args.json else lines:
        if isinstance(line, str):
            print(escaped(line))
        else:
            report(line)


def report(text: object) -> None:
    """Print several lines, with every control character but the line breaks escaped."""
    print(*map(escaped, str(text).split("\n")), sep="\n")


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
