"""The first line that makes a wrong value from right ones.

Nudging each value of the forward pass gives its true gradient, whether or not it has a name. A
result of the backward pass is then put to a test: with one of those true gradients in its place,
does the rest of the pass come out right? The earliest result that passes is where things go wrong,
provided that nothing it was made from is in doubt. Names are never compared, only values.
"""

import ast
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array
from ..trees import Path
from .tracing import MOST_KEPT, Line, Site, Tracer
from .trial import Claims

STEP = 1e-7
Series = list[Array]  # a value for each time that a line ran


@dataclass
class Mend:
    """With `expected` in place of a site's values, these gradients are right."""

    site: Site
    expected: Series
    right: frozenset[Path]
    is_exact: bool  # false if a true gradient had to be scaled, as when 1 / N is applied later


class Values:
    def __init__(self, tracer: Tracer, deadline: float) -> None:
        self.tracer, self.trial, self.deadline = tracer, tracer.trial, deadline
        self.claims = self.trial.claims() or {}
        self.right_now = self.trial.right(self.claims)
        self.forward: list[Site] = []  # those that the outputs depend on
        self.truths: list[Series] = [
            [truth.numerical]
            for truth in self.trial.truth.values()
            if np.isfinite(truth.numerical).all()
        ]
        self.mends: dict[ast.AST, Mend] = {}

    def measure(self) -> None:
        """Find the true gradient of each value of the forward pass, cheapest first, for a while."""
        counts = self.tracer.forward_counts
        sites = [site for site in self.tracer.sites if counts[site] and site.values]
        started = time.perf_counter()
        self.trial.outputs()
        each, until = time.perf_counter() - started, (started + self.deadline) / 2
        for site in sorted(sites, key=_size):
            if time.perf_counter() + each > until:
                return
            if self._slope(site, lambda _, v: np.cos(np.arange(v.size)).reshape(v.shape)):
                self.forward.append(site)
        for site in self.forward:
            if time.perf_counter() + each * _size(site) < until and len(site.values) <= MOST_KEPT:
                series = [self._gradient(site, n) for n in range(counts[site])]
                if not any(_all_close(series, known) for known in self.truths):
                    self.truths.append(series)

    def _gradient(self, site: Site, n: int) -> Array:
        shape = site.values[n].shape
        gradient = np.zeros(shape)
        for index in np.ndindex(shape):
            direction = np.zeros(shape)
            direction[index] = 1
            gradient[index] = self._slope(site, lambda m, _, d=direction: d if m == n else 0)
        return gradient

    def _slope(self, site: Site, direction: Any) -> float:
        def nudged(n: int, value: Any) -> Any:
            step = direction(n, np.asarray(value))
            return value + STEP * step if np.any(step) else value

        with self.tracer.changing(site, nudged):
            y, subject = self.trial.outputs(), self.trial.subject
        is_sound = y is not None and y.shape == subject.y.shape
        return float(subject.d_out @ (y - subject.y)) / STEP if is_sound else 0.0

    def backward_lines(self) -> list[Line]:
        """The statements that could be at fault: those that the outputs do not depend on."""
        forward = {site.statement for site in self.forward}
        lines = self.tracer.lines.values()
        return [line for line in lines if line.in_backward and line.statement not in forward]

    def results(self) -> list[Site]:
        """Those of the backward pass, in the order that they were made."""
        backward = {line.statement for line in self.backward_lines()}
        found = (s for s in self.tracer.sites if s.is_result and 0 < len(s.values) <= MOST_KEPT)
        return sorted((s for s in found if s.statement in backward), key=lambda s: s.first)

    def find_mends(self) -> None:
        for site in self.results():
            if site.after and len(site.values) > 1 and _accumulates(site.statement):
                continue  # the last total would hide whatever went before
            for truth in self._shaped_like(site.values):
                if time.perf_counter() > self.deadline:
                    return
                mend, best = self._try(site, truth), self.mends.get(site.statement)
                if mend and (best is None or _merit(mend) > _merit(best)):
                    self.mends[site.statement] = mend

    def _shaped_like(self, values: Series) -> Iterator[Series]:
        """The true gradients that could stand for these values. A loop may run either way."""
        for truth in self.truths:
            orders = [truth[::-1], truth][: min(len(truth), 2)]
            if len(truth) == len(values) + 1 > 2:  # the first or last step needs none
                orders = [order[cut] for order in orders for cut in (slice(1, None), slice(-1))]
            elif len(truth) > 1 == len(values):  # a helper that the forward pass called often
                orders = [[one] for one in truth[:6]]
            elif len(truth) == 1 < len(values) and truth[0].ndim:  # a loop over one of its axes
                stacks = [np.moveaxis(truth[0], axis, 0) for axis in range(truth[0].ndim)]
                orders = [list(stack[::way]) for stack in stacks for way in (-1, 1)]
            for order in (order for order in orders if len(order) == len(values)):
                for form in order, [g.T for g in order] if order[0].squeeze().ndim > 1 else []:
                    if form and all(_fits(g, v) for g, v in zip(form, values)):
                        yield [g.reshape(v.shape) for g, v in zip(form, values)]
                        break

    def _try(self, site: Site, truth: Series) -> Mend | None:
        """The gradients depend linearly on the site, so two runs give the best scale for it."""
        if _all_close(truth, site.values) or not any(g.any() for g in truth):
            return None
        one = self._claims_with(site, truth)
        if (right := self.trial.right(one)) > self.right_now:
            return Mend(site, truth, right, is_exact=True)
        zero = self._claims_with(site, [0 * g for g in truth]) if one else None
        if not one or not zero:
            return None
        for path, (_, numerical, _) in self.trial.truth.items():
            if path not in self.right_now and path in one and one[path].shape == numerical.shape:
                scale = _scale(numerical - zero[path], one[path] - zero[path])
                if scale:
                    scaled = [scale * g for g in truth]
                    if (
                        right := self.trial.right(self._claims_with(site, scaled))
                    ) > self.right_now:
                        return Mend(site, scaled, right, is_exact=False)
        return None

    def _claims_with(self, site: Site, series: Series) -> Claims | None:
        with self.tracer.changing(site, lambda n, _: series[n].copy()[()]):
            return self.trial.claims()

    def is_right(self, statement: ast.AST, exactly: bool = False) -> bool:
        """Whether its result is a true gradient, or a multiple of one."""
        for site in self.results():
            for truth in self._shaped_like(site.values) if site.statement is statement else ():
                scale = _scale(_joined(site.values), _joined(truth))
                if scale and (not exactly or abs(scale - 1) < 1e-4):
                    return True
        return False

    def doubts(self, mend: Mend) -> list[ast.AST]:
        """The earlier lines that could be at fault instead: those not shown to be right."""
        lines, start = self.tracer.lines, mend.site.statement
        seen, waiting, found = {start}, list(lines[start].sources), []
        while waiting:
            if (statement := waiting.pop()) in seen or not lines[statement].in_backward:
                continue
            seen.add(statement)
            if self.is_right(statement):
                continue
            waiting += lines[statement].sources
            sites = [site for site in self.results() if site.statement is statement]
            if any(self._is_new(site) and self._could_mend(site, mend.right) for site in sites):
                found.append(statement)
        return found

    def _is_new(self, site: Site) -> bool:
        """False for zeros, and for what the forward pass also had."""
        known = [v for other in self.tracer.sites if other in self.forward for v in other.values]
        computes = any(isinstance(n, ast.BinOp | ast.Call) for n in ast.walk(site.statement))
        return (computes or site.after) and not all(
            not v.any() or any(_all_close([v], [k]) for k in known) for v in site.values
        )

    def _could_mend(self, site: Site, wanted: frozenset[Path]) -> bool:
        """Whether any values at all in this site's place would make those gradients right."""
        paths = [p for p in wanted if p in self.claims]
        if any(self.claims[p].shape != self.trial.truth[p].numerical.shape for p in paths):
            return True
        gap = _joined([self.trial.truth[p].numerical - self.claims[p] for p in paths])
        known, effects = np.isfinite(gap), []
        for n, value in enumerate(site.values):
            for index in np.ndindex(value.shape):
                nudge = np.zeros(value.shape)
                nudge[index] = 1e-4
                with self.tracer.changing(site, lambda m, v, n=n, d=nudge: v + d if m == n else v):
                    claims = self.trial.claims()
                if claims is None or time.perf_counter() > self.deadline + 1:
                    return True
                effects.append(_joined([claims[p] - self.claims[p] for p in paths])[known] / 1e-4)
        if not known.any() or not np.isfinite(effects).all():
            return True
        columns, gap = np.transpose(effects), gap[known]
        left = gap - columns @ np.linalg.lstsq(columns, gap, rcond=1e-6)[0]
        room = 1e-3 if len(site.values) == 1 else 0.1  # in a loop, the effect is not quite linear
        return bool(np.linalg.norm(left) < room * np.linalg.norm(gap))


