"""Train a model on a file, and save it. `train MODEL --help` lists its options."""

import argparse
import os
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ..base.options import NOT_NEGATIVE, OPTIONS
from ..base.ranker import Ranker
from ..data import Corpus
from ..errors import InputError
from ..models import MODELS, Checkpoint, Unigram
from . import console, files, flags, pictures, ranking


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(title="models", dest="model", metavar="MODEL", required=True)
    for name, model in MODELS.items():
        command = models.add_parser(name, help=model.__name__)
        (_add_pairs if issubclass(model, Ranker) else files.add_documents)(command)
        command.add_argument("-o", "--output", required=True, metavar="OUT", help="the model file")
        command.add_argument("--test", metavar="FILE", help="data to evaluate on afterwards")
        command.add_argument(
            "--resume", action="store_true", help="carry on from OUT.checkpoint, if it is there"
        )
        meaning = f"seconds between checkpoints [{Checkpoint.every:g}]"
        flags.add_option(command, "checkpoint_every", NOT_NEGATIVE, meaning)
        pictures.add_flag(command, "the learning curve")
        console.add_json_flag(command)
        add_options(command, name)


def _add_pairs(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", help="question TAB answer TAB label, or a table")
    command.add_argument(
        "--dev", metavar="FILE", help="pairs to choose the best epoch on [a share of FILE]"
    )
    ranking.add_reading_flags(command)


def add_options(command: argparse.ArgumentParser, name: str, but: str = "") -> None:
    """The flags of other models are parsed too, but hidden, so that `run` can name the mistake."""
    group = command.add_argument_group(f"options of {name} [defaults]")
    defaults = MODELS[name]().options
    for option, (values, meaning) in OPTIONS.items():
        if option == but:
            continue
        text = argparse.SUPPRESS
        if option in defaults:
            default = defaults[option]
            shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
            text = f"{meaning} [{shown}]"
        flags.add_option(group, option, values, text)


def run(args: argparse.Namespace) -> None:
    model = new_model(args, "train")
    pictures.check(args)
    if args.plot and isinstance(model, Unigram):
        raise InputError("--plot draws the learning curve, and unigram has none")
    (_ranker if isinstance(model, Ranker) else _topic_model)(args, model)
    if args.plot:
        with pictures.drawing(args.plot) as (plots, figure):
            plots.learning_curve(model.history, ax=figure.subplots())


def check_test(args: argparse.Namespace, model: Any) -> None:
    if args.test is not None and model.why_no_likelihood:
        raise InputError(f"{model.why_no_likelihood}. Leave out --test")


def read_documents(args: argparse.Namespace) -> tuple[Corpus, Corpus | None]:
    """FILE, and --test with FILE's words."""
    train = files.require_words(files.read_documents(args, args.file, args.vocab), args.file)
    test = None
    if args.test is not None:
        test = files.require_words(files.read_documents(args, args.test, train.vocab), args.test)
    return train, test


def warn_if_seen(test: str, *seen: str | None) -> None:
    if any(path is not None and os.path.samefile(test, path) for path in seen):
        console.warn(f"{test} is also used in training, so its figures will be too good")


def _topic_model(args: argparse.Namespace, model: Any) -> None:
    check_test(args, model)
    files.check_output(args.output, args.file, args.test, args.vocab)
    train, test = read_documents(args)
    record = _fit_and_save(args, model, _size(train), train)
    if test is None:
        console.show(args, record, [])
    else:
        result = model.evaluate(test)
        console.show(args, record | asdict(result), [result])


def _ranker(args: argparse.Namespace, model: Any) -> None:
    files.check_output(args.output, args.file, args.dev, args.test, model.vectors)
    train = ranking.read_labelled(args, args.file)
    dev, test = (
        None if path is None else ranking.read_scorable(args, path)
        for path in (args.dev, args.test)
    )
    if test is not None:
        warn_if_seen(args.test, args.file, args.dev)

    record = _fit_and_save(args, model, f"{len(train):,} pairs", train, validation=dev)
    result, lines = ({}, []) if test is None else ranking.measure(model, test)
    console.show(args, record | result, lines)


def _fit_and_save(
    args: argparse.Namespace, model: Any, size: str, train: Any, **how: Any
) -> dict[str, Any]:
    if model.verbose:
        console.note(f"training {args.model} on {size}")
    every = getattr(args, "checkpoint_every", Checkpoint.every)
    checkpoint = Checkpoint(f"{args.output}.checkpoint", args.resume, every)
    if not args.resume and checkpoint.is_unfinished():
        raise InputError(
            f"{checkpoint.path} is an unfinished run: add --resume to carry on with the same "
            "options, or delete it to start again"
        )
    try:
        model.fit(train, checkpoint=checkpoint, **how)
        model.save(args.output)  # first, so that nothing in the evaluation can lose the model
    except KeyboardInterrupt:
        if checkpoint.stepped:
            model.save(args.output)
            more = "; --resume carries on" if os.path.exists(checkpoint.path) else ""
            console.note(f"saved the best model so far as {args.output}{more}")
        raise
    with suppress(FileNotFoundError):
        os.remove(checkpoint.path)
    if model.verbose:
        console.note(f"saved {args.output}")
    return dict(model=args.model, output=args.output, options=model.options, history=model.history)


def new_model(args: argparse.Namespace, command: str) -> Any:
    model, options = MODELS[args.model](), flags.given(args, OPTIONS)
    if lacking := [flags.flag_of(option) for option in options if option not in model.options]:
        raise InputError(
            f"{args.model} has no option {', '.join(lacking)} "
            f"(see `scratchtopics {command} {args.model} --help`)"
        )
    return model.set_params(**options)


def _size(corpus: Corpus) -> str:
    n_empty = (corpus.lengths == 0).sum()
    left_out = f" ({n_empty:,} empty left out)" if n_empty else ""
    return f"{len(corpus) - n_empty:,} documents{left_out} and {len(corpus.vocab):,} words"
