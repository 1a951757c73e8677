"""Run a worker on one submission. If an answer kills it or hangs it, a new one takes the rest."""

import json
import os
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import IO, Any

from ...errors import InputError
from ..verdict import Verdict
from .worker import Job

SECONDS_TO_START = 120.0
GRACE = 2.0  # a worker keeps its own time, and can name the line. This is for when it cannot
THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")

Lines = SimpleQueue[bytes]


def mark(job: Job, cancelled: Event) -> list[Verdict]:
    verdicts: list[Verdict] = []
    while (names := job.names[len(verdicts) :]) and not cancelled.is_set():
        verdicts += _while_it_lasts(replace(job, names=names), cancelled)
    return verdicts


def mark_safely(job: Job, cancelled: Event | None = None) -> list[Verdict]:
    """Whatever goes wrong with one submission, the others are still marked."""
    try:
        return mark(job, cancelled or Event())
    except Exception as error:
        return [Verdict(name, "error", f"it could not be marked: {error}") for name in job.names]


def _while_it_lasts(job: Job, cancelled: Event) -> Iterator[Verdict]:
    with _worker(job) as lines:
        try:
            ready = _receive(lines, SECONDS_TO_START, cancelled)
        except (TimeoutError, ValueError):
            raise InputError(f"{job.folder}: the process that marks it did not start") from None
        if not ready["limited"]:
            warnings.warn("memory cannot be limited on this system, only time", stacklevel=1)
        for name in job.names:
            try:
                record = _receive(lines, job.seconds + GRACE, cancelled)
            except TimeoutError:
                yield Verdict(name, "over limit", f"still running after {job.seconds:g} s")
                return
            except ValueError:
                yield Verdict(name, "error", "it crashed Python, or ended the process")
                return
            told = Verdict(name, record["status"], str(record["message"]))
            yield replace(told, flags=tuple(record["flags"]), credit=float(record["credit"]))
            if record["spent"]:
                return


def _receive(lines: Lines, seconds: float, cancelled: Event) -> Any:
    """Raises ValueError if the worker has died, since an empty line is not JSON."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not cancelled.is_set():
        with suppress(Empty):
            return json.loads(lines.get(timeout=0.1))
    raise TimeoutError


@contextmanager
def _worker(job: Job) -> Iterator[Lines]:
    environment = os.environ | {f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS}
    environment["VECLIB_MAXIMUM_THREADS"] = "1"
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    lines = Lines()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        process = subprocess.Popen(
            [sys.executable, "-c", f"from {Job.__module__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch,
            env=environment,
            start_new_session=True,  # a process group, which takes in whatever an answer starts
        )
        try:
            assert process.stdin and process.stdout
            Thread(target=_forward, args=(process.stdout, lines), daemon=True).start()
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(json.dumps(asdict(job)).encode())
            yield lines
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()


def _forward(pipe: IO[bytes], lines: Lines) -> None:
    """A thread is the one portable way to wait on a pipe for a limited time."""
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")
