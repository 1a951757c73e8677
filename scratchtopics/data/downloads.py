"""The data sets that are not bundled, and fetching them into a cache, whole and checked."""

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


GITHUB = "https://raw.githubusercontent.com"

NEWSGROUPS = Source(
    "20 Newsgroups",
    "20news",
    f"{GITHUB}/ysmiao/nvdm/19bc3d630bc0bace13555e2515de082771827a76/data/20news",
    {
        "train.feat": "483367a189bdbd778e8ee6a0047bc6ad4f7fa569",
        "test.feat": "b3a660b3655777c28716caaa6c765b70c30647ee",
        "vocab.new": "9caa7fa1941f1e009d04ae60fdb1438f903816f2",
    },
    "Word counts of Usenet posts collected by Ken Lang, as prepared for the NVDM paper (Miao, Yu "
    "and Blunsom, 2016). The licence of scratchtopics does not cover them: for the terms, see "
    "https://github.com/ysmiao/nvdm",
)

_GROUPS = """
    alt.atheism comp.graphics comp.os.ms-windows.misc comp.sys.ibm.pc.hardware
    comp.sys.mac.hardware comp.windows.x misc.forsale rec.autos rec.motorcycles rec.sport.baseball
    rec.sport.hockey sci.crypt sci.electronics sci.med sci.space soc.religion.christian
    talk.politics.guns talk.politics.mideast talk.politics.misc talk.religion.misc
"""
GROUPS = _GROUPS.split()  # labels 1 to 20

WIKIQA = Source(
    "WikiQA",
    "wikiqa",
    f"{GITHUB}/JasonRui/WikiQA-LSTM-Keras/0d6a84041d906458d48e4504a264d1c19d11a054/WikiQACorpus",
    {
        "LICENSE.pdf": "7aff61a22714bf4ab30f80849686a243332b5943",
        "WikiQA-train.txt": "381573ed4a806a2563f50c9c8e936181b9c7449f",
        "WikiQA-train.ref": "b4ce8694d0a2230d36bd7083dbe3cf525055d9c4",
        "WikiQA-dev.txt": "778f374d1c1885f4179ebef5a7a6c1a9c6cc5c0f",
        "WikiQA-dev.ref": "8fe0bc350468490dd4cc032e0ed442dc9cd2d96b",
        "WikiQA-test.txt": "4e1a50494e38474bd309c709473b68c1df6036f1",
        "WikiQA-test.ref": "e4f0d73c2bbcf9ed41afe3e8f6598074aa92ee51",
    },
    "A third party's copy of the Microsoft Research WikiQA Corpus (Yang, Yih and Meek, 2015). Its "
    "licence, the Microsoft Research Data License Agreement, allows research and teaching only. "
    "Read LICENSE.pdf in that folder before you use the data.",
)
