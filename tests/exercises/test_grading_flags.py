import ast
import inspect
import re
import sys
import textwrap
from dataclasses import replace
from types import ModuleType

import pytest
from other_answers import BODIES

from scratchtopics import ops
from scratchtopics.exercises.attempts import Attempt
from scratchtopics.exercises.grading.flags import Watcher, is_pasted
from scratchtopics.exercises.tracks.catalogue import catalogue

LINEAR = catalogue()[0]
LESSONS = [e for e in catalogue() if e.name in BODIES]
BACKWARD = "import numpy as np\nimport scratchtopics as st\ndef linear_backward(d_y, cache):\n    "


@pytest.fixture
def flags(tmp_path):
    def flags(text, exercise=LINEAR):
        path = tmp_path / f"{exercise.name}.py"
        path.write_text(text, encoding="utf-8")
        watcher = Watcher(exercise, path)
        Attempt(replace(exercise, tries=1), 20, [0], watcher.one_call).of_file(path)
        return watcher.flags()

    return flags


@pytest.mark.parametrize(
    "text, expected",
    [
        ("from scratchtopics.ops import linear_backward", "calls the library"),
        (BACKWARD + "return vars(st.ops)['linear_' + 'backward'](d_y, cache)", "calls the library"),
        (BACKWARD + "st.numerical_gradient(np.sum, d_y)", "numerical"),
        (BACKWARD + "e = 1e-6; (np.sin(d_y + e) - np.sin(d_y - e)) / (2 * e)", "numerical"),
        (BACKWARD + "[st.ops.linear_forward(*cache, 0) for _ in range(20)]", "numerical"),
        (BACKWARD + "e = 1e-9; st.ops.linear_forward(*cache, 0); d_y / (d_y + e)", None),
        (BACKWARD + "pass\ndef my_own_test(f, h=1e-6): return (f(h) - f(0)) / h", None),
    ],
)
def test_calls_and_differences(flags, text, expected):
    assert flags(text) == ((expected,) if expected else ())
    assert "numerical" not in flags(text, replace(LINEAR, asks_for_differences=True))


def test_a_twin_counts_as_the_library(flags, monkeypatch):
    twin = ModuleType("scratchtopics.fast.mock")
    exec("def linear_backward(d_y, cache): pass", vars(twin))
    monkeypatch.setitem(sys.modules, "twin", twin)
    assert flags("from twin import linear_backward as f\nlinear_backward = f") == (
        "calls the library",
    )


def test_renaming_does_not_hide_a_paste(flags):
    exercise = replace(LINEAR, solution=ops.lstm_step_backward)
    source = inspect.getsource(ops.lstm_step_backward)
    disguised = re.sub(r"#.*", "", source).replace("d_", "grad_").replace("tanh_c", "t")
    assert flags(disguised, exercise) == ("pasted",)
    assert not flags(disguised, replace(exercise, is_hunt=True))
    assert not flags(inspect.getsource(ops.lstm_backward), exercise)
    assert not flags(inspect.getsource(ops.linear_backward))  # everyone writes that


def test_every_long_solution_is_caught_with_all_its_variables_renamed():
    caught = []
    for exercise in LESSONS:
        solution, paste = (ast.parse(inspect.getsource(exercise.solution)) for _ in range(2))
        for node in ast.walk(paste):
            if isinstance(node, ast.Name):
                node.id = f"my_{node.id[::-1]}"
        if is_pasted([paste], solution, ast.parse(exercise.stub)):
            caught.append(exercise.name)
    long = "lstm_step lstm attention nasm_loss draw_words collapsed_gibbs ais pretraining"
    assert caught == long.split()  # the reference page lists these


def test_no_honest_answer_is_flagged(flags):
    assert len(LESSONS) == len(BODIES)
    for exercise in LESSONS:
        body = textwrap.indent(textwrap.dedent(BODIES[exercise.name]), "    ")
        text = exercise.stub.replace("    raise NotImplementedError\n", body)
        assert flags(text, exercise) == (), exercise.name


def test_no_stub_is_flagged(flags):
    assert not {e.name: found for e in catalogue() if (found := flags(e.stub + "\npass", e))}
