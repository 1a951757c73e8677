"""What the commands share when the data is question and answer pairs."""

import argparse
import re
from dataclasses import asdict
from typing import Any

import numpy as np

from ..base.ranker import Ranker
from ..data import Pairs, read_pairs
from ..data.formats.pair_files import FORMATS, USUAL_NAMES
from ..errors import InputError
from ..evaluation import ranking_metrics
from ..models.nasm import NASM
from . import flags
from .console import as_typed

COLUMNS = ["question_column", "answer_column", "group_column"]  # documents have labels too


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", type=str.lower, choices=FORMATS, help="instead of going by name and content"
    )
    add_shared_flags(parser)
    add_column_flags(parser)


def add_shared_flags(parser: argparse.ArgumentParser) -> None:
    """Those that serve files of documents too."""
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1251 [UTF-8, or a guess]")
    parser.add_argument("--label-column", metavar="NAME", help="in a table [label]")


def add_column_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("names of the columns in a file of pairs [usual names]")
    for option in COLUMNS:
        usual = USUAL_NAMES[option.removesuffix("_column")]
        group.add_argument(flags.flag_of(option), metavar="NAME", help=f"[{', '.join(usual)}]")


def with_flags(error: InputError) -> InputError:
    """The same error, naming the flag and not the Python argument."""
    option = r"(?<=with )\w+_column$|(?<=: )\w+(?= does not apply)|\b(min|max)_df(?==)"
    return InputError(re.sub(option, lambda match: flags.flag_of(match[0]), str(error)))


def read(args: argparse.Namespace, path: str) -> Pairs:
    flags.refuse(args, ["text_column"], "a file of pairs")
    given = flags.given(args, [*COLUMNS, "label_column", "encoding"])
    options = {name: value and as_typed(value) for name, value in given.items()}
    try:
        return read_pairs(path, args.format, **options)
    except InputError as error:
        raise with_flags(error) from None


def read_labelled(args: argparse.Namespace, path: str) -> Pairs:
    pairs = read(args, path)
    if pairs.labels is None:
        raise InputError(f"{path}: there are no labels; add a third column, or use --label-column")
    return pairs


def read_scorable(args: argparse.Namespace, path: str) -> Pairs:
    pairs = read_labelled(args, path)
    if not n_scorable(pairs):
        raise InputError(f"{path}: no question has both a right and a wrong answer")
    return pairs


def n_scorable(pairs: Pairs) -> int:
    right = np.asarray(pairs.labels == 1)
    return len(np.intersect1d(pairs.groups[right], pairs.groups[~right]))


def measure(model: Ranker, pairs: Pairs) -> tuple[dict[str, Any], list[str]]:
    """The model's MAP and MRR beside the baselines': a record for a program, lines for a person."""
    own = model.evaluate(pairs)
    overlap = ranking_metrics(pairs.labels, model.overlap_scores(pairs), pairs.groups)
    record = asdict(own) | {"overlap_map": overlap.map, "overlap_mrr": overlap.mrr}
    rows = {
        model.name + (" + Cnt" if model.options["add_counts"] else ""): (own.map, own.mrr),
        "word overlap": (overlap.map, overlap.mrr),
        "chance": (own.chance_map, own.chance_mrr),
    }
    width = max(map(len, rows))
    lines = [
        f"{'':{width}}  {'MAP':>6}  {'MRR':>6}",
        *(f"{name:{width}}  {map_:.4f}  {mrr:.4f}" for name, (map_, mrr) in rows.items()),
        f"questions: {own.n_questions:,} scored, "
        f"{own.n_skipped:,} left out for having no right answer or no wrong one",
    ]
    if isinstance(model, NASM):
        record["kl"] = float(model.kl_divergence(pairs).mean())
        lines.append(f"mean KL of the posterior from the prior: {record['kl']:.2g} nats")
    return record, lines
