"""Writing a file whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import InputError
from .interrupts import signals_interrupt

PathLike = str | os.PathLike[str]


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")


def _cannot_write(path: PathLike, error: OSError) -> InputError:
    missing = isinstance(error, FileNotFoundError)
    cause = "its folder does not exist" if missing else error.strerror or error
    return InputError(f"{path}: cannot write: {cause}")


@signals_interrupt()
def check_writable(path: PathLike) -> None:
    """Raise now the error that writing to `path` would raise later."""
    if not os.fspath(path):
        raise InputError("cannot write: the path is empty")
    if os.path.isdir(path) or not os.path.basename(path):
        raise InputError(f"{path}: cannot write: it is a folder")
    try:
        with suppress(FileNotFoundError):
            # A rename would replace a device, a pipe or a read-only file without a word.
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise InputError(f"{path}: cannot write: it is not a regular file")
            if not os.access(path, os.W_OK):
                raise InputError(f"{path}: cannot write: it is read-only")
        probe = _beside(Path(os.path.realpath(path)))
        try:
            probe.touch(exist_ok=False)
        finally:  # even on a signal
            probe.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from None


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Write a file beside `path`, then rename it, so that `path` is never half written."""
    check_writable(path)
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    temporary = _beside(target)
    with signals_interrupt():  # so that the temporary file is always removed
        try:
            with open(temporary, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            os.replace(temporary, target)
        except OSError as error:
            raise _cannot_write(path, error) from None
        finally:
            temporary.unlink(missing_ok=True)
