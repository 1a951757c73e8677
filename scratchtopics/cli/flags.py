"""Flags made from the tables in `base.options`, so that a new option needs no code here."""

import argparse
from collections.abc import Iterable
from functools import partial
from typing import Any

from ..base.options import FLAG, Values, whole
from ..errors import InputError


def flag_of(option: str) -> str:
    return "--seed" if option == "random_state" else "--" + option.replace("_", "-")


def add_option(parser: Any, option: str, values: Values, meaning: str) -> None:
    """Add an option's flag to a parser or a group. It is in the result only if it was given."""
    how: dict[str, Any] = {"type": partial(_parse, values), "metavar": _placeholder(values)}
    parser.add_argument(
        flag_of(option),
        dest=option,
        default=argparse.SUPPRESS,
        help=meaning.replace("%", "%%"),
        **({"action": argparse.BooleanOptionalAction} if values is FLAG else how),
    )


def parse_list(values: Values, text: str) -> list[Any]:
    """Values with commas between them."""
    return [_parse(values, part) for part in text.strip(",").split(",")]


def add_word_count(parser: argparse.ArgumentParser, what: str = "words") -> None:
    count = partial(_parse, whole(1))
    parser.add_argument(
        "-n", "--n-words", type=count, default=10, metavar="N", help=f"{what} to list [10]"
    )


def given(args: argparse.Namespace, options: Iterable[str]) -> dict[str, Any]:
    return {option: getattr(args, option) for option in options if option in args}


def refuse(args: argparse.Namespace, options: Iterable[str], what: str) -> None:
    """A flag that would have no effect is an error."""
    for option, value in given(args, options).items():
        if value is not None and value is not False:
            raise InputError(f"{flag_of(option)} does not apply to {what}")


def _parse(values: Values, text: str) -> Any:
    try:
        if values.allows(value := values.parse(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be {values.description}, not {text!r}")


def _placeholder(values: Values) -> str:
    if values.description.startswith("one of "):
        return values.description.removeprefix("one of ").replace(", ", "|")
    return "N" if "whole number" in values.description else "VALUE"
