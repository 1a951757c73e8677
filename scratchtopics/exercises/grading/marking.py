"""Mark a class. A student can edit a manifest, so at most its seed is believed."""

import os
import secrets
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from tqdm import tqdm

from ...base.storage import PathLike
from ...errors import InputError
from ..course import as_tracks, course, in_tracks, require_whole, seed_of
from ..limits import require_seconds
from ..workspace import Workspace
from .marks import Marks, Submission
from .supervisor import mark
from .worker import Job

TIME_LIMIT, MEMORY_LIMIT = 10.0, 2048


def grade(
    dirs: PathLike | Iterable[PathLike],
    *,
    track: str | Sequence[str] | None = None,
    extra: PathLike | None = None,
    seed: int | None = None,
    seeds_from_names: bool = False,
    secret: int | None = None,
    time_limit: float = TIME_LIMIT,
    memory_limit: int = MEMORY_LIMIT,
    jobs: int | None = None,
) -> Marks:
    """Mark each folder on inputs drawn from `secret`, which by default is fresh.

    The variants come from `seed`, or from each folder's name, or else from each manifest.
    `time_limit` is seconds for an exercise, and `memory_limit` megabytes for a submission.
    This runs the students' code with your permissions. It is not a sandbox.
    """
    secret = secrets.randbelow(10**9) if secret is None else secret
    jobs = min(4, os.cpu_count() or 1) if jobs is None else jobs
    require_whole("the secret", secret)
    require_whole("the seed", seed or 0)
    require_whole("the memory limit in megabytes", memory_limit, least=512)
    require_whole("the number of jobs", jobs, least=1)
    require_seconds(time_limit)
    if seed is not None and seeds_from_names:
        raise InputError("give one seed or take the seeds from the names, not both")
    folders = _folders(dirs)
    extra = None if extra is None else Path(extra).resolve()
    names = [exercise.name for exercise in in_tracks(course(seed or 0, extra), as_tracks(track))]

    claimed = {name: _claimed_seed(folder) for name, folder in folders.items()}
    seeds, flags = {}, {}
    for name, claim in claimed.items():
        if seed is not None:
            seeds[name] = seed
        elif seeds_from_names or claim is None:
            seeds[name] = seed_of(os.path.basename(os.path.abspath(name)))
        else:
            seeds[name] = claim
        flags[name] = [] if seed is not None else _shared(name, claimed)
        if claim is None:
            flags[name].append("no readable manifest")
        elif claim != seeds[name]:
            flags[name].append(f"started with another seed, {claim}")

    cancelled, where = Event(), None if extra is None else str(extra)

    def submission(name: str) -> Submission:
        job = Job(str(folders[name]), names, seeds[name], where, secret, time_limit, memory_limit)
        return Submission(name, job.seed, mark(job, cancelled), flags[name])

    with ThreadPoolExecutor(jobs) as pool:
        try:
            done = pool.map(submission, folders)
            bar = tqdm(done, "marking", total=len(folders), leave=False, disable=None)
            return Marks(secret, names, list(bar))
        finally:
            cancelled.set()  # so that Ctrl-C stops the workers too


def _folders(dirs: PathLike | Iterable[PathLike]) -> dict[str, Path]:
    names: dict[Path, str] = {}
    for dir in [dirs] if isinstance(dirs, str | os.PathLike) else dirs:
        if not os.path.isdir(dir):
            raise InputError(f"{dir}: not a folder")
        names.setdefault(Path(dir).resolve(), str(Path(dir)))
    if not names:
        raise InputError("there are no folders to mark")
    return {name: folder for folder, name in names.items()}


def _claimed_seed(folder: Path) -> int | None:
    try:
        return Workspace.open(folder).seed
    except InputError:
        return None


def _shared(name: str, claimed: dict[str, int | None]) -> list[str]:
    others = [other for other, seed in claimed.items() if seed == claimed[name] and other != name]
    if claimed[name] is None or not others:
        return []
    more = f" and {len(others) - 3} more" if others[3:] else ""
    return [f"shares its seed with {', '.join(others[:3])}{more}"]
