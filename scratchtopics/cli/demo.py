"""Train a tied NVDM on paragraphs of the State of the Union addresses, and show what it learned."""

import argparse
from dataclasses import asdict
from typing import Any

from ..data import datasets
from ..evaluation import top
from ..models import TiedNVDM
from . import console, pictures

DEMO_OPTIONS: dict[str, Any] = {"n_components": 20, "epochs": 10}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pictures.add_flag(parser, "the eight most used topics")
    console.add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    pictures.check(args)
    console.note("reading the State of the Union addresses")
    train, test = datasets.state_of_the_union()
    console.note(f"training on {len(train):,} paragraphs (a first run also compiles the kernels)")
    model = TiedNVDM(**DEMO_OPTIONS).fit(train)

    kl, words, result = model.kl_per_dimension(test), model.topics(), model.evaluate(test)
    units = top(kl, len(kl)).tolist()
    record = {"units": units, "kl": kl[units].tolist(), "topics": [words[k] for k in units]}
    lines = [
        "Topics, most used first. KL is the nats that a unit carries about a paragraph.",
        "unit    KL  words",
        *(f"{k:4}  {kl[k]:4.2f}  {' '.join(words[k])}" for k in units),
        "",
        "On held-out paragraphs (lower is better):",
        result,
    ]
    console.show(args, record | asdict(result), lines)
    if args.plot:
        pictures.word_bars(args.plot, model, units[:8])
