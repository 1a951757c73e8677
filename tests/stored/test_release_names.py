"""Every released import path, name, parameter and flag is still there."""

import json
import os
import subprocess
import sys
from functools import reduce
from importlib import import_module
from itertools import takewhile
from pathlib import Path

import pytest
from record_release import RELEASE, flags_of, parameters

import scratchtopics as st
from scratchtopics.cli.app import build_parser


def read_names():
    names, attributes = {}, []
    for line in (RELEASE / "names.txt").read_text().splitlines():
        if not line.startswith(" "):
            path, *is_attribute = line.split()
            names[path] = {}
            attributes += [path] * len(is_attribute)
        else:
            name, is_callable, words = line.strip(" )").partition("(")
            names[path][name] = words.split() if is_callable else None
    return names, attributes


NAMES, ATTRIBUTES = read_names()
FLAGS = dict(line.split(": ") for line in (RELEASE / "flags.txt").read_text().splitlines())

# Each group of statements begins with nothing of the package imported.
RUN_GROUPS = """import json, sys
for group in json.load(sys.stdin):
    for name in [name for name in sys.modules if name.split(".")[0] == "scratchtopics"]:
        del sys.modules[name]
    for statement in group:
        try:
            exec(statement, {})
        except Exception as error:
            print(f"{statement}: {error!r}")
"""


def assert_run_in_a_fresh_process(groups):
    done = subprocess.run(
        [sys.executable, "-c", RUN_GROUPS],
        input=json.dumps(groups),
        capture_output=True,
        text=True,
        cwd=RELEASE,
        env=os.environ | {"PYTHONPATH": str(Path(st.__file__).parents[1])},
    )
    assert done.returncode == 0, done.stderr
    assert not done.stdout, done.stdout


def imports_of(path):
    package, _, name = path.rpartition(".")
    return [f"from {package} import {name}" if package else "", f"import {path}; {path}"]


@pytest.mark.slow
def test_importing_a_package_is_enough_to_reach_its_modules():
    by_package = {}
    for path in ATTRIBUTES:
        package = path.rpartition(".")[0]
        by_package.setdefault(package, []).append(f"import {package}; {path}")
    assert_run_in_a_fresh_process(list(by_package.values()))


@pytest.mark.slow
def test_each_form_of_import_works_without_the_other():
    assert_run_in_a_fresh_process(list(zip(*map(imports_of, NAMES))))


def positional(words):
    return [word.rstrip("=") for word in takewhile(lambda word: word[0] != "*", words)]


def broken_calls(then, now):
    """Why a call that fits the parameters `then` might not fit the parameters `now`."""
    if positional(now)[: len(positional(then))] != positional(then):
        yield f"the positional parameters were {positional(then)}, and are {positional(now)}"
    for word in then:
        if word.startswith("*"):
            stars = word.count("*")
            if word != "*" and not any(w != "*" and w.count("*") == stars for w in now):
                yield f"{word} is gone"
        elif word.rstrip("=") not in [w.rstrip("=") for w in now]:
            yield f"{word.rstrip('=')} is gone"
    for word in now:
        if word[0] != "*" and word[-1] != "=" and word not in then:
            yield f"{word} is now required"


@pytest.mark.parametrize("path", NAMES)
def test_a_module_has_its_names_and_parameters(path):
    for statement in imports_of(path):
        exec(statement, {})
    module, problems = import_module(path), []
    for name, then in NAMES[path].items():
        try:
            value = reduce(getattr, name.split("."), module)
        except AttributeError:
            problems.append(f"{name} is gone")
            continue
        if then is not None and not callable(value):
            problems.append(f"{name} cannot be called")
        elif then is not None:
            problems += [f"{name}: {why}" for why in broken_calls(then, parameters(value))]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_has_its_flags(command):
    now = flags_of(build_parser(command.split()[1:]))[command]
    assert not set(FLAGS[command].split()) - set(now)
