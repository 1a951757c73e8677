"""Trying changes to the user's code. One counts only if the whole check then passes."""

import ast
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from ..trees import Path
from .edits import FACTOR, SLIP, Edit, Scope, edits
from .source import Unit, own_nodes, reads, statements, writes
from .tracing import Line, Tracer, blocks, hook_call, replace_child


class Change(NamedTuple):
    line: Line
    edit: Edit  # of the kind "before", "after" or "into", it moves the statement


Repair = Sequence[Change]


@contextmanager
def applied(change: Change) -> Iterator[ast.AST]:
    """The tree is changed for a while. Gives the statement as it then is."""
    (line, (_, kind, node, text)), tree = change, change.line.unit.tree
    if not isinstance(node, ast.stmt):
        parent = next(parent for parent, child in own_nodes(line.statement) if child is node)
        new: Any = ast.parse(text, mode="eval").body
        for part in ast.walk(new) if isinstance(getattr(node, "ctx", 0), ast.Store) else ():
            part.ctx = ast.Store()  # type: ignore[attr-defined]
        replace_child(parent, node, new)
        try:
            yield line.statement
        finally:
            replace_child(parent, new, node)
        return
    before = [(block, list(block)) for block in blocks(tree)]
    home = next(block for block, _ in before if node in block)
    at = home.index(node)
    try:
        if kind in ("before", "after"):  # the loop that it is in, or else `text` statements on
            loop = next((s for s in statements(tree) if getattr(s, "body", 0) is home), None)
            home[at] = ast.copy_location(ast.Pass(), node)
            if text:
                home.insert(at + int(text) + (kind == "after"), node)
            else:
                outer = next(block for block, _ in before if loop in block)
                outer.insert(outer.index(loop) + (kind == "after"), node)  # type: ignore[arg-type]
            yield node
        elif kind == "into":  # the end of the loop above, or the start of the one `text` below
            body = home[at + int(text)].body  # type: ignore[attr-defined]
            body.insert(len(body) if int(text) < 0 else 0, home.pop(at))
            yield node
        else:
            home[at] = ast.parse(text).body[0]
            yield home[at]
    finally:
        for block, content in before:
            block[:] = content


def moves(line: Line) -> Iterator[Edit]:
    """Out of its loop, into a loop beside it, or past a few of its neighbours."""
    statement, tree = line.statement, line.unit.tree
    for block in (block for block in blocks(tree) if statement in block):
        at = block.index(statement)  # type: ignore[arg-type]
        if any(isinstance(s, ast.For | ast.While) and s.body is block for s in statements(tree)):
            yield Edit(SLIP, "before", statement, "")
            yield Edit(SLIP, "after", statement, "")
        for offset in range(-min(at, 1), min(len(block) - at, 4)):
            if offset and isinstance(block[at + offset], ast.For | ast.While):
                yield Edit(SLIP, "into", statement, str(offset))
        for offset in range(-min(at, 4), min(len(block) - at, 6)):
            if offset:
                yield Edit(
                    FACTOR + 0.1, "after" if offset > 0 else "before", statement, str(offset)
                )


class Repairs:
    def __init__(self, tracer: Tracer, confirm: Callable[[], bool], deadline: float) -> None:
        self.tracer, self.trial, self.confirm = tracer, tracer.trial, confirm
        self.deadline, self.right_now = deadline, self.trial.right(self.trial.claims())
        self.partial: dict[frozenset[Path], Change] = {}  # the first that mends just these
        self._changes: dict[Line, list[Change]] = {}

    def changes(self, line: Line) -> list[Change]:
        if line not in self._changes:
            scope = Scope(line.scope, line.unit.functions[0].__globals__, line.unit.tree)
            sites = (s for s in self.tracer.sites if s.statement is line.statement and s.values)
            scope.shapes = {site.text: site.values[-1] for site in sites}
            found = [*edits(line.statement, scope), *moves(line)]
            distinct = {
                (e.node, e.kind in ("before", "after") and e.kind, e.text): e
                for e in reversed(found)
            }
            ordered = sorted(reversed(distinct.values()), key=lambda edit: edit.cost)
            self._changes[line] = [Change(line, edit) for edit in ordered]
        return self._changes[line]

    def cheapest(self, line: Line, least: float, below: float) -> Repair | None:
        """The first change of one line, in this range of costs, that mends everything."""
        for change in self.changes(line):
            if least <= change.edit.cost < below and self.works([change]):
                return [change]
        return None

    def together(self, lines: list[Line]) -> Repair | None:
        """One slip is often made on several lines."""
        for repair in self._combinations(lines):
            if len(repair) > 1 and self.works(repair):
                return sorted(repair, key=lambda change: change.line.first)
        return None

    def _combinations(self, lines: list[Line]) -> Iterator[Repair]:
        chosen: list[Change] = []
        mended = set(self.right_now)
        for right, change in sorted(self.partial.items(), key=lambda item: -len(item[0])):
            if not right <= mended and all(change.line is not other.line for other in chosen):
                chosen.append(change)
                mended |= right
        yield chosen
        # Results that nothing reads were probably meant for other variables.
        read = {source for line in self.tracer.lines.values() for source in line.sources}
        unread = [line for line in lines if line.statement not in read and writes(line.statement)]
        renamings = [self._renamings(line) for line in unread]
        yield from product(*[options for options in renamings if options][:3])
        # The same words changed wherever they stand.
        alike: dict[tuple[str, str], dict[Line, Change]] = {}
        for change in (c for line in lines for c in self.changes(line) if c.edit.cost < FACTOR):
            if not isinstance(change.edit.node, ast.stmt):
                old, new = ast.unparse(change.edit.node), change.edit.text
                key = ("", new.replace(f"({old})", "")) if f"({old})" in new else (old, new)
                alike.setdefault(key, {}).setdefault(change.line, change)
            elif change.edit.kind == "accumulate":
                alike.setdefault(("=", "+="), {}).setdefault(change.line, change)
        groups = [list(group.values()) for group in alike.values()]
        yield from groups
        yield from (pair for group in groups if len(group) > 2 for pair in pairwise(group))

    def _renamings(self, line: Line) -> list[Change]:
        statement = line.statement
        if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
            return []
        later = {name for other in self.tracer.lines.values() for name in reads(other.statement)}
        stale = [
            n
            for n, v in line.scope.items()
            if n in later and isinstance(v, np.ndarray) and not v.any()
        ]
        value = ast.unparse(statement.value)
        return [Change(line, Edit(SLIP, "target", statement, f"{n} = {value}")) for n in stale[:6]]

    def works(self, repair: Repair) -> bool:
        if time.perf_counter() > self.deadline:
            return False
        with suppress(Exception), self.running(repair):
            right = self.trial.right(self.trial.claims())
            if len(right) == len(self.trial.truth):
                self.trial.deadline = self.deadline + 1
                return self.confirm()
            if right > self.right_now and len(repair) == 1:
                self.partial.setdefault(right, repair[0])
        return False

    @contextmanager
    def running(self, repair: Repair) -> Iterator[None]:
        with ExitStack() as stack:
            for change in repair:
                stack.enter_context(applied(change))
            for unit in {change.line.unit for change in repair}:
                stack.enter_context(unit.running(self._compiled(unit)))
            yield

    def _compiled(self, unit: Unit) -> Any:
        loops = [(loop, loop.test) for loop in unit.while_loops]
        try:
            for loop, test in loops:
                loop.test = ast.fix_missing_locations(hook_call("in_time", test))
            return unit.compiled(unit.tree, self.tracer)
        finally:
            for loop, test in loops:
                loop.test = test
