"""How far a student has got."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..base.storage import PathLike
from ..errors import InputError
from .attempts import Answer, Attempt
from .course import chosen
from .exercise import Exercise
from .limits import require_seconds
from .verdict import Verdict
from .workspace import Workspace

TIME_LIMIT = 5.0


@dataclass(frozen=True)
class Progress:
    tracks: dict[str, list[Verdict]]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for track in self.tracks.values() for verdict in track]

    @property
    def ok(self) -> bool:
        return all(verdict.ok for verdict in self.verdicts)

    def to_json(self) -> dict[str, Any]:
        rows = [{"track": t, **v.to_json()} for t, track in self.tracks.items() for v in track]
        return {"passed": sum(v.ok for v in self.verdicts), "total": len(rows), "exercises": rows}

    def __repr__(self) -> str:
        width, lines = max(map(len, self.tracks)), []
        for name, track in self.tracks.items():
            bar = "".join("#" if v.ok else "x" if v.is_wrong else "." for v in track)
            lines.append(f"{name:{width}}  {sum(v.ok for v in track):2} of {len(track):<2}  {bar}")
        left = [verdict for verdict in self.verdicts if not verdict.ok]
        lines.append(f"\n{len(self.verdicts) - len(left)} of {len(self.verdicts)} passed.")
        if wrong := [verdict for verdict in left if verdict.is_wrong]:
            lines.append(f"\n{wrong[0]}\n")
            if wrong[1:]:
                lines.append(f"Also wrong: {', '.join(verdict.name for verdict in wrong[1:])}.")
        if missing := [verdict.name for verdict in left if verdict.status == "missing"]:
            lines.append(f"Missing: {', '.join(missing)}. Run `start` again to get them back.")
        if left:
            name = (wrong or left)[0].name
            lines.append(f"Next: {name}.py. For help: scratchtopics exercises hint {name}")
        return "\n".join(lines)


def find(name: str, function: Answer | None, dir: PathLike | None) -> tuple[Workspace, Exercise]:
    """A function from a cell needs no folder, unless the exercise differs between students."""
    if function is not None and not callable(function):
        raise InputError(f"expected a function, not {function!r}. A folder goes in dir=")
    workspace = Workspace.open_or_default(dir)
    exercise = workspace.exercise(name)
    if function is None or exercise.is_hunt or exercise.solution is None:
        workspace = Workspace.open(dir)
    return workspace, exercise


def check(
    name: str | None = None,
    function: Answer | None = None,
    *,
    dir: PathLike | None = None,
    track: str | Sequence[str] | None = None,
    time_limit: float = TIME_LIMIT,
    debug: bool = False,
    week: int | Sequence[int] | None = None,
) -> Progress | Verdict:
    """Check the folder, a track or a week, the file of one exercise, or a `function` that answers it.

    With `debug`, the answer is then called once on the input that failed, with no time limit and
    nothing captured, so that `print` and `breakpoint()` work.
    """
    require_seconds(time_limit)
    if debug and name is None:
        raise InputError("name the one exercise to debug")
    if name is None and function is None:
        workspace = Workspace.open(dir)
        tracks: dict[str, list[Verdict]] = {}
        any_wrong = False  # only the first is shown in full, so only its line is searched for
        # A week that was never started is not an error: its files are missing.
        among = workspace.exercises() if week is None else workspace.course()
        for exercise in chosen(among, track or (week and workspace.tracks) or None, week):
            attempt = Attempt(exercise, time_limit, locates=not (any_wrong or exercise.is_hunt))
            verdict = _without_repair(attempt.of_file(workspace.file(exercise)))
            any_wrong = any_wrong or verdict.is_wrong
            tracks.setdefault(exercise.track, []).append(verdict)
        return Progress(tracks)

    if not isinstance(name, str):
        raise InputError('name the exercise first: check("its_name", function)')
    if track is not None or week is not None:
        raise InputError(f"check one exercise or a {'track' if track else 'week'}, not both")
    workspace, exercise = find(name, function, dir)
    attempt = Attempt(exercise, time_limit, locates=not (debug or exercise.is_hunt), debugs=debug)
    return _without_repair(try_one(attempt, workspace, function))


def try_one(attempt: Attempt, workspace: Workspace, function: Answer | None) -> Verdict:
    if function is not None:
        return attempt.of_function(function)
    # A bug hunt begins with the diagnosis of the file as it was handed out.
    return attempt.of_file(workspace.file(attempt.exercise), even_untouched=True)


def _without_repair(verdict: Verdict) -> Verdict:
    """The repair is the last hint, so no check gives it away."""
    culprit = verdict.culprit and replace(verdict.culprit, repair=None, change=None)
    return replace(verdict, culprit=culprit)
