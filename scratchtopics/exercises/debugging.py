"""Call an answer once with nothing in the way, so that `print` and `breakpoint()` work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any


class _Called(BaseException):
    """Stops the judge, which would go on to call the answer many more times."""


@contextmanager
def untraced() -> Iterator[None]:
    """Keep a debugger that is already running from stopping while the clock runs."""
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(tracer)


def call_once(load: Callable[[], Callable[..., Any]], judge: Callable[..., Any]) -> None:
    """Make the first call that `judge` would. An error is not raised: the verdict has it."""
    tracer = sys.gettrace()
    with suppress(_Called, Exception, SystemExit):
        try:
            answer = load()

            @wraps(answer)
            def once(*args: Any, **kwargs: Any) -> None:
                answer(*args, **kwargs)
                raise _Called

            judge(once)
        finally:
            sys.settrace(tracer)  # or stepping would go on into the checker
