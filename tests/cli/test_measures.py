"""The commands that compare documents, and the models that have no perplexity."""

import json
from pathlib import Path

import pytest

import scratchtopics as st

ALL = "--coherence --retrieval train.feat --classification train.feat"


@pytest.fixture
def run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("vocab").write_text("moon\norbit\ngoal\nteam")
    Path("train.feat").write_text("a 1:3 2:2\nb 3:1 4:4\n" * 10)
    Path("test.feat").write_text("b 3:2 4:2\na 1:2 2:2\n")
    Path("plain.txt").write_text("moon orbit\nunheard\n")
    return run


def train(run, name):
    run(f"train {name} train.feat --vocab vocab --n-components 2 --epochs 30 -o m.npz")
    return st.load("m.npz")


@pytest.mark.parametrize("name", ["lda", "poisson", "constrained-poisson"])
def test_evaluate_gives_what_the_library_does(run, name):
    model = train(run, name)
    known, test = (st.read_corpus(path, model.vocab) for path in ("train.feat", "test.feat"))
    record = json.loads(run(f"evaluate m.npz test.feat {ALL} --json").out)
    assert record["topic_coherence"] == model.coherence(test).tolist()
    assert record["retrieval"]["precision"] == list(model.retrieval(test, known).precision)
    assert record["accuracy"] == model.classification_accuracy(known, test)
    assert ("perplexity" in record) == (name == "lda")
    assert str(model.retrieval(test, known)) in run(f"evaluate m.npz test.feat {ALL}").out


def test_similar_documents(run):
    train(run, "lda")
    record = json.loads(run("similar m.npz test.feat --in train.feat -n 3 --json").out)
    assert [[row % 2 for row in rows] for rows in record["nearest"]] == [[1] * 3, [0] * 3]
    out = run("similar m.npz plain.txt --in test.feat -n 1").out
    assert out.split()[:3] == ["0", "1", "(1.000)"]


def test_mistakes_are_named_before_any_work(run):
    out, err = run("train poisson train.feat --test test.feat -o m.npz", 2)
    assert "not comparable" in err and "epoch" not in err and not Path("m.npz").exists()
    train(run, "constrained-poisson")
    for flags, cause in {
        "test.feat": "undefined",
        "test.feat --coherence --n-runs 2": "undefined",
        "plain.txt --retrieval train.feat": "plain.txt: --retrieval and --classification need",
        "test.feat --classification plain.txt": "plain.txt: --retrieval and --classification need",
    }.items():
        assert cause in run(f"evaluate m.npz {flags}", 2).err
