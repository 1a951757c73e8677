"""Each flag goes to the files that it applies to, and empty documents pass for nothing."""

import os
import threading
from pathlib import Path

import openpyxl
import pytest

import scratchtopics as st
from scratchtopics import plots

TABLE = "body\tkind\nmoon orbit\tspace\nbread cheese\tfood\n"
FILES = {
    "docs.csv": TABLE.replace("\t", ","),
    "table.txt": TABLE,
    "queries.txt": "bread cheese\nmoon orbit\n",
    "tabbed.txt": "bread\tcheese\nmoon orbit\n",
    "mail/food/1.txt": "bread cheese",
    "mail/space/1.txt": "moon orbit",
    "vocab": "moon\norbit\nbread\ncheese\n",
    "counts": "food 2:1 3:1\nspace 0:1 1:1\n",
    "counts.mtx": "%%MatrixMarket matrix coordinate integer general\n2 4 2\n1 3 1\n2 1 1\n",
    "gaps.csv": "text,label\nzebra,none\nmoon,space\nbread,food\n",
    "unknown.txt": "zebra\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    W = [[3, 3, -3, -3], [-3, -3, 3, 3]]
    model = st.ReplicatedSoftmax.from_params(
        W=W, a=[0, 0], b=[0] * 4, vocab=FILES["vocab"].split(), backend="numpy"
    )
    model.save("m.npz")


@pytest.mark.parametrize("table", ["docs.csv", "table.txt"])
@pytest.mark.parametrize("other", ["queries.txt", "tabbed.txt", "mail", "counts"])
def test_columns_apply_to_the_table(other, table, ask):
    for files in f"{other} --in {table}", f"{table} --in {other}":
        found = ask(f"similar m.npz {files} --text-column body --label-column kind -n 1")
        assert found["nearest"] == [[1], [0]]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("piped, other", [("queries.txt", "docs.csv"), ("table.txt", "mail")])
@pytest.mark.parametrize("files", ["pipe --in {}", "{} --in pipe"])
def test_either_may_be_a_pipe(piped, other, files, ask):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[FILES[piped]], daemon=True).start()
    found = ask(f"similar m.npz {files.format(other)} --text-column body -n 1")
    assert found["nearest"] == [[1], [0]]


def test_a_workbook_is_a_table(ask):
    book = openpyxl.Workbook()
    for row in TABLE.splitlines():
        book.active.append(row.split("\t"))
    book.save("docs.xlsx")
    found = ask("similar m.npz queries.txt --in docs.xlsx --text-column body -n 1")
    assert found["nearest"] == [[1], [0]]


def test_other_commands(ask):
    columns = "--text-column body --label-column kind"
    trained = ask(f"train unigram docs.csv --test queries.txt {columns} -o u.npz")
    assert trained["perplexity"] == pytest.approx(4)
    found = ask(f"evaluate m.npz mail --retrieval docs.csv --classification counts {columns}")
    assert found["accuracy"] == found["retrieval"]["mean_average_precision"] == 1
    found = ask(f"reproduce perplexity --train docs.csv --test mail {columns} --only unigram")
    assert found and all(found.values())


def test_the_first_id_applies_where_it_is_in_doubt(ask):
    assert ask("similar m.npz counts --in counts.mtx --first-id 0 -n 1")["nearest"] == [[0], [1]]


def test_word_flags_apply_to_the_text(ask):
    Path("vocab").write_text("C++\nMoon\nbread\ncheese\n")
    Path("test.txt").write_text("C++\nMoon\n")
    line = "train unigram counts --vocab vocab --test test.txt -o u.npz"
    assert ask(f"{line} --tokeniser spaces --no-lowercase")["n_documents"] == 2


@pytest.mark.parametrize(
    "line, cause",
    [
        ("similar m.npz queries.txt --in mail --text-column body", "--text-column does not apply"),
        ("similar m.npz queries.txt --in docs.csv --text-column nope", "no column is called"),
        ("similar m.npz queries.txt --in absent --text-column body", "absent: no such file"),
        ("similar m.npz absent --in docs.csv --text-column body", "absent: no such file"),
        ("similar m.npz counts.mtx --in queries.txt --first-id 0", "can't be 0"),
        ("train unigram counts --test counts.mtx --tokeniser spaces -o u", "does not apply"),
        ("train unigram counts --test queries.txt --min-df 2 -o u", "--min-df does not apply"),
        ("similar m.npz unknown.txt --in queries.txt", "no document has a word"),
        ("embed m.npz unknown.txt --plot out.png", "no document has a word"),
    ],
)
def test_refusals(line, cause, run):
    out, err = run(line, 2)
    assert cause in err and not out


def test_an_empty_document_has_no_neighbours_and_is_none(run, ask):
    line = "similar m.npz gaps.csv --in gaps.csv"
    found = ask(line)
    assert found["nearest"] == [[], [1, 2], [2, 1]]
    assert list(map(len, found["cosines"])) == [0, 2, 2]
    out, err = run(line)
    assert out.startswith("  0  no neighbours: this query has no known words\n  1  1 (1.000)")
    assert err.count("warning") == 1


def test_the_map_leaves_out_empty_documents(run, monkeypatch):
    drawn = []
    monkeypatch.setattr(plots, "document_map", lambda *given, ax: drawn.extend(given))
    out, err = run("embed m.npz gaps.csv --plot out.svg")
    assert len(out.splitlines()) == 4 and "leaves out" in err
    assert drawn[0].argmax(axis=1).tolist() == [0, 1] and list(drawn[1]) == ["space", "food"]


def test_a_question_without_words(run, ask):
    rows = "why moon\tmoon\t1\nwhy moon\tbread\t0\n"
    Path("p.tsv").write_text(rows)
    run("train nasm p.tsv --state-size 2 --epochs 1 --backend numpy -o qa.npz")
    line = "rank qa.npz --candidates queries.txt --question"
    assert "the question is empty" in run(f"{line} ' '", 2).err
    assert "no known words" in run(f"{line} 'zebra?'").err and not run(f"{line} moon").err
    Path("p.tsv").write_text("\u2060\tmoon\t1\n" + rows, encoding="utf-8")
    assert [len(entry["answers"]) for entry in ask("rank qa.npz p.tsv")["questions"]] == [0, 2]
    assert "  no ranking: the question is empty\n" in run("rank qa.npz p.tsv").out
