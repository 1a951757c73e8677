"""`read_corpus`: work out a file's format and hand it to the reader for that format."""

import os
from collections.abc import Iterable
from typing import Any

from ...errors import InputError
from ..corpus import Corpus
from ..frames import is_frame
from ..vocabulary import Vocabulary, as_vocabulary
from .columns import Columns
from .coordinates import read_matrix_market, read_uci
from .detection import COUNTS, SUFFIXES, TABLES, format_by_content, format_by_name
from .files import FilePath, TextFile
from .folders import read_folder
from .id_counts import read_ldac, read_svmlight
from .npz import read_npz
from .text_tables import USUAL_NAMES, read_text_table
from .workbooks import read_workbook

FORMATS = ("text", *TABLES, *COUNTS)


def read_corpus(
    path: FilePath | Any,
    vocab: FilePath | Iterable[str] | None = None,
    format: str | None = None,
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    encoding: str | None = None,
    first_id: int | None = None,
    **text_options: Any,
) -> Corpus:
    """Read documents from a file of texts or of counts, or a folder or a data frame of texts.

    vocab         a vocabulary file or a list of words. For a test file, pass the training
                  corpus's or the model's `.vocab`, which also says how that was read
    format        one of `FORMATS`; by default the file's name and content decide
    *_column      in a table: a column's name, or its number from 1 if there is no header
    encoding      such as "cp1251", for a file that is not UTF-8, UTF-16 or Windows-1252
    first_id      the id of the first word in SVMlight or LDA-C, 0 or 1, where that is in doubt
    text_options  for choosing a vocabulary from text: see `Corpus.from_texts`
    """
    if format is not None and (format := format.lower()) not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if first_id not in (None, 0, 1):
        raise InputError(f"first_id must be 0 or 1, not {first_id!r}")
    words = None if vocab is None else as_vocabulary(vocab)
    columns = Columns(USUAL_NAMES, {"text": text_column, "label": label_column})
    options = {f"{role}_column": name for role, name in columns.chosen.items()}

    if is_frame(path):
        frame: Any = path
        return Corpus.from_texts(
            frame, None, words, text_column=text_column, label_column=label_column, **text_options
        )
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"expected a path or a data frame, not a {type(path).__name__}; "
            "for a list or a column of texts, use Corpus.from_texts(texts)"
        )
    if os.path.isdir(path):
        if format not in (None, "text"):
            raise InputError(f"{path}: this is a folder; give the path of a {format} file")
        _refuse(path, options, "a folder")
        return _counted(path, *read_folder(path, encoding, SUFFIXES), words, text_options)
    if (format := format or format_by_name(path)) == "npz":
        _refuse(path, options | text_options, "a count file")
        return Corpus(*read_npz(path, words))
    if format == "xlsx":
        sheet = read_workbook(path, columns)
        return _counted(path, *read_text_table(sheet, format, columns), words, text_options)

    file = TextFile(path, encoding)
    if not file.head:
        raise InputError(f"{path}: the file is empty; expected a document a line")
    if (format := format or format_by_content(file, columns)) in TABLES:
        return _counted(path, *read_text_table(file, format, columns), words, text_options)
    if format == "text":
        _refuse(path, options, "plain text")
        return _counted(path, (line for _, line in file.lines()), None, words, text_options)

    _refuse(path, options | text_options, "a count file")
    if format == "svmlight":
        return Corpus(*read_svmlight(file, words, first_id))
    if format == "ldac":
        return Corpus(*read_ldac(file, words, first_id))
    if first_id == 0:
        raise InputError(f"{path}: the first id can't be 0; in this format, ids start at 1")
    return Corpus(*(read_uci if format == "uci" else read_matrix_market)(file, words))


def _refuse(path: FilePath, options: dict[str, Any], kind: str) -> None:
    if options:
        raise InputError(f"{path}: {next(iter(options))} does not apply to {kind}")


def _counted(
    path: FilePath,
    texts: Iterable[str],
    labels: list[str] | None,
    vocab: Vocabulary | None,
    options: dict[str, Any],
) -> Corpus:
    try:
        return Corpus.from_texts(texts, labels, vocab, **options)
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from None