def _merit(mend: Mend) -> tuple[int, bool]:
    return len(mend.right), mend.is_exact


def _accumulates(statement: ast.AST) -> bool:
    is_part = isinstance(getattr(statement, "target", None), ast.Subscript)
    return is_part or not isinstance(statement, ast.AugAssign) or isinstance(statement.op, ast.Add)


def _size(site: Site) -> int:
    return sum(value.size for value in site.values)


def _joined(series: Series) -> Array:
    return np.concatenate([np.ravel(value) for value in series] or [[]])


def _fits(gradient: Array, value: Array) -> bool:
    is_flat = min(gradient.squeeze().ndim, value.squeeze().ndim) <= 1
    return gradient.size == value.size and (
        is_flat or gradient.squeeze().shape == value.squeeze().shape
    )


def _all_close(these: Series, those: Series) -> bool:
    if [a.shape for a in these] != [b.shape for b in those]:
        return False
    a, b = _joined(these), _joined(those)
    return bool((np.abs(a - b) <= 1e-5 * np.abs(b).max() + 1e-8).all())


def _scale(these: Array, those: Array) -> float | None:
    """The c for which these = c * those, if there is one, and it is more than a coincidence."""
    known = np.isfinite(these) & np.isfinite(those)
    a, b = these[known], those[known]
    if not b.any():
        return None
    c = float(a @ b / (b @ b))
    is_telling = np.count_nonzero(b) > 1 or abs(c - 1) < 1e-4
    return c if is_telling and np.abs(a - c * b).max() < 1e-4 * np.abs(a).max() else None
