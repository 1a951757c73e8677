"""Writing down a track's exercises."""

from collections.abc import Sequence
from typing import Any

from ..exercise import Exercise, Judge
from .judges import Function, MakeInputs, gradient_judge
from .stubs import stub


class Track:
    def __init__(self, name: str) -> None:
        self.name = name
        self.exercises: list[Exercise] = []

    def add(
        self,
        name: str,
        title: str,
        solution: Function,
        judge: Judge,
        task: str,
        *hints: str,
        tries: int = 2,
        **parts: Any,
    ) -> None:
        """`parts` go to `stub`."""
        text, function = stub(solution, task, **parts), solution.__name__
        self.exercises.append(
            Exercise(name, self.name, title, function, text, hints, judge, solution, tries)
        )

    def backward(
        self,
        title: str,
        pair: tuple[Function, Function],
        given: Sequence[Any],
        make_inputs: MakeInputs,
        task: str,
        *hints: str,
        helpers: str = "",
    ) -> None:
        """The backward pass of a (forward, backward) pair."""
        forward, backward = pair
        name = backward.__name__.removesuffix("_backward")
        judge = gradient_judge(forward, make_inputs, known=backward)
        self.add(name, title, backward, judge, task, *hints, given=given, helpers=helpers)
