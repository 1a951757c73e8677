"""The tables of the results page are what `reproduce` prints for the journals beside it."""

import pytest
from pages import ROOT, markdown

from scratchtopics.cli import main
from scratchtopics.reproduce import Journal, attention, features, latent_words, perplexity, wikiqa

REFERENCE = ROOT / "tutorials" / "reference"
TABLES = {"perplexity": perplexity, "features": features, "wikiqa": wikiqa}
TABLES |= {"attention": attention, "latent-words": latent_words}


def lines_of_the_page():
    return set(markdown(REFERENCE / "results.md").splitlines())


@pytest.mark.parametrize("name", TABLES)
def test_the_page_shows_the_journal(name):
    results = {}
    for (row, _, _), figures in Journal(REFERENCE / "runs" / f"{name}.jsonl").runs.items():
        results.setdefault(row, []).append(figures)
    report = TABLES[name].report(results, "wikiqa" if name == "wikiqa" else "20news")
    assert results and set(report.splitlines()) <= lines_of_the_page()


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_the_journal_is_of_todays_defaults(name, benchmark_data, monkeypatch, capsys):
    monkeypatch.setattr(
        "scratchtopics.reproduce.running._one_run",
        lambda row, seed: pytest.fail(f"{row.name}, seed {seed}, needs to be run again"),
    )
    command = ["reproduce", name, "--journal", str(REFERENCE / "runs" / f"{name}.jsonl")]
    if name in ("wikiqa", "attention"):
        command += ["--vectors", str(benchmark_data / "vectors" / "glove.6B.50d.subset.txt.gz")]
    assert main(command) == 0
    assert set(capsys.readouterr().out.splitlines()) <= lines_of_the_page()
