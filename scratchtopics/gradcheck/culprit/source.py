"""The user's own functions: finding them, reading their source, and running a changed copy."""

import ast
import gc
import linecache
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

HOOK = "<hook>"  # in a changed copy, this constant is replaced by an object of the search's

_PACKAGE = Path(__file__).parents[2]
_OURS = str(_PACKAGE / "gradcheck"), str(_PACKAGE / "exercises")
_LIBRARIES = str(_PACKAGE), *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


@dataclass(eq=False)
class Unit:
    """One function, with any that are defined inside it."""

    code: CodeType
    functions: list[FunctionType]  # that run this code
    tree: ast.FunctionDef | ast.Lambda
    lines: list[str]  # of its whole file
    is_trusted: bool = False  # its values are evidence, but it is never blamed

    @cached_property
    def while_loops(self) -> list[ast.While]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.While)]

    def compiled(self, tree: Any, hook: Any = None) -> CodeType:
        """The code of a changed tree, with the same free variables as the original's."""
        free = ", ".join(self.code.co_freevars)
        module = ast.parse(f"def outer({free}):\n    pass")
        outer: Any = module.body[0]
        outer.body = [
            tree if isinstance(tree, ast.stmt) else ast.copy_location(ast.Expr(tree), tree)
        ]
        if isinstance(tree, ast.FunctionDef):  # its own name must still mean the global
            name, tree.name = tree.name, "<changed>"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                code = compile(module, self.code.co_filename, "exec")
            finally:
                if isinstance(tree, ast.FunctionDef):
                    tree.name = name
        return _with_hook(_inner(_inner(code)[-1])[-1], hook)

    @contextmanager
    def running(self, code: CodeType) -> Iterator[None]:
        """For a while, every call runs `code`, through whatever wrapper, method or closure."""
        try:
            for function in self.functions:
                function.__code__ = code
            yield
        finally:
            for function in self.functions:
                function.__code__ = self.code


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _with_hook(code: CodeType, hook: Any) -> CodeType:
    def replaced(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _with_hook(constant, hook)
        return hook if isinstance(constant, str) and constant == HOOK else constant

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))


def units_run_by(work: Callable[[], Any]) -> list[Unit]:
    """The functions that `work` calls: the user's, and this package's, which are trusted."""
    ran: dict[int, CodeType] = {}

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            ran[id(frame.f_code)] = frame.f_code

    before: Any = sys.getprofile()
    sys.setprofile(note)
    try:
        work()
    finally:
        if hasattr(before, "enable"):  # cProfile's is not a function
            before.enable()
        else:
            sys.setprofile(before)
    outside = [code for code in ran.values() if not code.co_filename.startswith(_OURS)]
    theirs = [code for code in outside if not code.co_filename.startswith((*_LIBRARIES, "<frozen"))]
    ours = [code for code in outside if code.co_filename.startswith(str(_PACKAGE))]
    nested = {id(inner) for code in theirs + ours for inner in _inner(code)}
    codes = [code for code in theirs + ours if id(code) not in nested]
    functions = [f for f in gc.get_referrers(*codes) if isinstance(f, FunctionType)]
    found = (_read(code, [f for f in functions if f.__code__ is code]) for code in codes)
    units = [unit for unit in found if unit]
    for unit in units:
        unit.is_trusted = bool(theirs) and (unit.code in ours or _is_a_slope(unit, units))
    return units


def _is_a_slope(unit: Unit, units: list[Unit]) -> bool:
    """Whether it is the exact derivative of a function beside it. If it is given the wrong
    argument, the fault is the caller's."""
    x, h = np.array([[-0.9, 0.4, 1.3]]), 1e-6
    singles: list[Any] = [
        u.functions[0]
        for u in units
        if u.code.co_argcount == 1 and "self" not in u.code.co_varnames
    ]
    for f in [np.tanh, *singles] if unit.functions[0] in singles else []:
        with suppress(Exception):
            slope = (f(x + h) - f(x - h)) / (2 * h)
            if f is not unit.functions[0] and np.allclose(unit.functions[0](x.copy()), slope):
                return True
    return False


_parsed = lru_cache(maxsize=32)(ast.parse)


def _read(code: CodeType, functions: list[FunctionType]) -> Unit | None:
    """None if there is no source, or if the file has changed since the function was made."""
    if not functions:
        return None
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, functions[0].__globals__)
    try:
        module = _parsed("".join(lines))
    except (SyntaxError, ValueError):
        return None
    for node in ast.walk(module):
        if (
            isinstance(node, ast.FunctionDef | ast.Lambda)
            and _first_line(node) == code.co_firstlineno
        ):
            unit = Unit(code, functions, tree := deepcopy(node), lines)
            if isinstance(tree, ast.FunctionDef):
                tree.decorator_list = []
            if _essence(unit.compiled(tree)) == _essence(code):
                return unit
    return None


def _first_line(node: ast.FunctionDef | ast.Lambda) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _essence(code: CodeType) -> tuple[Any, ...]:
    numbers = {constant for constant in code.co_consts if isinstance(constant, float)}
    return set(code.co_names), code.co_varnames, code.co_freevars, numbers


def statements(tree: ast.AST) -> list[ast.AST]:
    """Every statement, in the order of the file. A lambda is its own only one."""
    if isinstance(tree, ast.Lambda):
        return [tree]
    found: list[Any] = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and node is not tree
    ]
    return sorted(found, key=lambda node: (node.lineno, node.col_offset))


def own_nodes(statement: ast.AST) -> Iterator[tuple[ast.AST, ast.expr]]:
    """(parent, expression) for all of a statement's expressions, but not those of its body."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt | ast.arguments | ast.JoinedStr | ast.match_case):
            if isinstance(child, ast.expr):
                yield statement, child
            if not (isinstance(statement, ast.AnnAssign) and child is statement.annotation):
                yield from own_nodes(child)


def place_of(node: ast.AST) -> str | None:
    """The variable that an expression stands for, or is a part of: `self.W` for `self.W[0].T`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            return ast.unparse(node)
        if isinstance(node, ast.Subscript) and isinstance(getattr(node.slice, "value", 0), str):
            return ast.unparse(node)
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def writes(statement: ast.AST) -> set[str]:
    found = [n for _, n in own_nodes(statement) if isinstance(getattr(n, "ctx", 0), ast.Store)]
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        is_at = ast.unparse(call.func).endswith(".at")  # np.add.at(a, ...), or else a.append(...)
        found += call.args[:1] if is_at else [getattr(call.func, "value", call)]
        found += [keyword.value for keyword in call.keywords if keyword.arg == "out"]
    return {place for node in found if (place := place_of(node))}


def reads(statement: ast.AST) -> set[str]:
    loaded = (n for _, n in own_nodes(statement) if not isinstance(getattr(n, "ctx", 0), ast.Store))
    found = {place for node in loaded if (place := place_of(node))} - {"self"}
    return found | writes(statement) if isinstance(statement, ast.AugAssign) else found
