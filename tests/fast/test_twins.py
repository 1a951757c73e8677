"""Every Numba twin gives what its reference gives."""

import inspect

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from scratchtopics import fast
from scratchtopics.fast.matmul import matmul
from scratchtopics.fast.runtime.simd import STRIP_BYTES
from scratchtopics.training import load_backend

NAMES = [n for n, f in vars(fast).items() if inspect.isfunction(f) and ".fast." in f.__module__]
CASES = sorted({name.removesuffix("_forward").removesuffix("_backward") for name in NAMES})
both_dtypes = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def assert_twins_agree(case, sizes, *inputs):
    got, expected = (
        case(load_backend(backend), twins.Inputs(*inputs), *sizes) for backend in ("numba", "numpy")
    )
    assert got.keys() == expected.keys()
    for name, value in expected.items():
        assert (got[name].shape, got[name].dtype) == (value.shape, value.dtype), name
        rounding = 30 * np.finfo(inputs[0]).eps * np.abs(value).max(initial=1)
        assert_allclose(got[name], value, rtol=0, atol=rounding, err_msg=name)


def parameters(function):
    """A twin may keep a cache of another type."""
    found = inspect.signature(function).parameters.values()
    return [p.replace(annotation=None) if p.name == "cache" else p for p in found]


@pytest.mark.parametrize("name", NAMES)
def test_same_signature(name):
    twin, reference = (getattr(load_backend(backend), name) for backend in ("numba", "numpy"))
    assert twin is getattr(fast, name) and twin is not reference
    assert parameters(twin) == parameters(reference)


@both_dtypes
@pytest.mark.parametrize("case", CASES)
@given(
    sizes=st.tuples(st.integers(1, 14), st.integers(1, 40), st.integers(1, 70)),
    layout=st.sampled_from(list(twins.LAYOUTS)),
    seed=st.integers(0, 1000),
)
def test_same_results(case, dtype, sizes, layout, seed):
    assert_twins_agree(getattr(twins, case), sizes, dtype, layout, seed)


@both_dtypes
@pytest.mark.parametrize("large", twins.LARGE, ids=lambda large: large[0].__name__)
def test_same_results_on_two_threads(large, dtype, monkeypatch):
    twins.set_threads(monkeypatch, 2)
    assert_twins_agree(large[0], large[1:], dtype)


@both_dtypes
def test_a_batch_of_no_documents(dtype):
    assert_twins_agree(twins.linear, (0, 3, 4), dtype)
    assert_twins_agree(twins.bag_linear, (0, 3, 4), dtype)
    assert_twins_agree(twins.word_likelihood, (2, 0, 4), dtype)


@both_dtypes
@pytest.mark.parametrize("layout", twins.LAYOUTS)
def test_matmul_around_the_edges_of_a_tile(dtype, layout):
    """Small whole numbers multiply exactly, so nothing hides in a tolerance."""
    rng, lanes = np.random.default_rng(0), STRIP_BYTES // np.dtype(dtype).itemsize
    for rows in 1, 5, 6, 7, 11, 12, 13:
        for inner in 0, 1, 9:
            for columns in 1, *(n * lanes + off for n in (1, 2) for off in (-1, 0, 1)):
                A, B = rng.integers(-9, 9, (rows, inner)), rng.integers(-9, 9, (inner, columns))
                product = matmul(*(twins.LAYOUTS[layout](M.astype(dtype)) for M in (A, B)))
                assert_array_equal(product, A @ B)


@both_dtypes
@pytest.mark.parametrize("V", [1, 2, 8, 9, 16, 17, 18, 32, 33, 255, 256, 257, 4096, 4097, 4113])
def test_every_word_is_found_at_the_edges_of_the_search_tree(V, dtype):
    """With equal chances, the midpoints find each word once. So do the left ends, if exact."""
    ones, middles = np.ones((1, V), dtype), (np.arange(V) + 0.5) / V
    assert_array_equal(fast.draw_words(ones, np.array([V]), middles).indices, np.arange(V))
    if V.bit_count() == 1:
        left_ends = np.arange(V) / V
        assert_array_equal(fast.draw_words(ones, np.array([V]), left_ends).indices, np.arange(V))


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, -1e9, 0])
@pytest.mark.parametrize("V", [16, 40, 256, 300])
def test_a_diverged_model_still_draws_words_that_exist(wild, V):
    p = np.where(np.tri(V, dtype=bool), 1.0, wild)
    words = fast.draw_words(p, np.full(V, 9), np.tile(np.linspace(0, 1, 9), V)).indices
    assert words.min() >= 0 and words.max() < V


@both_dtypes
def test_word_likelihood_of_extreme_logits(dtype):
    logits = np.array([[[1e4, -1e4, 0], [-500, -700, -501]]], dtype)
    counts = sparse.csr_matrix(np.array([[1, 2, 0], [0, 1, 3]], np.int32))

    def extreme(ops, _):
        log_lik, cache = ops.word_likelihood_forward(logits, counts=counts)
        return {"log_lik": log_lik} | ops.word_likelihood_backward(np.ones_like(log_lik), cache)

    assert_twins_agree(extreme, (), dtype)


@both_dtypes
def test_sentences_around_the_edges_of_a_strip(dtype, monkeypatch):
    twins.set_threads(monkeypatch, 3)  # more threads than sentences, at first
    lanes = STRIP_BYTES // np.dtype(dtype).itemsize
    for B, H, T in (0, 3, 1), (1, 1, 1), (2, lanes - 1, 2), (7, lanes, 5), (20, lanes + 1, 3):
        assert_twins_agree(twins.lstm, (B, lanes, H, T), dtype)
        if B:
            assert_twins_agree(twins.attention, (B, H, H, T), dtype)


def test_padding_is_never_read():
    class Poisoned(twins.Inputs):
        def sentences(self, B, T, I):
            x, lengths = super().sentences(B, T, I)
            x[np.arange(T) >= lengths[:, None]] = np.nan
            return x, lengths

    for case in twins.lstm, twins.attention:
        got, expected = (case(fast, make(np.float64), 5, 4, 3) for make in (Poisoned, twins.Inputs))
        for name, value in expected.items():
            assert_array_equal(got[name], value, err_msg=name)


def test_shapes_that_do_not_fit_are_refused_before_a_kernel_sees_them():
    W, counts = np.ones((3, 4)), sparse.csr_matrix(np.ones((2, 5)))
    with pytest.raises(ValueError):
        fast.linear_forward(counts.toarray(), W, W[0])
    with pytest.raises(ValueError):
        fast.bag_linear_forward(W, W[0], x=counts)
    with pytest.raises(ValueError):
        fast.word_likelihood_forward(W[None], counts=counts)
    with pytest.raises(ValueError):
        fast.adam_update(W, W[:2], W.copy(), W.copy(), step=1, keep=1, betas=(0, 0), eps=1)
    with pytest.raises(ValueError):
        fast.lstm_forward(np.ones((2, 5, 3)), W, W[:1], W[0], lengths=np.array([5]))
    with pytest.raises(ValueError):
        fast.attention_forward(np.ones((1, 2, 3)), np.ones((2, 5, 3)), W, W, W[0], lengths=W[0, :1])
