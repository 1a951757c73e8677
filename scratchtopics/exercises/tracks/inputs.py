"""Small random inputs that hide nothing: no zero biases, and at full size no two axes alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Array, Params, Sparse
from ..exercise import SIZES
from .judges import Inputs, MakeInputs


class Draw:
    """Arrays by their shape letters: draw("BI") is a normal (B, I). G stands for 4H."""

    def __init__(self, rng: np.random.Generator, size: int) -> None:
        self.rng, self.size = rng, size
        self._axes: dict[str, int] = {}

    def __call__(self, letters: str) -> Array:
        return 0.7 * self.rng.standard_normal(self.shape(letters))

    def shape(self, letters: str) -> tuple[int, ...]:
        return tuple(map(self.n, letters))

    def n(self, letter: str) -> int:
        if letter == "G":
            return 4 * self.n("H")
        if letter == "1":
            return 1
        unused = 2 + len(self._axes)
        cap = max(self.size, 2 if letter in "VT" else 1)  # a softmax of one thing is always 1
        return self._axes.setdefault(letter, unused if self.size == SIZES[-1] else min(unused, cap))

    def uniform(self, letters: str) -> Array:
        return self.rng.uniform(0.05, 0.95, self.shape(letters))

    def params(self, shapes: dict[str, str]) -> Params:
        return {name: self(letters) for name, letters in shapes.items()}

    def counts(self) -> Sparse:
        """(B, V). No document is empty, and of three words or more, the last is never used."""
        v = self.rng.integers(3, size=self.shape("BV")).astype(float)
        v[:, 2:][:, -1:] = 0
        v[:, 0] += 2
        return sparse.csr_matrix(v)

    def lengths(self) -> Array:
        """(B,), from 1 to T. The first sentence fills its row, and the last of several does not."""
        B, T = self.shape("BT")
        lengths = self.rng.integers(1, T + 1, B)
        lengths[-1], lengths[0] = self.rng.integers(1, T), T
        return lengths

    def ids(self) -> Array:
        """(B, T), in which one word is certain to come twice."""
        ids = self.rng.integers(self.n("V"), size=self.shape("BT"))
        ids[-1, -1] = ids[0, 0]
        return ids

    def labels(self) -> Array:
        return (np.arange(self.n("B")) + self.rng.integers(2)) % 2.0


def drawn(make: Callable[[Draw], Inputs]) -> MakeInputs:
    return lambda rng, size: make(Draw(rng, size))


def shaped(args: str, **fixed: str | Callable[[Draw], Any]) -> MakeInputs:
    """Such as shaped("BTH", lengths=Draw.lengths): normal arrays, and what has no gradient."""

    def make(draw: Draw) -> Inputs:
        arrays = [draw(letters) for letters in args.split()]
        return arrays, {k: draw(x) if isinstance(x, str) else x(draw) for k, x in fixed.items()}

    return drawn(make)


def layer(name: str, letters: str) -> dict[str, str]:
    return {f"{name}.W": letters, f"{name}.b": letters[1]}


def network(name: str, letters: str) -> dict[str, str]:
    """One hidden layer of shape `letters`, and then mu and log sigma."""
    out = letters[1] + "K"
    return layer(f"{name}.1", letters) | layer(f"{name}.mu", out) | layer(f"{name}.log_sigma", out)
