"""Running changed code, and seeing which gradients it gets right."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ..comparison import Comparison
from ..subject import Subject
from ..trees import Path, copy, flatten

Claims = dict[Path, Array]
LOOSER = 1e-5  # share of the largest entry: room for gradients that were measured one-sidedly


class OutOfTime(Exception):
    """Raised inside a `while` loop that a change has made endless."""


@dataclass
class Trial:
    subject: Subject
    truth: Mapping[Path, Comparison]  # NaN where a large array was not measured
    deadline: float = np.inf  # of the present run

    def outputs(self) -> Array | None:
        """The forward pass's, or None if it fails."""
        self.deadline = time.perf_counter() + 1
        try:
            return flatten(self.subject.run(copy(self.subject.inputs))[0])
        except Exception:
            return None

    def claims(self) -> Claims | None:
        """The gradients, or None if the code fails or no longer computes the same outputs."""
        self.deadline = time.perf_counter() + 1
        try:
            (y, grads), before = self.subject.both_passes(self.subject.d_out), self.subject.y
            if y.shape != before.shape or (abs(y - before) > 1e-6 * abs(before).max()).any():
                return None
            return {path: np.asarray(g, np.float64) for path, g in grads.items() if g is not None}
        except Exception:
            return None

    def right(self, claims: Claims | None) -> frozenset[Path]:
        def is_right(claimed: Array, truth: Comparison) -> bool:
            _, numerical, slack = truth
            if claimed.shape != numerical.shape or not np.isfinite(claimed).all():
                return False
            allowed = np.maximum(slack, LOOSER * np.nanmax(np.abs(numerical), initial=0))
            return not (np.abs(claimed - numerical) > allowed).any()

        return frozenset(p for p, g in (claims or {}).items() if is_right(g, self.truth[p]))

    def in_time(self, condition: object) -> object:
        if time.perf_counter() > self.deadline:
            raise OutOfTime
        return condition
