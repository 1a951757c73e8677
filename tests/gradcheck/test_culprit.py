"""The faulty line, and its repair. `culprit_rates.py` prints the rates."""

import linecache
import pickle
import re
import runpy
from copy import deepcopy

import numpy as np
import pytest
from culprit_rates import REPORTED, reported, score

import scratchtopics as st
from scratchtopics.gradcheck.culprit import search

X, W = (np.random.default_rng(0).normal(size=shape) for shape in [(3, 4), (4, 2)])
LAYER = """import numpy as np
def forward(x, W):
    y = np.tanh(x @ W)
    return y, (x, W, y)

def backward(d_y, cache):
    x, W, y = cache
    print("chatter")
    d_z = d_y * (1 - y**2)
    return d_z @ W.T, x.T @ d_z
"""


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """On a busy machine the search would give up sooner, and find less."""
    monkeypatch.setattr(search, "SECONDS_FOR_VALUES", 20)
    monkeypatch.setattr(search, "SECONDS_IN_ALL", 40)


@pytest.fixture
def check(tmp_path):
    def check(right, wrong):
        assert right in LAYER
        (tmp_path / "layer.py").write_text(LAYER.replace(right, wrong))
        names = runpy.run_path(str(tmp_path / "layer.py"))
        return st.check_gradients(names["forward"], names["backward"], X, W)

    return check


def test_the_report_shows_the_line_its_values_and_its_repair(check, tmp_path, capsys):
    report = check("1 - y**2", "1 + y**2")
    capsys.readouterr()
    culprit = report.culprit
    assert (culprit.file, culprit.line) == (str(tmp_path / "layer.py"), 9)
    assert (culprit.source, culprit.repair) == (
        "d_z = d_y * (1 + y**2)",
        "d_z = d_y * (1 - y ** 2)",
    )
    slope = 1 - np.tanh(X @ W) ** 2
    assert np.allclose(culprit.expected / slope, culprit.got / (2 - slope), rtol=1e-3)
    assert capsys.readouterr().out == ""
    for text in str(report), report._repr_html_(), str(pickle.loads(pickle.dumps(report))):
        assert "layer.py:9" in text and "should give" in text and culprit.repair in text
        assert "no familiar pattern" not in text


def test_the_slope_of_another_function_is_repaired(check):
    assert check("(1 - y**2)", "y * (1 - y)").culprit.repair == "d_z = d_y * (1 - y ** 2)"


def test_a_line_that_no_small_edit_mends_is_found_by_value(check):
    culprit = check("d_y * (1 - y**2)", "np.cbrt(d_y) * np.cos(3 + y)").culprit
    assert (culprit.line, culprit.repair) == (9, None)


def test_with_two_lines_in_doubt_neither_is_named():
    def forward(x):
        return np.arcsin(x / 9), x

    def backward(d_y, x):
        slope = np.cos(np.cbrt(x))
        return np.einsum("ij,ij->ij", d_y, slope)

    assert st.check_gradients(forward, backward, X).culprit is None


def test_a_repair_must_hold_on_fresh_inputs():
    def forward(x):
        return np.exp(3 * x - 3), None

    def backward(d_y, cache):
        return d_y * 2  # where x is 1, and only there, 3 would be right

    assert st.check_gradients(forward, backward, np.ones(2)).culprit.repair is None


def test_right_code_has_no_culprit_and_pays_for_no_search(check, monkeypatch):
    monkeypatch.setattr(search, "find_culprit", lambda *_: pytest.fail("searched"))
    report = check("chatter", "fine")
    assert report.ok and report.culprit is None and "-->" not in str(report)


@pytest.mark.parametrize("in_a_notebook", [True, False])
def test_source_is_read_as_a_notebook_keeps_it_or_not_at_all(in_a_notebook, monkeypatch):
    source, names = LAYER.replace("x.T @ d_z", "-x.T @ d_z"), {}
    if in_a_notebook:
        entry = 0, None, source.splitlines(keepends=True), "<cell 3>"
        monkeypatch.setitem(linecache.cache, "<cell 3>", entry)
    exec(compile(source, "<cell 3>", "exec"), names)
    report = st.check_gradients(names["forward"], names["backward"], X, W)
    assert "sign: " in str(report)
    assert (report.culprit and report.culprit.line) == (10 if in_a_notebook else None)


def test_a_file_that_has_changed_since_is_not_quoted(check, tmp_path):
    report = check("1 - y**2", "1 + y**2")
    (tmp_path / "layer.py").write_text(LAYER.replace("d_z", "other"))
    assert report.culprit is None


def test_methods_closures_and_endless_loops_leave_everything_as_it_was():
    scale = np.array([2.0, 3.0])

    class Layer:
        def __init__(self):
            self.W, self.dW = W.copy(), None

        def forward(self, x):
            self.x = x
            return x @ self.W * scale

        def backward(self, d_y):
            d_z, row = d_y / scale, 0
            self.dW = np.zeros((4, 2))
            while row < len(d_z):
                self.dW += np.outer(self.x[row], d_z[row])
                row += 1
            return d_z @ self.W.T

    layer, code = Layer(), Layer.backward.__code__
    before = deepcopy(vars(layer))
    assert st.check_layer(layer, X).culprit.repair == "d_z, row = d_y * scale, 0"
    assert Layer.backward.__code__ is code and scale.tolist() == [2, 3]
    np.testing.assert_equal(vars(layer), before)


def test_a_loss_with_both_passes_in_one_function():
    def loss_and_grad(w):
        error = X @ w - 1
        loss = np.mean(error**2)
        d_error = error / len(error)
        return loss, X.T @ d_error

    assert st.check_loss(loss_and_grad, W[:, 0]).culprit.source == "d_error = error / len(error)"


def test_a_guess_that_the_repair_contradicts_is_not_shown():
    [case] = [case for case in reported(REPORTED[1]) if case[0] == "dropout_other_layers_mask"]
    report = st.check_gradients(*case[1:3], *case[3], fixed=case[4])
    assert "block" in {mistake.kind for mistake in report.mistakes}
    assert "block" not in str(report) and report.culprit.repair == "d1 *= m1"


@pytest.mark.parametrize("file", REPORTED, ids=lambda file: file.stem)
def test_no_false_alarm_once_the_reported_bugs_are_mended(file, tmp_path):
    mended = re.sub(r"(?m)^( *)\S.*  # BUG: (.*)", r"\1\2", file.read_text(encoding="utf-8"))
    (tmp_path / "mended.py").write_text(mended, encoding="utf-8")
    for name, forward, backward, args, fixed, _ in reported(tmp_path / "mended.py"):
        assert st.check_gradients(forward, backward, *args, fixed=fixed).ok, name


@pytest.mark.slow
@pytest.mark.parametrize("file", REPORTED, ids=lambda file: file.stem)
def test_the_rate_on_reported_bugs(file):
    counts, _ = score(reported(file))
    assert counts["exact"] >= 0.85 * 30 and counts["wrong"] <= 0.1 * 30
