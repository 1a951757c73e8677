from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from scratchtopics import check_gradients, numerical_gradient, ops
from scratchtopics.gradcheck import check_loss


def normal(*shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal(shape) for shape in shapes]


def found(report):
    return [(mistake.argument, mistake.kind) for mistake in report.mistakes]


def check_linear(spoil, **options):
    def backward(d_y, cache):
        grads = ops.linear_backward(d_y, cache)
        return grads | {"W": spoil(grads["W"])}

    return check_gradients(ops.linear_forward, backward, *normal((2, 3), (3, 4), 4), **options)


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float64])
def test_numerical_gradient_works_in_float64_and_leaves_x_alone(dtype):
    x = np.arange(6, dtype=dtype).reshape(2, 3).T
    before = x.copy()
    gradient = numerical_gradient(lambda x: np.sin(x).sum(), x)
    assert_allclose(gradient, np.cos(x.astype(float)), rtol=1e-8)
    assert_array_equal(x, before)


def test_numerical_gradient_of_scalars_and_large_numbers():
    assert numerical_gradient(lambda x: x**3, 2) == pytest.approx(12, rel=1e-9)
    assert numerical_gradient(lambda x: x**2, 1e14) == pytest.approx(2e14, rel=1e-9)


def test_numerical_gradient_refuses_bad_input():
    with pytest.raises(ValueError, match="one number"):
        numerical_gradient(np.sin, [1, 2])
    with pytest.raises(ValueError, match="positive"):
        numerical_gradient(np.sum, [1, 2], step=0)


def test_a_right_pair_passes():
    report = check_linear(lambda g: g)
    assert report.ok and report and not report.mistakes
    assert list(report.errors) == ["x", "W", "b"]
    assert max(report.errors.values()) < 1e-9
    assert "passed" in str(report)


@pytest.mark.parametrize(
    ("spoil", "kind", "words"),
    [
        (lambda g: None, "missing", "no gradient"),
        (np.zeros_like, "missing", "all zeros"),
        (np.transpose, "transposed", "(4, 3)"),
        (lambda g: g[None], "shape", "(1, 3, 4)"),
        (lambda g: g * np.nan, "non-finite", "12 of 12"),
        (lambda g: g + np.inf, "non-finite", "infinite"),
        (lambda g: g * (1 + np.eye(3, 4, 3)), "unknown", "1 of 12 entries"),
    ],
)
def test_each_kind_of_mistake_is_named(spoil, kind, words):
    report = check_linear(spoil)
    assert not report.ok and not report
    assert found(report) == [("W", kind)]
    assert words in report.mistakes[0].message
    assert "FAILED" in str(report) and report.supported(report.mistakes[0]).message in str(report)
    assert report.errors["W"] > 1e-6 > report.errors["x"]


def test_the_tolerance_is_one_in_a_million():
    assert check_linear(lambda g: g * (1 + 5e-7)).ok
    report = check_linear(lambda g: g * (1 + 2e-6))
    assert not report.ok
    assert report.errors["W"] == pytest.approx(2e-6, rel=0.01)
    assert check_linear(lambda g: g * (1 + 2e-6), tolerance=1e-5).ok


def test_the_upstream_gradient_is_neither_ones_nor_the_input():
    (x,) = normal((2, 3))
    assert not check_gradients(ops.softmax_forward, lambda d, _: {"x": 0 * d}, x).ok
    assert not check_gradients(lambda x: (x**2 / 2, x), lambda d, x: {"x": d * d}, x).ok


@pytest.mark.parametrize("size", [1e-12, 1.0, 1e12])
def test_the_verdict_does_not_depend_on_the_size_of_the_output(size):
    def forward(x):
        return size * np.sin(x), size * np.cos(x)

    assert check_gradients(forward, lambda d, slope: {"x": d * slope}, *normal(5)).ok
    assert not check_gradients(forward, lambda d, slope: {"x": 1.001 * d * slope}, *normal(5)).ok


def test_a_gradient_of_zero_is_not_drowned_by_rounding():
    def backward(d_p, cache):
        d_x = ops.softmax_backward(d_p, cache)["x"]
        return {"x": d_x, "shift": d_x.sum()}

    assert check_gradients(lambda x, shift: ops.softmax_forward(x + shift), backward, [1, 3], 2).ok


