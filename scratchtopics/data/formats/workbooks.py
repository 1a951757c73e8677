"""Excel workbooks: choose a sheet, and give its cells as a CSV file would."""

import io
import os
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any, NamedTuple

from ...errors import InputError
from .. import limits
from .columns import Columns
from .files import FilePath, open_bytes
from .tables import Grid, Row, cell_text, find_header

OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"


class _Sheet(NamedTuple):
    name: str
    rows: list[Row]  # none blank, and none with blank cells at its end
    merged: list[tuple[int, int, int]]  # column, top row and bottom row, from 1
    uncomputed: list[str]  # cells with a formula but no value


def read_workbook(
    path: FilePath, columns: Columns, announce: Callable[[str], None] = warnings.warn
) -> Grid:
    """The first visible sheet that names the main column; failing that, the first with cells."""
    sheets = [sheet for sheet in _load(path) if sheet.rows]
    if not sheets:
        raise InputError(f"{path}: the workbook is empty; expected a table on a visible sheet")
    sheet = next((sheet for sheet in sheets if _has_main_column(sheet, columns)), sheets[0])
    name = f"{path}, sheet {sheet.name!r}"
    if others := [other.name for other in sheets if other is not sheet]:
        announce(
            f"{name}: only this sheet is read, not {others[:5]}; to read another, move it to the "
            "front or save it on its own"
        )
    if sheet.uncomputed:
        announce(
            f"{name}, cell {sheet.uncomputed[0]}: {len(sheet.uncomputed):,} formula(s) have no "
            "saved value, and are read as blank; open the workbook in a spreadsheet and save it"
        )
    width = max(len(fields) for _, fields in sheet.rows)
    if 8 * width * len(sheet.rows) > limits.max_unpacked(os.path.getsize(path)):
        raise InputError(f"{name}: this is too large, with {width:,} columns; delete stray cells")
    rows = [(number, fields + [""] * (width - len(fields))) for number, fields in sheet.rows]
    if filled := _fill_merged(rows, sheet.merged):
        announce(f"{name}, row {min(filled)}: merged cells were filled down {len(filled):,} row(s)")
    return Grid(name, rows)


def _has_main_column(sheet: _Sheet, columns: Columns) -> bool:
    header = find_header(sheet.rows, columns)
    return header is not None and columns.has_main(header[1])


def _fill_merged(rows: list[Row], merged: list[tuple[int, int, int]]) -> set[int]:
    """Copy a merged cell down, but not across, where it is a title. Give the rows changed."""
    numbers, filled = [number for number, _ in rows], set()
    for column, top, bottom in merged:
        spanned = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if spanned and spanned[0][0] == top and any(value := spanned[0][1][column - 1 : column]):
            for number, fields in spanned[1:]:
                fields[column - 1] = value[0]
                filled.add(number)
    return filled


def _load(path: FilePath) -> list[_Sheet]:
    import zipfile  # here, because these are slow to import

    import openpyxl

    with open_bytes(path) as file:
        data = file.read()
    if data.startswith(OLD_OR_LOCKED):
        raise InputError(
            f"{path}: this is an old .xls workbook, or has a password; save it as a plain .xlsx"
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > (limit := limits.max_unpacked(os.path.getsize(path))):
            raise InputError(f"{path}: this unpacks to over {limit:,} bytes, its limit")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it can't keep
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_read(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl raise a dozen kinds
        raise InputError(
            f"{path}: cut short, damaged or not an Excel workbook ({error}); save it again as "
            ".xlsx, or if it is text, give its format"
        ) from None


def _read(sheet: Any) -> _Sheet:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs declare the wrong size
    rows = []
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        fields = [cell_text(unescape(cell) if isinstance(cell, str) else cell) for cell in cells]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            rows.append((number, fields))
    return _Sheet(sheet.title, rows, *_merged_and_uncomputed(sheet))


def _merged_and_uncomputed(sheet: Any) -> tuple[list[tuple[int, int, int]], list[str]]:
    """From the sheet's XML: openpyxl tells neither unless it keeps an object for every cell."""
    from xml.etree.ElementTree import iterparse

    from openpyxl.utils import range_boundaries

    merged, uncomputed = [], []
    with sheet._get_source() as xml:
        for _, element in iterparse(xml):
            space, _, tag = element.tag.rpartition("}")
            if tag == "mergeCell":
                column, top, _, bottom = range_boundaries(element.get("ref"))
                if column and top and bottom:
                    merged.append((column, top, bottom))
            elif tag == "c" and element.find(space + "}f") is not None:
                if element.get("t") != "str" and not element.findtext(space + "}v"):
                    uncomputed.append(element.get("r", "?"))
            elif tag == "row":
                element.clear()
    return merged, uncomputed
