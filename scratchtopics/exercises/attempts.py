"""Try one answer on ever larger inputs, and stop at the first that goes wrong."""

import inspect
import os
import re
import traceback
import zlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np

from .exercise import SIZES, Exercise, Failure
from .limits import OutOfTime, Printed, quiet, within
from .loading import explain, home_of, importable, load_function
from .verdict import Status, Verdict

Answer = Callable[..., Any]
_IMPORT_OR_SIGNATURE = re.compile(r"^(?:from|import) .*\n|^def (?s:.*?):\n", re.MULTILINE)


def is_untouched(exercise: Exercise, path: Path) -> bool:
    """Imports and signatures are not compared: an earlier release wrote them differently."""

    def text(source: str) -> str:
        return _IMPORT_OR_SIGNATURE.sub("", source).strip()

    with suppress(OSError, UnicodeError):
        return text(path.read_text(encoding="utf-8-sig")) == text(exercise.stub)
    return False


@dataclass
class Attempt:
    exercise: Exercise
    seconds: float
    secret: Sequence[int] = ()  # changes the inputs. Without it they are the same each time
    around_call: Callable[[], AbstractContextManager[Any]] = nullcontext

    _printed: Printed = field(default_factory=Printed, init=False)
    _last_call: tuple[Answer, Any, Any] | None = field(default=None, init=False)

    def of_file(self, path: Path, *, even_untouched: bool = False) -> Verdict:
        if not os.path.isfile(path):
            return Verdict(self.exercise.name, "missing", f"there is no file {path.name}")
        if not even_untouched and is_untouched(self.exercise, path):
            return Verdict(self.exercise.name, "not started")
        with importable(path.parent):
            return self._verdict(lambda: load_function(path, self.exercise.function), path.parent)

    def of_function(self, answer: Answer) -> Verdict:
        return self._verdict(lambda: answer, home_of(answer))

    def _verdict(self, load: Callable[[], Answer], home: Path) -> Verdict:
        name = self.exercise.name
        try:
            with quiet(self._printed):
                failure = within(self.seconds, lambda: self._first_failure(load()))
        except KeyboardInterrupt:
            raise
        except NotImplementedError as error:
            return Verdict(name, "not started", explain(error, home, "this is still to be written"))
        except BaseException as error:
            status, message = self._blame(error, home)
            return Verdict(name, status, message, self._last_inputs(), self._printed.text)
        if failure is None:
            return Verdict(name, "passed")
        return Verdict(name, "failed", failure.message, failure.inputs, self._printed.text)

    def _first_failure(self, answer: Answer) -> Failure | None:
        @wraps(answer)
        def watched(*args: Any, **kwargs: Any) -> Any:
            self._last_call, self._printed.text = (answer, args, kwargs), ""
            with self.around_call():
                return answer(*args, **kwargs)

        name = zlib.crc32(self.exercise.name.encode())
        for size in SIZES:
            for i in range(self.exercise.tries):
                rng = np.random.default_rng([name, size, i, len(self.secret), *self.secret])
                if (failure := self.exercise.judge(watched, rng, size)) is not None:
                    return failure
        return None

    def _blame(self, error: BaseException, home: Path) -> tuple[Status, str]:
        if isinstance(error, OutOfTime):
            late = f"still running after {self.seconds:g} s. Is there an endless loop?"
            return "over limit", explain(error, home, late)
        if isinstance(error, MemoryError):
            traceback.clear_frames(error.__traceback__)  # gives the memory back
            return "over limit", explain(error, home, "it ran out of memory")
        message = explain(error, home)
        if self._last_call and not message.partition(": ")[0].count(", line "):  # not in their code
            message += "\nDoes the function take, and return, what its stub describes?"
        return "error", message

    def _last_inputs(self) -> dict[str, Any]:
        if self._last_call:
            answer, args, kwargs = self._last_call
            with suppress(TypeError, ValueError):
                return dict(inspect.signature(answer).bind(*args, **kwargs).arguments)
        return {}
