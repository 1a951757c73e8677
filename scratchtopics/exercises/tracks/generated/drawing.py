"""Draw a student's variant from menus, and run the text that results."""

import linecache
import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ...exercise import GIVEN
from ..judges import Function

TRACK = "generated"

T = TypeVar("T")


class Draw:
    def __init__(self, seed: int, stream: int) -> None:
        self._rng = np.random.default_rng([seed, stream])

    def one(self, menu: Sequence[T]) -> T:
        return menu[int(self._rng.integers(len(menu)))]

    def constant(self, least: int = 55, most: int = 194) -> float:
        """Between these numbers of hundredths, and never 1, which would hide a missing factor."""
        return self.one([n for n in range(least, most + 1) if n != 100]) / 100

    def text(self, menu: Sequence[str], **names: str) -> str:
        """{c} becomes a constant near 1, and {small} one under a half."""
        return self.one(menu).format(c=self.constant(), small=self.constant(11, 45), **names)


def defined_in(stub: str, function: str) -> Function:
    """The judge's own copy of a function that the stub gives, which no student's edit reaches."""
    namespace: dict[str, Any] = {"__name__": __name__}
    # The search for a faulty line reads the forward pass, so its text is put where source is found.
    file = f"{GIVEN} {function} {zlib.crc32(stub.encode()):x}>"
    linecache.cache[file] = len(stub), None, stub.splitlines(keepends=True), file
    exec(compile(stub, file, "exec"), namespace)  # our own text, from the menus
    return namespace[function]
