"""How often the faulty line is named: python tests/gradcheck/culprit_rates.py [FILE...]

A FILE has CASES, each with a `# BUG` comment on its faulty lines. With none, the planted bugs and
both sets of reported ones are scored.
"""

import linecache
import runpy
import sys
import time
from collections import Counter
from pathlib import Path

import foreign_bugs
import foreign_ops
import own_bugs
from planting import inputs, pair, planted

from scratchtopics import check_gradients, ops

REPORTED = [Path(__file__).with_name(f"reported_bugs{end}.py") for end in ("", "_2")]


def reported(file):
    def is_marked(culprit):
        return "# BUG" in linecache.getline(culprit.file, culprit.line)

    for case in runpy.run_path(str(file))["CASES"]:
        yield case["name"], case["forward"], case["backward"], *case["inputs"](), is_marked


def planted_ones():
    for module, bugs in (ops, own_bugs), (foreign_ops, foreign_bugs):
        for bug in {(b.op, b.right, b.wrong): b for b in bugs.BUGS}.values():
            forward, backward = pair(module, bug.op)
            wrong = planted(backward, bug)
            yield bug, forward, wrong, *inputs(bugs.CASES, bug.op, 0), was_changed(backward)


def was_changed(backward):
    lines = {line.strip() for line in linecache.getlines(backward.__code__.co_filename)}
    return lambda culprit: culprit.source not in lines


def score(cases):
    """How many got the "exact" line, a "wrong" one and "none"; and the longest search."""
    counts, longest = Counter(), 0.0
    for name, forward, backward, args, fixed, is_right in cases:
        started = time.perf_counter()
        culprit = check_gradients(forward, backward, *args, fixed=fixed).culprit
        longest = max(longest, time.perf_counter() - started)
        result = "none" if culprit is None else "exact" if is_right(culprit) else "wrong"
        counts[result] += 1
        if result != "exact":
            print(result, name, culprit and culprit.source, file=sys.stderr, flush=True)
    return counts, longest


if __name__ == "__main__":
    sets = {str(file): reported(file) for file in sys.argv[1:] or REPORTED}
    for name, cases in (sets if sys.argv[1:] else sets | {"planted": planted_ones()}).items():
        counts, longest = score(cases)
        print(f"{name}: {dict(counts)}, at most {longest:.1f} s", flush=True)