def test_float32_inputs_are_promoted():
    x = normal(5)[0].astype(np.float32)
    assert check_gradients(ops.tanh_forward, ops.tanh_backward, x).ok


@pytest.mark.parametrize("slope_at_zero", [0, 0.3, 1])
def test_no_false_alarm_on_or_near_a_kink(slope_at_zero):
    near = np.geomspace(1e-10, 1e-4, 40)
    report = check_gradients(
        lambda x: (np.maximum(x, 0), x),
        lambda d, x: {"x": d * np.heaviside(x, slope_at_zero)},
        np.concatenate([-near, [0], near]),
    )
    assert report.ok, report


def test_entries_that_feed_several_kinks_are_left_out_and_counted():
    def forward(w):
        return ops.relu_forward(np.array([w[0], -w[0], w[1]]))

    def backward(d_y, cache):
        d = ops.relu_backward(d_y, cache)["x"]
        return {"w": np.array([d[0] - d[1], d[2]])}

    report = check_gradients(forward, backward, [0, 1])
    assert report.ok and report.kinks == {"w": 1} and "kink" in str(report)


def test_neither_a_kink_nor_a_sharp_curve_excuses_a_mistake():
    assert not check_gradients(ops.relu_forward, lambda d, _: {"x": d}, [-1, 0, 1]).ok

    def forward(x):
        return np.exp(1000 * x), 1000 * np.exp(1000 * x)

    assert check_gradients(forward, lambda d, slope: {"x": d * slope}, [0.001]).ok
    assert not check_gradients(forward, lambda d, slope: {"x": 1.001 * d * slope}, [0.001]).ok


class Pair(NamedTuple):
    left: np.ndarray
    right: np.ndarray


def test_nested_arguments_and_several_outputs():
    def forward(pair, table, more, *, k):
        return (pair.left + k * pair.right, table["w"] * more[0]), (table["w"], more[0], k)

    def backward(d_out, cache):
        (d_sum, d_product), (w, m, k) = d_out, cache
        return {"pair": (d_sum, k * d_sum), "table": {"w": d_product * m}, "more": [d_product * w]}

    def check(**changes):
        a, b, w, m = normal(2, 2, 3, 3)
        args = Pair(a, b), {"w": w}, [m]
        return check_gradients(forward, lambda *a: backward(*a) | changes, *args, fixed={"k": 3})

    assert check().ok
    assert list(check().errors) == ["pair.left", "pair.right", "table.w", "more[0]"]
    assert found(check(table={}, more=[])) == [("table.w", "missing"), ("more[0]", "missing")]


def test_passes_that_work_in_place_spoil_nothing():
    def forward(x):
        x *= 2
        return x, None

    def backward(d_y, _):
        d_y *= 2
        return {"x": d_y}

    x = np.ones(3)
    assert found(check_gradients(forward, backward, x)) == [("x", "mutates")]
    assert_array_equal(x, 1)


def test_an_input_at_the_edge_of_the_domain_is_not_a_pass():
    report = check_gradients(lambda x: (np.sqrt(x), None), lambda d, _: {"x": d}, [0, 1])
    assert found(report) == [("x", "non-finite")]


def test_misuse_is_explained():
    x = np.ones(2)
    forward, backward = ops.tanh_forward, ops.tanh_backward
    for words, *call in [
        ("out, cache", lambda x: x, backward, x),
        ("go in `fixed`", forward, backward, x, x),
        ("goes in `fixed`", forward, backward, sparse.eye(2)),
        ("NaN or infinity", forward, backward, x * np.nan),
        ("nothing to check", lambda: forward(x), backward),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            check_gradients(*call)


def test_check_loss():
    def loss_and_grads(params, *, x, slip=1):
        miss = x @ params["w"] + params["b"]
        return miss @ miss / 2, {"w": x.T @ miss, "b": slip * miss.sum()}

    x, w = normal((4, 3), 3)
    params = {"w": w, "b": 0.5}
    assert check_loss(loss_and_grads, params, fixed={"x": x}).ok
    assert found(check_loss(loss_and_grads, params, fixed={"x": x, "slip": 2})) == [("b", "scale")]
    with pytest.raises(ValueError, match="one number"):
        check_loss(lambda params: (params["w"], {}), params)
