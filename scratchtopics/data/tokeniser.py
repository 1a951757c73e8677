"""Cutting a text into words."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from ..errors import InputError
from .stop_words import ENGLISH

Split: TypeAlias = str | Callable[[str], Iterable[str]]

SPLITS = ("words", "spaces")  # runs of letters, digits and marks; or whatever is between spaces
OWN = "own"  # all that a model file says of a user's function
ASCII_WORD = re.compile("[A-Za-z0-9]+")
# NULs, soft hyphens, joiners that only shape the letters around them, and the colour codes in logs.
INVISIBLE = re.compile(r"[\0\xad\u200c\u200d\u2060\ufeff]|\x1b\[[0-9;]*m")


@functools.cache
def unicode_word() -> re.Pattern[str]:
    """A run of letters, digits and combining marks. Without the marks, Hindi falls to pieces."""
    characters = map(chr, range(0x20000))
    marks = "".join(c for c in characters if unicodedata.category(c).startswith("M"))
    return re.compile(rf"[^\W_]+(?:[{marks}]+[^\W_]*)*")


@dataclass(frozen=True)
class Tokeniser:
    """How texts are cut into words, and which words are worth a place in a new vocabulary.

    split  one of SPLITS, or a function from a normalised text to its words
    """

    lowercase: bool = True
    min_length: int = 2
    stop_words: frozenset[str] = ENGLISH
    split: Split = "words"

    def __post_init__(self) -> None:
        if not callable(self.split) and self.split not in (*SPLITS, OWN):
            raise InputError(
                f"tokeniser must be {' or '.join(map(repr, SPLITS))}, or a function from a text "
                f"to a list of words, not {self.split!r}"
            )

    def __call__(self, text: str) -> list[str]:
        text = self.normalise(text)
        if callable(self.split):
            return _checked(self.split(text))
        if self.split == OWN:
            raise InputError(
                "this vocabulary was made with a tokeniser function, which a model file does not "
                "hold; in Python, read the text with vocab=model.vocab, tokeniser=that_function. "
                "Counts can be read without it"
            )
        if self.split == "spaces":
            return text.split()
        return (ASCII_WORD if text.isascii() else unicode_word()).findall(text)

    def normalise(self, text: str) -> str:
        """Give one spelling to what looks the same: composed accents, no ligatures, one case."""
        text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text))
        # Python would lower the Turkish dotted I to an i with a second dot.
        return text.replace("\u0130", "i").lower() if self.lowercase else text

    def stopping(self, stop_words: Iterable[str]) -> "Tokeniser":
        """A copy with these stop words, cut as texts are: "don't" stops `don` and `t`."""
        stops: set[str] = set()
        for word in stop_words:
            if not isinstance(word, str):
                raise InputError(f"stop_words must be strings, but one is {repr(word)[:40]}")
            stops.update(self(word))
            if callable(self.split):  # the word may be one that the function makes, like a stem
                stops.add(self.normalise(word))
        return replace(self, stop_words=frozenset(stops))

    def keeps(self, word: str) -> bool:
        """False for stop words, numbers and words that are too short."""
        is_stop_word = word in self.stop_words or word.lower() in self.stop_words
        is_long_enough = len(word) >= self.min_length or "\u3400" <= word <= "\u9fff"  # Chinese
        return is_long_enough and not word.isdigit() and not is_stop_word


def _checked(result: object) -> list[str]:
    if isinstance(result, Iterable) and not isinstance(result, str):
        result = list(result)
        if all(isinstance(word, str) for word in result):
            return [word for word in result if word.strip()]
    raise InputError(f"a tokeniser must return a list of strings, not {repr(result)[:40]}")
