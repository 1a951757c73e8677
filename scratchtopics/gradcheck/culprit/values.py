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
from functools import partial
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
    only_rescales: bool  # then it may just be cancelling a later line's wrong factor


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
        self._mended: dict[Site, Series] = {}
        self.reaches: dict[ast.AST, set[Path]] = {}  # the gradients that each statement affects

    def measure(self) -> None:
        """Find the true gradient of each value of the forward pass, cheapest first, for a while."""
        counts = self.tracer.forward_counts
        sites = [site for site in self.tracer.sites if counts[site] and site.values]
        started = time.perf_counter()
        self.trial.outputs()
        each, until = time.perf_counter() - started, started + 0.6 * (self.deadline - started)
        distinct: dict[tuple[Any, ...], Site] = {}  # many sites share one gradient
        for site in sorted(sites, key=_size):
            if time.perf_counter() + each > until:
                break
            if slope := self._slope(site, _pattern):
                self.forward.append(site)
                distinct.setdefault((f"{slope:.4e}", counts[site], site.values[0].shape), site)
        for site in distinct.values():
            if time.perf_counter() + each * _size(site) < until and counts[site] <= MOST_KEPT:
                self.truths.append([self._gradient(site, n) for n in range(counts[site])])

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
        forward -= {
            s for s in forward if isinstance(s, ast.Return) and isinstance(s.value, ast.Tuple)
        }
        lines = (line for line in self.tracer.lines.values() if not line.unit.is_trusted)
        return [line for line in lines if line.in_backward and line.statement not in forward]

    def results(self) -> list[Site]:
        """Those of the backward pass, in the order that they were made."""
        backward = {line.statement for line in self.backward_lines()}
        found = (s for s in self.tracer.sites if s.is_result and 0 < len(s.values) <= MOST_KEPT)
        found = (s for s in found if s.statement in backward and s not in self.forward)
        return sorted(found, key=lambda s: s.first)

    def find_mends(self) -> None:
        """Try each result that feeds a wrong gradient; first those that feed no right one."""
        reach = {site: self._reach(site) for site in self.results()}
        for site, paths in reach.items():
            self.reaches.setdefault(site.statement, set()).update(paths)
        feeding = [site for site, paths in reach.items() if paths - self.right_now]
        for site in sorted(feeding, key=lambda site: bool(reach[site] & self.right_now)):
            if site.after and len(site.values) > 1 and _accumulates(site.statement):
                continue  # the last total would hide whatever went before
            if not site.after and not _joined(site.values).any():
                continue  # an empty start could stand in for any later line
            if time.perf_counter() < self.deadline and (mends := list(self._mends_at(site))):
                before = [self.mends[site.statement]] if site.statement in self.mends else []
                self.mends[site.statement] = max(before + mends, key=_merit)

    def _reach(self, site: Site) -> set[Path]:
        with self.tracer.changing(site, lambda n, v: v + 0.1 * _pattern(n, np.asarray(v))):
            claims = self.trial.claims() if time.perf_counter() < self.deadline else None
        if claims is None:
            return set(self.trial.truth)
        return {p for p, g in claims.items() if not _all_close([g], [self.claims.get(p, g + 1)])}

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

    def _mends_at(self, site: Site) -> Iterator[Mend]:
        """The gradients are linear in a site's values, so one run with each candidate shows the
        best scale for it. With more candidates than entries, one run with each entry does."""
        candidates = [
            truth
            for truth in self._shaped_like(site.values)
            if _joined(truth).any() and not _all_close(truth, site.values)
        ]
        zeros = [np.zeros(value.shape) for value in site.values]
        if not candidates or (without := self._wrong_part(self._claims_with(site, zeros))) is None:
            without = None

        def effect(series: Series) -> Array | None:
            found = self._wrong_part(self._claims_with(site, series))
            return None if found is None or without is None else found - without

        effects: list[Any] = []
        if without is not None and _size(site) < len(candidates):
            ends = np.cumsum([value.size for value in zeros])[:-1]
            for row in np.eye(_size(site)):
                effects.append(
                    effect([a.reshape(z.shape) for a, z in zip(np.split(row, ends), zeros)])
                )
        is_mapped = bool(effects) and all(e is not None for e in effects)
        own = effect(site.values) if candidates else None
        can_rescale = own is not None and bool(self._scales(without, own))
        for truth in candidates:
            if time.perf_counter() > self.deadline:
                return
            change = _joined(truth) @ np.array(effects) if is_mapped else effect(truth)
            for scale in [1.0] if change is None else self._scales(without, change):
                scaled = [scale * g for g in truth]
                if (right := self.trial.right(self._claims_with(site, scaled))) > self.right_now:
                    yield Mend(site, scaled, right, scale == 1, can_rescale and scale != 1)
                    break

    def _wrong_part(self, claims: Claims | None) -> Array | None:
        """The gradients that are now wrong, in one vector, if they have their proper shapes."""
        wrong = [
            (p, t.numerical.shape) for p, t in self.trial.truth.items() if p not in self.right_now
        ]
        if claims is None or any(p not in claims or claims[p].shape != shape for p, shape in wrong):
            return None
        return _joined([claims[path] for path, _ in wrong])

    def _scales(self, without: Any, change: Array) -> set[float]:
        """Each c for which without + c * change is right for one of the wrong gradients."""
        found, start = set(), 0
        for path, (_, numerical, _) in self.trial.truth.items():
            if path not in self.right_now:
                own, start = slice(start, start + numerical.size), start + numerical.size
                if scale := _scale(numerical.ravel() - without[own], change[own]):
                    found.add(1.0 if abs(scale - 1) < 1e-4 else scale)
        return found

    def _claims_with(self, site: Site, series: Series) -> Claims | None:
        with self.tracer.changing(site, lambda n, _: series[n].copy()[()]):
            return self.trial.claims()

    def is_right(self, statement: ast.AST, exactly: bool = False) -> bool:
        """Whether its result is a true gradient, or a multiple of one."""
        for site in (site for site in self.results() if site.statement is statement):
            values = self._mended.get(site) or site.values
            for truth in self._shaped_like(values):
                scale = _scale(_joined(values), _joined(truth))
                if scale and (not exactly or abs(scale - 1) < 1e-4):
                    return True
        return False

    def doubts(self, mend: Mend) -> list[ast.AST]:
        """The earlier lines that could be at fault instead: those not shown to be right."""
        if len(mend.site.values) > 1:  # in a loop, the fault comes round and spoils its own inputs
            with self.tracer.changing(mend.site, lambda n, _: mend.expected[n].copy()[()]):
                self._mended = self.tracer.values_now()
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
                with self.tracer.changing(site, partial(_added, n, nudge)):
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


def _added(n: int, step: Array, m: int, value: Any) -> Any:
    return value + step if m == n else value


def _pattern(n: int, value: Array) -> Array:
    """A fixed direction that is as good as a random one."""
    return np.cos(1.7 * n + 2.3 * np.arange(value.size) ** 2).reshape(value.shape)


def _merit(mend: Mend) -> tuple[int, bool]:
    return len(mend.right), mend.is_exact


def _accumulates(statement: ast.AST) -> bool:
    is_part = isinstance(getattr(statement, "target", None), ast.Subscript)
    return is_part or not isinstance(statement, ast.AugAssign) or isinstance(statement.op, ast.Add)


def _size(site: Site) -> int:
    return sum(value.size for value in site.values)


def _joined(series: Series) -> Array:
    return np.concatenate([np.ravel(value) for value in series] or [np.zeros(0)])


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
