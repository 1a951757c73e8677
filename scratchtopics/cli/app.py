"""Choose a subcommand, run it, and turn whatever stops it into one line and an exit status."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__
from ..errors import InputError
from ..interrupts import Stopped, signals_interrupt
from . import console

COMMANDS = {
    "demo": "train a tied NVDM on the bundled corpus and show its topics",
    "explore": "find the topics of a file, and write them up as one web page",
    "sweep": "compare numbers of topics by perplexity, coherence and diversity",
    "info": "say what a file of documents, or of question and answer pairs, holds",
    "train": "train a model and save it",
    "topics": "list the top words of a model's topics",
    "evaluate": "measure a model: perplexity, coherence, retrieval, classification, or MAP",
    "embed": "turn each document into a vector",
    "similar": "list the words nearest to a word, or the documents nearest to others",
    "rank": "sort the candidate answers to a question, best first",
    "exercises": "write the backward passes and samplers yourself, or mark a class",
    "reproduce": "regenerate one of the papers' tables",
}

WRONG_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141  # the last two as a shell reports them


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would stop working when a similar flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def build_parser(argv: Sequence[str]) -> Parser:
    """Only the subcommand that `argv` names is imported, so that `--help` answers at once."""
    parser = Parser(
        prog="scratchtopics",
        description="Neural and undirected models of text, from scratch in NumPy and Numba.",
        epilog="Start with `scratchtopics demo`. Each command has a --help of its own.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    chosen = next((word for word in argv if not word.startswith("-")), None)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name == chosen:
            module = import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the program's own, and return its exit status."""
    console.prepare()
    try:
        with signals_interrupt():
            return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt as stop:
        console.note("interrupted")
        return 128 + stop.number if isinstance(stop, Stopped) else INTERRUPTED
    except BrokenPipeError:  # the reader, perhaps `head`, has seen enough
        console.discard_output()
        return BROKEN_PIPE
    except OSError as error:  # such as a full disk behind standard output
        console.discard_output()
        return _fail(error)
    except MemoryError as error:
        return _fail(f"not enough memory. {error}")
    except InputError as error:
        return _fail(error)
    except ArithmeticError as error:
        from ..training import Diverged  # here, because it is slow to import

        if not isinstance(error, Diverged):
            raise
        return _fail(error)


def _run(argv: Sequence[str]) -> int:
    try:
        args = build_parser(argv).parse_args(argv or ["--help"])
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: console.warn(message)
            args.run(args)
    except SystemExit as stop:  # how argparse ends --help and --version
        return int(stop.code or 0)
    finally:
        sys.stdout.flush()  # so that a failure comes now, and not while Python shuts down
    return 0


def _fail(cause: object) -> int:
    console.note(f"scratchtopics: error: {cause}")
    return WRONG_INPUT
