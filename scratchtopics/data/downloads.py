"""Fetching a data set's files into the user's cache: whole and checked, or not at all."""

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..progress import STDERR, progress_bar
from ..writing import atomic_write

TIMEOUT = 30  # seconds of silence
MAX_BYTES = 50_000_000  # ten times the largest file


class Source(NamedTuple):
    title: str
    name: str  # of its folder
    url: str  # of a folder in a Git repository, at a fixed commit
    checksums: Mapping[str, str]  # for each file, what `git hash-object` prints
    terms: str


def cache_folder() -> Path:
    """Where this system keeps a user's caches. XDG_CACHE_HOME overrides that on any system."""
    usual = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA")}
    root = os.environ.get("XDG_CACHE_HOME") or usual.get(sys.platform) or "~/.cache"
    return Path(os.path.expanduser(root), "scratchtopics")


def fetch(source: Source, folder: Path) -> None:
    """Download whichever of the source's files `folder` lacks."""
    from http.client import HTTPException  # here, like urllib, because it is slow to import

    missing = [file for file in source.checksums if not os.path.isfile(folder / file)]
    print(f"Downloading {source.title} into {folder}\n{source.terms}", file=STDERR)
    for done, file in enumerate(missing):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            data = _get(f"{source.url}/{file}", file)
            if checksum(data) != source.checksums[file]:
                raise OSError("its checksum is wrong, so it was cut short or is another file")
            with atomic_write(folder / file) as written:
                written.write(data)
        except (OSError, HTTPException, InputError) as error:
            raise InputError(
                f"could not download {file} ({error}). {by_hand(source, missing[done:], folder)}"
            ) from None


def by_hand(source: Source, files: list[str], folder: Path) -> str:
    return (
        f"Copy {', '.join(files)} from {source.url}/ into {folder}. Or keep all the files in a "
        f"folder called {source.name}, and pass its path or set SCRATCHTOPICS_DATA to its parent"
    )


def checksum(data: bytes) -> str:
    """Git's id for a file, so that it can be compared with the repository's own."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _get(url: str, name: str) -> bytes:
    from urllib.request import urlopen

    data = bytearray()
    with (
        urlopen(url, timeout=TIMEOUT) as response,
        progress_bar(desc=name, total=response.length, unit="B", unit_scale=True) as bar,
    ):
        while chunk := response.read(2**16):
            data += chunk
            bar.update(len(chunk))
            if len(data) > MAX_BYTES:
                raise OSError("it is far larger than it should be")
    return bytes(data)
