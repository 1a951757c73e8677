"""A copy of the user's code in which every value passes through a hook, to be seen or changed."""

import ast
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Array
from .source import HOOK, Unit, own_nodes, reads, statements, writes
from .trial import Trial

_TAPPED = ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Call, ast.IfExp
MOST_KEPT = 400  # values of one expression, in a loop


@dataclass(eq=False)
class Site:
    """An expression. Or, with `after`, the variable that a statement has changed in place."""

    unit: Unit
    statement: ast.AST
    text: str
    is_result: bool  # it is what the statement gives, not just a step on the way
    line: int
    after: bool = False
    values: list[Array] = field(default_factory=list)  # each time that it ran
    first: int = -1  # when, by the count of values seen


@dataclass(eq=False)
class Line:
    """A statement that ran."""

    unit: Unit
    statement: ast.AST
    first: int
    scope: dict[str, Any]  # the variables, the last time that it was about to run
    sources: set[ast.AST] = field(default_factory=set)  # the statements that made what it reads
    in_backward: bool = False


def hook_call(method: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Constant(HOOK), method, ast.Load()), list(args), [])


def replace_child(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new)
        elif isinstance(value, list):
            value[:] = [new if item is old else item for item in value]


def blocks(tree: ast.AST) -> list[list[ast.stmt]]:
    found = (
        getattr(n, name, 0) for n in ast.walk(tree) for name in ("body", "orelse", "finalbody")
    )
    return [block for block in found if isinstance(block, list) and block]


def is_real(value: Any) -> bool:
    return isinstance(value, float | np.floating) or (
        type(value) is np.ndarray and value.dtype.kind == "f" and value.size > 0
    )


class Tracer:
    def __init__(self, units: list[Unit], trial: Trial) -> None:
        self.trial, self.in_time = trial, trial.in_time
        self.sites: list[Site] = []
        self.lines: dict[ast.AST, Line] = {}
        self._statements: list[tuple[Unit, ast.AST, set[str], set[str]]] = []
        self._codes = {unit: unit.compiled(self._tapped(unit), self) for unit in units}
        self._recording = self._watching = False
        self._clock = self._in_forward = 0
        self.forward_counts: dict[Site, int] = {}  # how many of its values the forward pass made
        self._writers: dict[tuple[Unit, str], set[ast.AST]] = {}
        self._changes: dict[int, Callable[[int, Any], Any]] = {}
        self._seen: Counter[int] = Counter()

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            for unit, code in self._codes.items():
                stack.enter_context(unit.running(code))
            yield

    def record(self) -> None:
        """Run both passes, and fill in `sites` and `lines`."""
        self._recording = True
        self.trial.outputs()
        self.forward_counts = {site: len(site.values) for site in self.sites}
        in_forward, has_backward = self._clock, self.trial.subject.backward is not None
        for site in self.sites:
            site.values = []
        self._clock, self._in_forward = 0, in_forward if has_backward else 0
        self.lines.clear()
        self.trial.claims()
        self._recording = False

    def values_now(self) -> dict[Site, list[Array]]:
        """Every site's values in another run, with whatever change is in force."""
        recorded = {site: site.values for site in self.sites}
        for site in self.sites:
            site.values = []
        self._watching = True
        self.trial.claims()
        self._watching, now = False, {site: site.values for site in self.sites}
        for site in self.sites:
            site.values = recorded[site]
        return now

    @contextmanager
    def changing(self, site: Site, change: Callable[[int, Any], Any]) -> Iterator[None]:
        """The nth value of `site` becomes change(n, value)."""
        self._changes, self._seen = {self.sites.index(site): change}, Counter()
        try:
            yield
        finally:
            self._changes = {}

    def tap(self, number: int, value: Any) -> Any:
        if number in self._changes and is_real(value):
            self._seen[number] += 1
            return self._changes[number](self._seen[number] - 1, value)
        if (self._recording or self._watching) and is_real(value):
            site, self._clock = self.sites[number], self._clock + 1
            if self._recording and not site.values:
                site.first = self._clock
            if len(site.values) <= MOST_KEPT:
                site.values.append(np.array(value, np.float64))
        return value

    def enter(self, number: int) -> None:
        if not self._recording:
            return
        unit, statement, read, written = self._statements[number]
        self._clock += 1
        line = self.lines.setdefault(statement, Line(unit, statement, self._clock, {}))
        line.in_backward = self._clock > self._in_forward
        line.scope = dict(sys._getframe(1).f_locals)
        for name in read:
            line.sources |= self._writers.get((unit, name), set())
        for name in written:
            self._writers[unit, name] = {statement}

    def _tapped(self, unit: Unit) -> ast.AST:
        tree: Any = deepcopy(unit.tree)
        original = dict(zip(statements(tree), statements(unit.tree)))

        def tap(node: ast.expr, copied: Any, is_result: bool, after: bool = False) -> ast.Call:
            self.sites.append(
                Site(
                    unit,
                    original[copied],
                    texts.get(node, ""),
                    is_result,
                    (copied if after else node).lineno,
                    after,
                )
            )
            return hook_call("tap", ast.Constant(len(self.sites) - 1), node)

        around: dict[ast.AST, list[ast.stmt]] = {}
        for statement, model in original.items():
            nodes = list(own_nodes(statement))
            texts = {node: ast.unparse(node) for _, node in nodes}
            results, written = _results(statement), writes(model)
            self._statements.append((unit, model, reads(model), written))
            enter = hook_call("enter", ast.Constant(len(self._statements) - 1))
            if isinstance(statement, ast.stmt):
                around[statement] = [ast.Expr(enter), statement]
            for parent, node in reversed(nodes):
                is_called = isinstance(parent, ast.Call) and node is parent.func
                is_loaded = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
                is_written = isinstance(getattr(parent, "ctx", 0), ast.Store)
                if isinstance(node, _TAPPED) and is_loaded and not is_called and not is_written:
                    replace_child(parent, node, tap(node, statement, node in results))
            if isinstance(statement, ast.While):
                statement.test = hook_call("in_time", statement.test)
            if isinstance(statement, ast.Lambda):
                statement.body = ast.BoolOp(ast.Or(), [enter, statement.body])
            elif _is_in_place(model):
                for name in written:
                    again: Any = ast.parse(f"{name} = {name}").body[0]
                    texts[again.value] = name
                    again.value = tap(again.value, statement, True, after=True)
                    if name not in unit.code.co_freevars and _is_local(name, unit):
                        around[statement].append(again)
        for block in blocks(tree):
            keep = int(block is getattr(tree, "body", 0) and ast.get_docstring(tree) is not None)
            block[keep:] = [new for old in block[keep:] for new in around.get(old, [old])]
        return ast.fix_missing_locations(tree)


def _is_local(name: str, unit: Unit) -> bool:
    return not name.isidentifier() or name in unit.code.co_varnames + unit.code.co_cellvars


def _is_in_place(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
        return isinstance(target, ast.Subscript) and ast.unparse(target) not in writes(statement)
    return isinstance(statement, ast.AugAssign | ast.Expr)


def _results(statement: ast.AST) -> list[ast.AST]:
    """What a statement gives: its value, or each item if that is a tuple, list or dict."""

    def items(node: Any) -> list[ast.AST]:
        if isinstance(node, ast.Tuple | ast.List | ast.Dict):
            parts = node.values if isinstance(node, ast.Dict) else node.elts
            return [item for part in parts for item in items(part)]
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("dict", ".append")):
            return [*node.args, *(keyword.value for keyword in node.keywords)]
        return [node]

    return items(getattr(statement, "body" if isinstance(statement, ast.Lambda) else "value", None))
