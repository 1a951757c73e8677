"""The one place where bytes become text. What a file does not declare is guessed aloud."""

import codecs
import io
import math
import re
from collections.abc import Callable, Iterator

from ...errors import InputError
from .. import limits

BLOCK = 2**19  # bytes

GUESSES = {"cp1252": "Windows-1252", "utf-16-le": "UTF-16-LE", "utf-16-be": "UTF-16-BE"}
MID_CHARACTER = re.compile(rb"[\x80-\xbf]|.?[\xdc-\xdf]", re.DOTALL)  # in UTF-8, or in UTF-16
UNDECODED = re.compile("[\udc80-\udcff]")  # what "surrogateescape" makes of a byte it can't decode
# What Windows-1252 makes of other alphabets, and of UTF-8's accents and quotation marks.
GARBLED = re.compile("[À-ÿ]{5}|[^\0-\x7f]{8}|(?<![A-Z])[ÂÃ][^\0-\x7fÀ-ÿ]|â€|ï»¿")
FIX = "save the whole file as UTF-8, or name its encoding with encoding= (--encoding)"


class NotText(InputError):
    """The file is of another kind altogether."""


def decoded_blocks(
    raw: io.BufferedReader, path: str, encoding: str | None, announce: Callable[[str], None]
) -> Iterator[tuple[int, str]]:
    """(number of the first line, some whole lines). Every line ends in a plain newline."""
    decoder, guess, is_announced, number, unfinished = None, None, False, 1, ""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)

    def place(at: int) -> str:
        return f"{path}, line " + str(number + text.count("\n", 0, at))

    while data := _whole_characters(raw):
        # UTF-8 and Windows-1252 agree on ASCII, so the first bytes that are anything else decide.
        if not decoder and (encoding or not data.isascii() or b"\0" in data):
            found, is_marked = _detect(data)
            if is_marked or not encoding:
                encoding, guess = found, GUESSES.get(found)
            decoder = _decoder(encoding)
        is_last = not raw.peek(1)
        try:
            text = decoder.decode(data, is_last) if decoder else data.decode()
        except UnicodeError:
            raise InputError(f"{path}: this is not {encoding}, or is cut short; {FIX}") from None
        text = newlines.decode(text, is_last)

        if (at := text.find("\0")) >= 0:
            raise NotText(f"{place(at)}: a NUL byte suggests a binary file, or UTF-16 cut short")
        if not text.isascii() and (wrong := UNDECODED.search(text)):
            raise InputError(f"{place(wrong.start())}: this is not {encoding} text; {FIX}")
        if guess == "Windows-1252" and (wrong := GARBLED.search(text)):
            as_utf8 = text.encode("cp1252").decode(errors="surrogateescape")
            odd = UNDECODED.search(as_utf8)  # the byte to mend, if this is damaged UTF-8
            at = len(as_utf8[: odd.start()].encode()) if odd else wrong.start()
            raise InputError(f"{place(at)}: this is neither UTF-8 nor {guess} throughout; {FIX}")
        if guess and not is_announced:
            word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text) if encoding == "cp1252" else None
            at, result = (word.start(), f"gives {word[0]!r}") if word else (0, "is a guess")
            announce(f"{place(at)}: read as {guess}, which {result}; if that is wrong, {FIX}")
            is_announced = True
        if len(unfinished) + len(text.partition("\n")[0]) > limits.MAX_LINE:
            limit = f"the limit is {limits.MAX_LINE:,} characters"
            raise InputError(f"{place(0)}: the line is too long ({limit})")

        text = text.replace("\ufeff", "")  # joined files have byte-order marks inside too
        if is_last and not text.endswith("\n"):
            text = text.removesuffix("\x1a") + "\n"  # how DOS marked the end of a file
        if end := text.rfind("\n") + 1:
            yield number, unfinished + text[:end]
            number, unfinished = number + text.count("\n"), ""
        unfinished += text[end:]


def _detect(sample: bytes) -> tuple[str, bool]:
    """The encoding, and whether a byte-order mark declares it. If none fits, UTF-8 shows where."""
    from charset_normalizer import from_bytes  # here, because ASCII files do without it

    # Nearly any bytes pass for Chinese in UTF-16, so that is offered only where zeros abound.
    is_wide = sample[:512].count(0) > max(len(sample[:512]) / 4, 1)
    unmarked = ["utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"]
    allowed = ["utf_16", "utf_32", *unmarked]
    matches = from_bytes(
        sample, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False
    )
    # The library's measure of mess counts accents and digits against a text, so it is not used.
    # A wrong reading turns plain characters into rare ones, which are longer in UTF-8.
    best = min(matches, key=lambda match: len(str(match).encode()), default=None)
    return (best.encoding.replace("_", "-"), best.bom) if best else ("utf-8", False)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as hex
        return codecs.getincrementaldecoder(encoding)("surrogateescape")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None


def _whole_characters(raw: io.BufferedReader) -> bytes:
    """About BLOCK bytes, cut where no encoding is in the middle of a character."""
    data = bytearray(raw.read(BLOCK))
    while (ahead := raw.peek(2)) and len(data) < BLOCK + 4096:
        if len(data) % 4 == 0 and not MID_CHARACTER.match(ahead):
            break
        data += raw.read(1)
    return bytes(data)
