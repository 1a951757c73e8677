"""Excel workbooks are read as CSV files are."""

import datetime
import zipfile

import openpyxl
import pytest

from scratchtopics import InputError, read_corpus, read_pairs
from scratchtopics.data import limits
from scratchtopics.data.formats.pair_files import holds_pairs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

POSTS = [["text", "label"], ["ant bee", 1], ["cow", 2.0]]
PAIRS = [["question", "answer", "label"], ["q", 1969, True], ["q", "b", False]]


@pytest.fixture
def save(tmp_path):
    def save(merge=(), **sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def contents(corpus):
    return corpus.vocab, corpus.lengths.tolist(), corpus.labels.tolist()


def test_a_title_blank_rows_and_totals_are_left_out(save):
    rows = [["Survey"], [], *POSTS[:2], [], POSTS[0], POSTS[2], ["Total", 3]]
    with pytest.warns(UserWarning) as caught:
        corpus = read_corpus(save(data=rows, merge=["A1:B1"]))
    assert contents(corpus) == (["ant", "bee", "cow"], [2, 1], [1, 2])
    header, totals = (str(warning.message) for warning in caught)
    assert "row 3: this is taken for the header" in header and "row 8" in totals


def test_numbers_dates_and_escapes_are_read_as_they_are_shown(save):
    path = save(data=[["ant_x000D_\nbee", datetime.date(2024, 2, 1)]])
    corpus = read_corpus(
        path.rename(path.with_suffix("")), None, "xlsx", text_column=1, label_column=2
    )
    assert contents(corpus) == (["ant", "bee"], [2], ["2024-02-01"])
    pairs = read_pairs(save(data=PAIRS))
    assert (pairs.answers, pairs.labels.tolist()) == (["1969", "b"], [1, 0])


def test_merged_cells_are_filled_down(save):
    rows = [PAIRS[0], ["q", "a", 1], [None, "b", 0], [None, "c"], ["r", "d", 1]]
    with pytest.warns(UserWarning, match="row 3: merged cells were filled down 2 row"):
        pairs = read_pairs(save(data=rows, merge=["A2:A4", "C3:C4"]))
    assert (pairs.questions, pairs.labels.tolist()) == (list("qqqr"), [1, 0, 0, 1])


def test_of_several_sheets_the_one_read_is_named(save):
    path = save(hidden=POSTS[:2], notes=[["Read me"]], posts=POSTS, more=POSTS[:2])
    with pytest.warns(UserWarning, match=r"sheet 'posts': only this .*\['notes', 'more'\]"):
        assert len(read_corpus(path)) == 2
    assert not holds_pairs(path, None, None) and holds_pairs(save(data=PAIRS), None, None)


def test_a_formula_is_read_by_its_saved_value(save, tmp_path):
    path = save(data=[POSTS[0], ["ant", "=1+1"]])
    with pytest.warns(UserWarning, match="cell B2: 1 formula"):
        assert read_corpus(path).labels is None
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            xml = old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            new.writestr(name, xml.replace(b"<v></v>", b"<v>2</v>"))
    assert read_corpus(tmp_path / "b.xlsx").labels.tolist() == [2]


def test_errors_name_the_file_and_the_row(save, monkeypatch):
    with pytest.raises(InputError, match=r"a\.xlsx, sheet 'data', row 5: the label is '2'"):
        read_pairs(save(data=[*PAIRS, [], ["q", "c", 2]]))
    with pytest.raises(InputError, match=r"a\.xlsx: the workbook is empty"):
        read_corpus(save())
    monkeypatch.setattr(limits, "max_unpacked", lambda _: 1000)
    with pytest.raises(InputError, match=r"a\.xlsx: this unpacks to over"):
        read_corpus(save(data=POSTS))
