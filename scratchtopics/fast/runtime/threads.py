"""Share a kernel's work between threads.

The kernels release the GIL, so ordinary Python threads run them side by side. Unlike Numba's
`parallel=True`, that costs no compile time, survives a fork, and leaves no pool behind to fight
with BLAS's. Each output is written by exactly one thread, so the number of threads never changes
a kernel's result.

Waking a sleeping thread takes as long as a small kernel does. So before it sleeps on a queue, a
thread first watches a counter for a millisecond or two. The queues alone keep things correct.

That watching is ruinous when other programs want the cores: each hand-over then waits for a turn
from the system's scheduler. So when the team stops paying, the caller does every part itself.
"""

import os
import platform
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...arrays import Array
from .jit import helper, jit
from .simd import STRIP_BYTES


def _allowed_threads() -> int:
    """The cores that this process may run on, or fewer if the environment says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for name in "NUMBA_NUM_THREADS", "OMP_NUM_THREADS":
        asked = os.environ.get(name, "").partition(",")[0].strip()  # OpenMP's may be a list
        if asked.isdecimal() and int(asked):
            return min(int(asked), cores or 1)
    return cores or 1


N_THREADS = min(_allowed_threads(), 4)  # a batch is too small to feed more

_POSTED, _FINISHED = 0, 16  # two counters, on different cache lines
_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")
_LOOKS = 100_000 if _ON_X86 else 4_000_000  # at a counter, before giving up and sleeping
_COURTESY = _LOOKS // 500  # more looks once a job is posted, while the poster lets go of the GIL


@intrinsic
def _look(_: Any, counters: Any, index: Any) -> Any:
    """counters[index], read from memory every time."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _ON_X86:  # leave the core to a thread that shares it
            kind = ir.FunctionType(ir.VoidType(), [])
            pause = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause")
            builder.call(pause, [])
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.load_atomic(builder.gep(data, [args[1]]), "acquire", 8)

    return types.int64(counters, types.intp), generate


@jit
def _watch_for_result(counters: Array) -> None:
    for _ in range(_LOOKS):
        if _look(counters, _FINISHED) == counters[_POSTED]:
            break


@jit
def _finish_and_watch_for_job(counters: Array) -> None:
    counters[_FINISHED] += 1
    for _ in range(_LOOKS):
        if _look(counters, _POSTED) != counters[_FINISHED]:
            break
    for _ in range(_COURTESY):
        _look(counters, _POSTED)


class _Worker:
    def __init__(self) -> None:
        self.jobs: SimpleQueue[Any] = SimpleQueue()
        self.counters = np.zeros(32, np.int64)
        # Compile both now: a thread that is compiling when the program ends may crash it.
        _watch_for_result(self.counters)
        _finish_and_watch_for_job(np.zeros_like(self.counters))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            function, args, errors = self.jobs.get()
            try:
                function(*args)
                errors.put(None)
            except BaseException as error:  # raised again by the thread that posted the job
                errors.put(error)
            del function, args  # or an idle worker would keep the arrays alive
            _finish_and_watch_for_job(self.counters)


class _Pace:
    """Tells when the cores are wanted elsewhere, from how much of its time the caller works."""

    TRIAL = 0.03  # seconds of teamwork between two verdicts
    LEAST_SHARE = 0.55  # at a half, the caller could have done its partner's part as well
    SHORTEST_REST, LONGEST_REST = 0.02, 1.0  # seconds alone; each bad verdict in a row trebles it

    def __init__(self) -> None:
        self.rest, self.alone_until = self.SHORTEST_REST, 0.0
        self.last_job = self.began = self.cpu = self.waited = 0.0

    def wants_team(self) -> bool:
        now = time.perf_counter()
        if now < self.alone_until:
            return False
        if now - self.last_job > self.TRIAL:  # the program was doing something else
            self._begin_trial(now)
        return True

    def job_done(self, waited_since: float) -> None:
        self.last_job = now = time.perf_counter()
        self.waited += now - waited_since
        if now - self.began < self.TRIAL:
            return
        worked = time.thread_time() - self.cpu - self.waited
        if worked < self.LEAST_SHARE * (now - self.began):
            self.alone_until, self.last_job = now + self.rest, 0.0
            self.rest = min(3 * self.rest, self.LONGEST_REST)
        else:
            self.rest = max(self.rest / 3, self.SHORTEST_REST)
        self._begin_trial(now)

    def _begin_trial(self, now: float) -> None:
        self.began, self.cpu, self.waited = now, time.thread_time(), 0.0


_pace = _Pace()
_workers: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.clear)  # threads do not outlive a fork


def in_parts(function: Callable[..., None], *args: Any, worthwhile: bool = True) -> None:
    """Call function(part, n_parts, *args) for every part, side by side, and wait for them all."""
    if N_THREADS == 1 or not worthwhile or not _pace.wants_team():
        function(0, 1, *args)
        return
    while len(_workers) < N_THREADS - 1:
        _workers.append(_Worker())
    team = _workers[: N_THREADS - 1]
    errors: SimpleQueue[BaseException | None] = SimpleQueue()
    for part, worker in enumerate(team, start=1):
        worker.jobs.put((function, (part, N_THREADS, *args), errors))
        worker.counters[_POSTED] += 1
    try:
        function(0, N_THREADS, *args)
    finally:
        waiting = time.perf_counter()
        for worker in team:
            _watch_for_result(worker.counters)
        raised = [errors.get() for _ in team]
        _pace.job_done(waiting)
    for error in raised:
        if error is not None:
            raise error


@helper
def share(n: int, part: int, n_parts: int) -> tuple[int, int]:
    """Where this part's share of n things starts and stops."""
    return n * part // n_parts, n * (part + 1) // n_parts


@helper
def block_of(matrix: Array, part: int, n_parts: int) -> tuple[int, int, int, int]:
    """This part's (top, bottom, left, right): some rows, or some strips if the matrix is wide.

    A weight matrix's gradient and its update are both cut this way, so each block stays in one
    core's cache.
    """
    height, width = matrix.shape
    lanes = STRIP_BYTES // matrix.itemsize
    strips = -(-width // lanes)
    if strips < 2 * n_parts or height >= width:
        top, bottom = share(height, part, n_parts)
        return top, bottom, 0, width
    first, stop = share(strips, part, n_parts)
    return 0, height, first * lanes, min(stop * lanes, width)
