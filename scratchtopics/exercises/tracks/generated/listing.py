"""Models whose states a judge can list, even when an answer could not.

A large model is made of many copies of a few kinds of unit and of word. Copies are
interchangeable, so the judge lists one state for each way of sharing among the kinds, and counts
how many states it stands for. In a small model each kind has one copy, and that is plain listing.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.special import gammaln

from ....arrays import Array

_AXES = {"W": "KV", "U": "KV", "a": "K", "b": "V", "v": "V", "h": "K", "mu": "K", "nu": "V"}


@dataclass(frozen=True)
class Case:
    """One input for an answer. `kinds` holds each array with one entry for each kind."""

    levels: tuple[int, ...]
    copies: dict[str, Array]  # of each kind of unit, under "K", and of word, under "V"
    kinds: dict[str, Array]
    M: int

    def spread(self, x: Array, axes: str) -> Array:
        """From an entry for each kind to an entry for each copy."""
        for axis, letter in enumerate(axes):
            x = np.repeat(x, self.copies[letter], axis=axis)
        return x

    def arrays(self, *names: str) -> list[Array]:
        return [self.spread(self.kinds[name], _AXES[name]) for name in names]

    def shared_out(self, totals: Array, name: str) -> Array:
        """Each copy's equal part of its kind's total, in the shape of the array `name`."""
        each = np.prod(np.meshgrid(*(self.copies[a] for a in _AXES[name]), indexing="ij"), axis=0)
        return self.spread(totals / each, _AXES[name])

    def firsts(self, letter: str) -> Array:
        """Where the first copy of each kind is."""
        return np.cumsum(self.copies[letter]) - self.copies[letter]

    def unit_states(self) -> tuple[Array, Array]:
        """States h, and the log of how many states each stands for."""
        by_kind = [zip(*_shares(n, len(self.levels))) for n in self.copies["K"]]
        states, log_ways = [], []
        for choice in product(*by_kind):
            states.append(np.concatenate([np.repeat(self.levels, n) for n, _ in choice]))
            log_ways.append(sum(ways for _, ways in choice))
        return np.array(states, float), np.array(log_ways)

    def documents(self, length: int) -> tuple[Array, Array]:
        """Counts of words, and the log of how many sequences each stands for."""
        shares, log_ways = _shares(length, len(self.copies["V"]))
        counts = np.zeros((len(shares), self.copies["V"].sum()))
        counts[:, self.firsts("V")] = shares
        return counts, log_ways + shares @ np.log(self.copies["V"])

    def runs(self, length: int) -> Array:
        """For each kind of word, the counts of a document that only repeats that word."""
        return length * 1.0 * (self.firsts("V")[:, None] == np.arange(self.copies["V"].sum()))


def _shares(n: int, boxes: int) -> tuple[Array, Array]:
    """Every way to share n things among boxes, and the log of how many orders each has."""
    ways = combinations_with_replacement(range(boxes), n)
    shares = np.array([np.bincount(way, minlength=boxes) for way in ways])
    return shares, gammaln(n + 1) - gammaln(shares + 1).sum(axis=1)


def draw_case(rng: np.random.Generator, size: int, levels: tuple[int, ...], most: int) -> Case:
    """Size 4 has 30 units, and a vocabulary of `most` words."""
    if size < 4:
        units, words, M, scale = [1] * size, [1] * (size + 1), (2, 3, 2)[size - 1], 0.5
        v = rng.multinomial(M + rng.integers(1, 4), np.full(len(words), 1 / len(words)))
    else:  # small weights, so that exp overflows in no reasonable answer
        units, words, M, scale = [30], [20, most - 20], 8, 0.05
        v = np.array([1, 0])
    n = {"K": len(units), "V": len(words)}
    kinds = {name: rng.normal(0, scale, [n[a] for a in _AXES[name]]) for name in "WUab"}
    nu = rng.uniform(0.2, 1, n["V"])
    kinds |= {
        "v": v.astype(float),
        "h": rng.choice([level for level in levels if level or size == 3], n["K"]).astype(float),
        "mu": rng.uniform(0.1, 0.9, n["K"]),
        "nu": nu / (nu @ words),
    }
    return Case(levels, {"K": np.array(units), "V": np.array(words)}, kinds, M)
