"""Which format a file is in: by its name, or failing that by its first lines."""

import re
import warnings

from .columns import Columns
from .coordinates import BANNER
from .files import FilePath, TextFile, plain_name
from .id_counts import split_lines
from .json_files import looks_like_json
from .tables import DECLARED_SEPARATOR, NO_SEPARATOR, Layout, head_layout

TABLES = ("tsv", "csv", "jsonl", "xlsx")
COUNTS = ("svmlight", "ldac", "uci", "mm", "npz")
SUFFIXES = {
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".feat", ".svmlight", ".svm", ".libsvm"], "svmlight"),
    **dict.fromkeys([".ldac", ".lda-c", ".blei"], "ldac"),
    ".uci": "uci",
    **dict.fromkeys([".mm", ".mtx"], "mm"),
    ".npz": "npz",
}


def format_by_name(path: FilePath) -> str | None:
    name = plain_name(path)
    return SUFFIXES.get(name.suffix, "uci" if name.name.startswith("docword.") else None)


def format_by_content(file: TextFile, columns: Columns) -> str:
    if file.head[0].lower().startswith(BANNER):
        return "mm"
    if table := table_by_content(file, columns):
        return table
    # Majorities, so that a count file with a bad line gets an error instead of passing for prose.
    rows = split_lines(file.head)
    fields = [field for row in rows for i, field in enumerate(row) if i > 0 or ":" in field]
    if sum(bool(re.match(r"[0-9]+:\S", field)) for field in fields) > len(fields) / 2:
        return _ldac_or_svmlight(file, rows)
    is_entry = [len(row) == 3 and row[0].isdecimal() and row[1].isdecimal() for row in rows]
    sizes = [row for row in rows[:3] if len(row) == 1 and row[0].isdecimal()]
    if any(is_entry) and sum(is_entry) + len(sizes) > 0.9 * len(rows):
        return "uci"
    if columns.chosen and head_layout(file, "tsv", columns) != Layout(NO_SEPARATOR, None):
        return "tsv"
    n_tabs = {line.count("\t") for line in file.head}
    if len(file.head) > 1 and len(n_tabs) == 1 and n_tabs != {0}:
        warnings.warn(
            f"{file.path} looks like a table, but has no column called `text`, so each whole line "
            "is read as a document; choose a column, or give the format",
            stacklevel=3,
        )
    return "text"


def table_by_content(file: TextFile, columns: Columns) -> str | None:
    """The format, if the file starts with a JSON object or with a header that has known names."""
    if looks_like_json(file.head):
        return "jsonl"
    if file.head and DECLARED_SEPARATOR.fullmatch(file.head[0]):
        return "csv"
    separator, number, names = head_layout(file, "tsv", columns)
    if number is None or len(names) < 2:
        return None
    # Prose can have "text" between two commas, but not on a line of nothing but short names.
    is_sure = separator == "\t" or (number == 1 and " " not in file.head[0])
    if is_sure or (columns.n_known(names) > 1 and all(len(name.split()) < 3 for name in names)):
        return "tsv" if separator == "\t" else "csv"
    return None


def _ldac_or_svmlight(file: TextFile, rows: list[list[str]]) -> str:
    """They differ only in what a line starts with: its number of pairs, or its label."""
    sizes = [row[0] for row in rows if row[0] == str(len(row) - 1)]
    if len(sizes) < 0.9 * len(rows):
        return "svmlight"
    if len(set(sizes)) < 5:  # labels could do that by chance
        warnings.warn(
            f"{file.path} is read as LDA-C, because its lines start with their numbers of pairs; "
            "if those are labels, give the format svmlight",
            stacklevel=4,
        )
    return "ldac"
