"""Find the line at which a wrong backward pass goes wrong."""

import os
from collections.abc import Callable
from pathlib import Path

from ..gradcheck.report import Culprit
from .exercise import GIVEN, Failure
from .limits import Printed, quiet, within
from .tracks.judges import diagnosis

SECONDS = 20.0  # of its own, apart from the student's. The search usually stops itself far sooner
_NOT_THEIRS = f"{Path(__file__).parents[1]}{os.sep}", GIVEN


def locate(
    failure: Failure, at_full_size: Callable[[], Failure | None]
) -> tuple[str, Culprit | None]:
    """The diagnosis that the faulty line supports, and that line. No two axes are alike at full
    size, so that is where the search runs. If it comes to nothing, the diagnosis stands.
    """

    def search() -> tuple[str, Culprit | None]:
        large = at_full_size()
        report = large.report if large else None
        if report is None or report.culprit is None or report.culprit.file.startswith(_NOT_THEIRS):
            return failure.message, None
        return diagnosis([report.supported(m) for m in report.mistakes]), report.culprit

    if failure.report is None:
        return failure.message, None
    try:
        with quiet(Printed()):
            return within(SECONDS, search)
    except KeyboardInterrupt:
        raise
    except BaseException:  # their code may raise, exit or hang on the larger input
        return failure.message, None
