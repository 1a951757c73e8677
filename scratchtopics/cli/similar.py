"""List the words that a saved model places nearest to a word, by cosine.

With --in, list the documents of a collection that are nearest to each document of a file.
"""

import argparse
from difflib import get_close_matches
from typing import Any

from ..data import Vocabulary
from ..errors import InputError
from . import console, files, flags

NO_NEIGHBOURS = "no neighbours: this query has no known words"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files.add_model(parser)
    parser.add_argument("query", metavar="WORD|FILE", help="a word, or with --in, documents")
    parser.add_argument(
        "--in", dest="collection", metavar="COLLECTION", help="the documents to search"
    )
    flags.add_word_count(parser, "words or documents")
    files.add_reading_flags(parser)
    console.add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    model = files.read_model(args)
    (_words if args.collection is None else _documents)(args, model)
    if len(model.components) == 1:
        console.warn("a model with one topic cannot tell near from far")


def _documents(args: argparse.Namespace, model: Any) -> None:
    queries, collection = (
        files.require_words(files.read_documents(args, path, model.vocab), path)
        for path in (args.query, args.collection)
    )
    rows, cosines = model.similar_documents(queries, collection, args.n_words)
    record: dict[str, list[Any]] = {
        name: [row if length else [] for row, length in zip(found.tolist(), queries.lengths)]
        for name, found in [("nearest", rows), ("cosines", cosines)]
    }
    listed = (
        "  ".join(f"{row} ({cosine:.3f})" for row, cosine in zip(*found)) or NO_NEIGHBOURS
        for found in zip(record["nearest"], record["cosines"])
    )
    console.show(args, record, (f"{query:3}  {line}" for query, line in enumerate(listed)))


def _words(args: argparse.Namespace, model: Any) -> None:
    word = _look_up(args.query, model.vocab)
    nearest = model.nearest_words(word, args.n_words)
    console.show(args, {"word": word, "nearest": nearest}, nearest)


def _look_up(typed: str, vocab: Vocabulary) -> str:
    """The vocabulary's spelling of a word, which may differ in case or in how accents are made."""
    typed = console.as_typed(typed)
    normal = vocab.tokeniser.normalise(typed)
    for word in typed, normal:
        if word in vocab:
            return word
    if not vocab.named:
        raise InputError(f"this model knows its words only by their ids; {typed!r} needs --vocab")
    close = get_close_matches(normal, vocab)
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    raise InputError(f"{typed!r} is not in the model's vocabulary{hint}")
