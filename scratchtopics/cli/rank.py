"""Sort candidate answers with a saved model, best first.

Give a FILE of question and answer pairs, or one --question and a file of --candidates.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Array
from ..data import Pairs, sentence_words
from ..data.formats.files import read_lines
from ..errors import InputError
from ..models import LSTMBaseline
from . import console, files, flags, pictures, ranking

NOT_RANKED = "no ranking: the question is empty"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files.add_model(parser)
    parser.add_argument("file", metavar="FILE", nargs="?", help="pairs, with or without labels")
    parser.add_argument("--question", metavar="TEXT", help="one question, instead of FILE")
    parser.add_argument("--candidates", metavar="FILE", help="its candidate answers, one a line")
    ranking.add_reading_flags(parser)
    pictures.add_flag(parser, "attention on the first question's best answer")
    console.add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    given = [value is not None for value in (args.file, args.question, args.candidates)]
    if given not in ([True, False, False], [False, True, True]):
        raise InputError("give either a FILE of pairs, or both --question and --candidates")
    pictures.check(args)
    model = files.read_ranker(args)
    if args.plot and isinstance(model, LSTMBaseline):
        raise InputError(f"--plot draws attention, and {model.name} has none")
    pairs = _one_question(args) if args.file is None else ranking.read(args, args.file)
    questions = _by_question(pairs, model.score_pairs(pairs))
    asked = [entry for entry in questions if entry["answers"]]
    if not asked:
        raise InputError(f"{args.file or '--question'}: {NOT_RANKED}")
    _warn_of_unknown([entry["question"] for entry in questions], model.vocab)
    console.show(args, {"questions": questions}, _lines(questions))
    if args.plot:
        first = asked[0]
        pictures.attention(args.plot, model, first["question"], first["answers"][0]["answer"])


def _one_question(args: argparse.Namespace) -> Pairs:
    table_flags = ["format", "label_column", *ranking.COLUMNS]
    flags.refuse(args, table_flags, "--candidates, which is plain lines")
    candidates = [line for _, line in read_lines(args.candidates, args.encoding)]
    if not candidates:
        raise InputError(f"{args.candidates}: the file is empty; expected an answer a line")
    n = len(candidates)
    return Pairs([console.as_typed(args.question)] * n, candidates, groups=[0] * n)


def _by_question(pairs: Pairs, scores: Array) -> list[dict[str, Any]]:
    """Questions in the order of the file, each with its answers from best to worst.

    An empty question has none: its scores say nothing of which answer fits.
    """
    groups = pairs.groups.tolist()
    found: dict[int, dict[str, Any]] = {}
    for group, question in zip(groups, pairs.questions):
        found.setdefault(group, {"question": question, "answers": []})
    for row in np.argsort(-scores, kind="stable").tolist():
        label = None if pairs.labels is None else int(pairs.labels[row])
        found[groups[row]]["answers"].append(
            {"answer": pairs.answers[row], "score": float(scores[row]), "row": row, "label": label}
        )
    return [
        entry if sentence_words(entry["question"]) else entry | {"answers": []}
        for entry in found.values()
    ]


def _warn_of_unknown(questions: list[str], vocab: list[str]) -> None:
    """Such a question can still share words with an answer, but the network cannot read it."""
    words = {word for word in vocab if any(map(str.isalnum, word))}
    if n_unknown := sum(words.isdisjoint(sentence_words(question)) for question in questions):
        console.warn(
            f"{n_unknown:,} of {len(questions):,} questions have no known words, "
            "so the scores of their answers mean little"
        )


def _lines(questions: list[dict[str, Any]]) -> Iterator[str]:
    for entry in questions:
        yield " ".join(entry["question"].split())  # a CSV field may hold line breaks
        if not entry["answers"]:
            yield f"  {NOT_RANKED}"
        for answer in entry["answers"]:
            label = {None: "", 0: "wrong  ", 1: "right  "}[answer["label"]]
            yield f"  {answer['score']:.4f}  {label}{' '.join(answer['answer'].split())}"
