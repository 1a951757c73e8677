"""Signs that an answer is not the student's own derivation. They are for a person to follow up."""

import ast
import inspect
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from textwrap import dedent
from types import CodeType, FrameType
from typing import Any

from ..exercise import Exercise
from ..loading import is_theirs
from .syntax import divides_by_a_step, imports_from_library, is_pasted

DIFFERENCING = (
    "scratchtopics.gradcheck.numerical",
    "scipy.optimize._numdiff",
    "scipy.differentiate",
)
# A backward pass may redo its forward pass, even once for each time step, but not this often.
MOST_FORWARDS = 16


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
