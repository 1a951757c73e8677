"""Reading gzip, bzip2 and xz data as a stream, within the limit on unpacked size."""

import gzip
import io
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ...errors import InputError
from .. import limits

PIECE = 2**16  # bytes
SUFFIXES = (".gz", ".bz2", ".xz")
SIGNATURES = {"gzip": rb"\x1f\x8b", "bzip2": rb"BZh[1-9](1AY|\x17rE)", "xz": rb"\xfd7zXZ"}


def packing(file: io.BufferedReader) -> str | None:
    """How a file is compressed, if it is. Its first bytes decide, not its name."""
    return next((kind for kind, start in SIGNATURES.items() if re.match(start, file.peek(8))), None)


class Unpacked(io.RawIOBase):
    """What a compressed file holds."""

    def __init__(self, packed: io.BufferedReader, kind: str, path: str) -> None:
        self.kind, self.path = kind, path
        self.pieces, self.piece = filter(None, _pieces(packed, kind)), b""
        self.limit = self.room = limits.max_unpacked(os.fstat(packed.fileno()).st_size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            piece = self.piece or next(self.pieces, b"")
        except Exception as error:  # each library has kinds of its own
            raise InputError(
                f"{self.path}: the {self.kind} data is cut short or damaged ({error})"
            ) from None
        n_bytes = min(len(buffer), len(piece))
        buffer[:n_bytes], self.piece = piece[:n_bytes], piece[n_bytes:]
        self.room -= n_bytes
        if self.room < 0:
            raise InputError(
                f"{self.path}: this unpacks to over {self.limit:,} bytes, the limit for its size; "
                "if that is as it should be, unpack it first"
            )
        return n_bytes


def _pieces(packed: io.BufferedReader, kind: str) -> Iterator[bytes]:
    if kind == "gzip":
        yield from iter(partial(gzip.GzipFile(fileobj=packed).read, PIECE), b"")
        return
    import bz2  # here, because Python can be built without these two
    import lzma

    # A file may be several streams, and `bz2.open` and `lzma.open` stop silently at a damaged one.
    data = b""
    while data := data or packed.read(PIECE):
        if not (data := data.lstrip(b"\0")):  # padding
            continue
        stream = bz2.BZ2Decompressor() if kind == "bzip2" else lzma.LZMADecompressor()
        yield stream.decompress(data, PIECE)
        while not stream.eof:
            if stream.needs_input and not packed.peek(1):
                raise EOFError("it ends early")
            yield stream.decompress(packed.read(PIECE) if stream.needs_input else b"", PIECE)
        data = stream.unused_data
