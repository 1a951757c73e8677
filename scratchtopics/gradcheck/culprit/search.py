"""Weighing the evidence from values and from repairs. A wrong line is worse than none."""

import ast
import io
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

import numpy as np

from ..comparison import Comparison
from ..report import Culprit
from ..subject import Subject
from ..trees import Path
from .edits import FACTOR, REWRITE
from .repairs import Change, Repair, Repairs, applied
from .source import units_run_by
from .tracing import Line, Tracer
from .trial import Trial
from .values import Mend, Values

SECONDS_FOR_VALUES, SECONDS_IN_ALL = 3.5, 7.5


def find_culprit(
    subject: Subject, truth: Mapping[Path, Comparison], confirm: Callable[[], bool]
) -> Culprit | None:
    """`confirm` runs the whole check again, on these inputs and on fresh ones."""
    started, trial = time.perf_counter(), Trial(subject, truth)
    with _quietly():
        claims, units = trial.claims(), units_run_by(trial.claims)
        if (
            all(unit.is_trusted for unit in units)
            or claims is None
            or len(trial.right(claims)) == len(truth)
        ):
            return None
        tracer = Tracer(units, trial)
        with tracer.running():
            tracer.record()
            values = Values(tracer, started + SECONDS_FOR_VALUES)
            values.measure()
            values.find_mends()
            suspect = _first_mend(values)
            doubts = values.doubts(suspect) if suspect else []
            penalties = {
                line: _penalty(line, values, suspect, doubts) for line in values.backward_lines()
            }
        repairs = Repairs(tracer, confirm, started + SECONDS_IN_ALL)
        repair = _best_repair(repairs, penalties)
        sure = None if doubts else suspect
        if repair is None and not (sure and len(sure.right) == len(truth)):
            repair = repairs.together(list(penalties))
        if repair is not None:
            line = repair[0].line
            return _culprit(line, repair, values.mends.get(line.statement))
        return _culprit(tracer.lines[sure.site.statement], [], sure) if sure else None


@contextmanager
def _quietly() -> Iterator[None]:
    """The code runs thousands of times, so its prints, warnings and breakpoints are held back."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with (
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
            warnings.catch_warnings(),
            np.errstate(all="ignore"),
        ):
            warnings.simplefilter("ignore")
            yield
    finally:
        sys.breakpointhook = hook


def _first_mend(values: Values) -> Mend | None:
    """Of those that mend the most gradients, the earliest; but exact ones before scaled ones."""

    def rank(mend: Mend) -> tuple[int, bool, int]:
        return -len(mend.right), mend.only_rescales, mend.site.first

    return min(values.mends.values(), key=rank, default=None)


def _penalty(line: Line, values: Values, suspect: Mend | None, doubts: list[ast.AST]) -> float:
    """What the values say against a repair on this line. It is added to the repair's cost."""
    statement = line.statement
    is_whole = suspect is not None and len(suspect.right) == len(values.trial.truth)
    if suspect and is_whole and statement is suspect.site.statement:
        return 0.0
    if statement in doubts:
        return 0.1
    reach = values.reaches.get(statement)
    if reach is not None and not reach:
        return 0.2  # its result is never used, and was probably meant to be
    if reach and not reach - values.right_now:
        return 2.5
    mend = values.mends.get(statement)
    if not (mend and len(mend.right) == len(values.trial.truth)) and values.is_right(
        statement, exactly=True
    ):
        return 1.5  # a change here could only cancel a mistake made elsewhere
    if suspect and is_whole and line.first > suspect.site.first:
        return 3.0 if line.unit is suspect.site.unit else 2.0
    return 0.6


def _best_repair(repairs: Repairs, penalties: dict[Line, float]) -> Repair | None:
    """The one with the least cost plus penalty. They are tried in about that order."""
    bands = [
        (0, FACTOR - 0.5),
        (FACTOR - 0.5, FACTOR + 0.4),
        (FACTOR + 0.4, REWRITE),
        (REWRITE, REWRITE + 1),
    ]
    turns = sorted(
        (
            (max(least, 1) + penalty, line, least, below)
            for line, penalty in penalties.items()
            for least, below in bands
        ),
        key=lambda turn: (penalties[turn[1]] > 0, turn[0], turn[1].first),
    )
    best, lowest = None, np.inf
    for at_least, line, least, below in turns:
        if at_least >= lowest or time.perf_counter() > repairs.deadline - 1:
            continue
        if repair := repairs.cheapest(line, least, min(below, lowest - penalties[line])):
            best, lowest = repair, repair[0].edit.cost + penalties[line]
    return best


def _culprit(line: Line, repair: Repair, mend: Mend | None) -> Culprit:
    statement = line.statement
    number = _number(repair[0]) if repair else statement.lineno  # type: ignore[attr-defined]
    got = expected = None
    if mend is not None:
        number = number if repair else mend.site.line
        pairs = zip(mend.site.values, mend.expected)
        got, expected = next(
            ((a, b) for a, b in pairs if not np.allclose(a, b, 1e-4, 1e-7)), (None, None)
        )
    texts = [_described(change, named=change is not repair[0]) for change in repair]
    return Culprit(
        line.unit.code.co_filename,
        number,
        line.unit.lines[number - 1].strip(),
        "\n".join(texts) or None,
        got,
        expected,
        repair[0].edit.kind if repair else None,
    )


def _number(change: Change) -> int:
    return change.edit.node.lineno  # type: ignore[attr-defined]


def _described(change: Change, named: bool) -> str:
    """The line as it should be, or what to do with it."""
    _, kind, _, text = change.edit
    if kind in ("before", "after") and text:
        n = abs(int(text))
        words = f"move this line {'down' if kind == 'after' else 'up'} {n} statement{'s' * (n > 1)}"
    elif kind == "into":
        words = f"move this line into the loop {'above' if int(text) < 0 else 'below'}"
    elif kind in ("before", "after"):
        words = f"move this line {kind} the loop"
    else:
        words = "delete this line" if text == "pass" else _rewritten(change)
    return f"and on line {_number(change)}: {words}" if named else words


def _rewritten(change: Change) -> str:
    """The rest of the line keeps the user's spelling. Brackets are added only if needed."""
    node: Any = change.edit.node
    with applied(change) as statement:
        plain = ast.unparse(ast.fix_missing_locations(statement)).partition("\n")[0]
    whole: Any = change.line.statement
    if isinstance(node, ast.stmt) or whole.lineno != node.lineno or node.lineno != node.end_lineno:
        return plain
    line = change.line.unit.lines[node.lineno - 1].encode()  # columns are counted in bytes
    line = line[: whole.end_col_offset] if whole.end_lineno == node.lineno else line
    text = ast.unparse(ast.parse(change.edit.text, mode="eval"))
    for new in text.strip("()") if isinstance(node, ast.Tuple) else text, text, f"({text})":
        spliced = (
            (line[: node.col_offset] + new.encode() + line[node.end_col_offset :]).decode().strip()
        )
        with suppress(SyntaxError):
            parsed = ast.parse(spliced + " pass" * spliced.endswith(":"))
            if ast.unparse(parsed).partition("\n")[0] == plain:
                return spliced
    return plain
