"""The part of a document that shows a topic best, with the topic's words marked."""

import re
from collections.abc import Collection

import numpy as np

from ..data import Tokeniser
from ..data.tokeniser import unicode_word

WIDTH = 360  # characters
_SEARCHED = 50_000  # from the start of a document

Piece = tuple[str, bool]  # some text, and whether it is one of the words


def excerpt(text: str, words: Collection[str], tokeniser: Tokeniser) -> list[Piece]:
    text = " ".join(text[:_SEARCHED].split())
    word = re.compile(r"\S+") if tokeniser.split == "spaces" else unicode_word()
    hits = [m.span() for m in word.finditer(text) if tokeniser.normalise(m[0]) in words]

    start = 0
    if hits and len(text) > WIDTH:  # the window that holds the most
        starts = np.array([first for first, _ in hits])
        held = np.searchsorted(starts, starts + WIDTH - 60) - np.arange(len(starts))
        start = max(min(int(starts[held.argmax()]) - 40, len(text) - WIDTH), 0)
        start = max(text.find(" ", start - 1, start + 30) + 1, start) if start else 0
    stop = min(start + WIDTH, len(text))
    if stop < len(text) and (space := text.rfind(" ", stop - 30, stop + 1)) > 0:
        stop = space

    pieces, at = [("… " * (start > 0), False)], start
    for first, last in (hit for hit in hits if start <= hit[0] and hit[1] <= stop):
        pieces += [(text[at:first], False), (text[first:last], True)]
        at = last
    return [*pieces, (text[at:stop] + " …" * (stop < len(text)), False)]
