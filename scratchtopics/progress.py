"""Progress on standard error. Nobody may be able to read it, and that must not stop the work."""

import sys
from contextlib import suppress
from typing import Any


class _Forgiving:
    """Standard error, which may be full, closed or absent."""

    def write(self, text: str) -> None:
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.write(text)
            sys.stderr.flush()

    def flush(self) -> None:
        """`write` has."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


STDERR = _Forgiving()


def progress_bar(**settings: Any) -> Any:
    from tqdm import tqdm  # here, because it is slow to import

    watched = "ipykernel" in sys.modules
    with suppress(ValueError, AttributeError):
        watched = watched or STDERR.isatty()
    interval = 0.2 if watched else 10  # a log file does not want five lines a second
    return tqdm(file=STDERR, dynamic_ncols=True, mininterval=interval, **settings)
