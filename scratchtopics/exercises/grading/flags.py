"""Signs that an answer is not the student's own derivation. They are for a person to follow up."""

import ast
import inspect
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from textwrap import dedent
from types import CodeType, FrameType
from typing import Any

from ..exercise import Exercise
from ..loading import is_theirs

DIFFERENCING = (
    "scratchtopics.gradcheck.numerical",
    "scipy.optimize._numdiff",
    "scipy.differentiate",
)
# A backward pass may redo its forward pass, even once for each time step, but not this often.
MOST_FORWARDS = 16

Shape = tuple[str, ...]

# Below either of these sizes, two people who work alone may well write the same thing.
FEWEST_STATEMENTS, FEWEST_NODES = 4, 80
PASTED_SHARE = 0.85
LARGEST_STEP = 1e-3


class Watcher:
    """Notes each function that runs inside an answer, whatever name it was called by."""

    def __init__(self, exercise: Exercise, path: Path) -> None:
        self.exercise, self.path = exercise, path
        self.ran: dict[CodeType, str] = {}  # and its module
        self.most_forwards = 0

    @contextmanager
    def one_call(self) -> Iterator[None]:
        forwards: Counter[CodeType] = Counter()

        def note(frame: FrameType, *_: Any) -> None:
            code, caller = frame.f_code, frame.f_back
            self.ran[code] = str(frame.f_globals.get("__name__"))
            if "forward" in code.co_name and caller and self._is_theirs(caller.f_code):
                forwards[code] += 1

        before = sys.gettrace()
        sys.settrace(note)
        try:
            yield
        finally:
            sys.settrace(before)
            self.most_forwards = max([self.most_forwards, *forwards.values()])

    def flags(self) -> tuple[str, ...]:
        files = {str(self.path), *(code.co_filename for code in self.ran if self._is_theirs(code))}
        trees = {}
        for file in files:
            with suppress(OSError, SyntaxError, ValueError):
                trees[file] = ast.parse(Path(file).read_bytes())
        found = {
            "calls the library": self._calls_solution(trees),
            "numerical": not self.exercise.asks_for_differences and self._differences(trees),
            "pasted": not self.exercise.is_hunt and self._pasted(trees),
        }
        return tuple(flag for flag, is_found in found.items() if is_found)

    def _is_theirs(self, code: CodeType) -> bool:
        return is_theirs(code.co_filename, self.path.parent)

    def _calls_solution(self, trees: dict[str, ast.Module]) -> bool:
        """A Numba twin has the name of its reference, so one test finds both."""
        name = getattr(self.exercise.solution, "__name__", None)
        return name is not None and (
            any(c.co_name == name and m.startswith("scratchtopics.") for c, m in self.ran.items())
            or any(imports_from_library(tree, name) for tree in trees.values())
        )

    def _differences(self, trees: dict[str, ast.Module]) -> bool:
        return (
            any(module.startswith(DIFFERENCING) for module in self.ran.values())
            or ("backward" in self.exercise.function and self.most_forwards > MOST_FORWARDS)
            or any(
                divides_by_a_step(tree, {c.co_name for c in self.ran if c.co_filename == file})
                for file, tree in trees.items()
            )
        )

    def _pasted(self, trees: dict[str, ast.Module]) -> bool:
        if self.exercise.solution is not None:
            with suppress(OSError, TypeError, SyntaxError):
                solution = ast.parse(dedent(inspect.getsource(self.exercise.solution)))
                return is_pasted(trees.values(), solution, ast.parse(self.exercise.stub))
        return False


def is_pasted(answer: Iterable[ast.AST], solution: ast.AST, stub: ast.AST) -> bool:
    """Whether the answer has nearly all the statements that the solution adds to the stub."""
    given = _statements(stub)
    wanted = _statements(solution) - given
    written = sum(map(_statements, answer), Counter[Shape]()) - given
    if wanted.total() < FEWEST_STATEMENTS or _nodes(wanted) < FEWEST_NODES:
        return False
    return _nodes(wanted & written) >= PASTED_SHARE * _nodes(wanted)


def _nodes(statements: Counter[Shape]) -> int:
    return sum(map(len, statements.elements()))


def _statements(tree: ast.AST) -> Counter[Shape]:
    """Blind to names, comments, docstrings, annotations, layout and order."""
    found: Counter[Shape] = Counter()
    for node in ast.walk(tree):
        match node:
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target, _, value) if (
                value
            ):
                found[_shape(target, value)] += 1
            case ast.AugAssign() | ast.Return() | ast.Expr():
                found[_shape(node)] += 1
            case ast.For(target, values):
                found[_shape(target, values)] += 1
    return found


def _shape(*parts: ast.AST) -> Shape:
    """Each name becomes a number, in order of first use."""
    names: dict[str, int] = {}
    shape = []
    for node in (node for part in parts for node in ast.walk(part)):
        match node:
            case ast.Name(name):
                shape.append(f"${names.setdefault(name, len(names))}")
            case ast.Constant(detail) | ast.Attribute(attr=detail) | ast.keyword(arg=detail):
                shape.append(repr(detail))
            case ast.expr() | ast.operator() | ast.cmpop():
                shape.append(type(node).__name__)
    return tuple(shape)


def imports_from_library(tree: ast.Module, name: str) -> bool:
    """What stands under an `if`, such as a self-test under __main__, is left out."""
    return any(
        isinstance(node, ast.ImportFrom)
        and (node.module or "").partition(".")[0] == "scratchtopics"
        and any(alias.name == name for alias in node.names)
        for statement in tree.body
        if not isinstance(statement, ast.If)
        for node in ast.walk(statement)
    )


def divides_by_a_step(tree: ast.Module, functions: set[str]) -> bool:
    """Whether one of `functions` divides by a tiny constant: `/ (2 * h)`, but not `/ (x + h)`."""
    steps: set[str] = set()

    def is_step(node: ast.AST | None) -> bool:
        match node:
            case ast.Constant(value) if isinstance(value, float | complex):
                return 0 < abs(value) <= LARGEST_STEP
            case ast.Name(name):
                return name in steps
            case ast.BinOp(left, ast.Mult(), right):
                return is_step(left) or is_step(right)
            case ast.BinOp(ast.Constant(10), ast.Pow(), ast.UnaryOp(ast.USub())):
                return True
        return False

    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                steps |= {ast.unparse(t) for t, value in zip(targets, values) if is_step(value)}
            case ast.Assign([ast.Name(name)], given) | ast.AnnAssign(ast.Name(name), _, given):
                steps |= {name} if is_step(given) else set()
            case ast.arguments():
                pairs = [*zip(node.args[::-1], node.defaults[::-1])]
                steps |= {a.arg for a, default in pairs if is_step(default)}
                steps |= {a.arg for a, d in zip(node.kwonlyargs, node.kw_defaults) if is_step(d)}

    return any(
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and is_step(node.right)
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef) and function.name in functions
        for node in ast.walk(function)
    )
