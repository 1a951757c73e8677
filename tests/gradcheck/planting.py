"""Plant a bug by editing one piece of a backward pass's source, and score the diagnosis."""

import inspect
import linecache
from functools import cache
from typing import NamedTuple

import numpy as np

from scratchtopics import check_gradients


class Bug(NamedTuple):
    op: str
    argument: str
    kind: str  # model-labelled, before the checker saw the bug
    right: str
    wrong: str


def table(text):
    """One bug a line: op | argument | kind | right code | wrong code."""
    return [Bug(*map(str.strip, line.split(" | "))) for line in text.strip().splitlines()]


def inputs(cases, op, seed):
    rng = np.random.default_rng(seed)
    shapes, fixed = cases[op]
    return [0.7 * rng.standard_normal(shape) for shape in shapes], fixed


def pair(module, op):
    """The text after a colon in `op` only picks other inputs."""
    return [getattr(module, f"{op.split(':')[0]}_{way}") for way in ("forward", "backward")]


@cache
def planted(backward, bug):
    # A layer may be handed a bug in the step that it calls.
    names = dict(backward.__globals__)
    functions = [backward, *(names[n] for n in backward.__code__.co_names if "_backward" in n)]
    source = "\n".join(map(inspect.getsource, functions))
    assert source.count(bug.right) == 1, f"{bug} no longer matches the source"
    source, file = source.replace(bug.right, bug.wrong), f"<planted {hash(bug)}>"
    linecache.cache[file] = 0, None, source.splitlines(keepends=True), file  # as a notebook does
    exec(compile(source, file, "exec"), names)
    return names[backward.__name__]


def misnamed(module, cases, bugs, seed=0):
    """The bugs that get another kind than their label, with that kind. All must be caught."""
    missed = []
    for bug in bugs:
        forward, backward = pair(module, bug.op)
        args, fixed = inputs(cases, bug.op, seed)
        report = check_gradients(forward, planted(backward, bug), *args, fixed=fixed)
        kinds = {mistake.argument: mistake.kind for mistake in report.mistakes}
        assert bug.argument in kinds, f"{bug} was not caught:\n{report}"
        if kinds[bug.argument] != bug.kind:
            missed.append((bug, kinds[bug.argument]))
    print(f"\n{len(bugs) - len(missed)} of {len(bugs)} get the right kind", *missed, sep="\n")
    return missed
