"""Each twin of a whole step does what the composed step does, or else stands aside."""

import numpy as np
import pytest
import twins as cases
from hypothesis import given, settings
from hypothesis import strategies as some
from numpy.testing import assert_allclose
from scipy import sparse

import scratchtopics as st
from scratchtopics.fast.steps import network
from scratchtopics.models import nvdm
from scratchtopics.training import Moment, load_backend, twins
from scratchtopics.variational import KL_FORMS

QUIET = {"verbose": False, "validation_fraction": 0, "epochs": 1}
PAIRS = st.datasets.synthetic_questions()[0]
pytestmark = pytest.mark.filterwarnings("ignore:.*(latent words|collapsed)")


def documents(rng, B, V, empty=0.0):
    counts = rng.poisson(rng.gamma(0.3, 3, (B, V)))
    counts[np.arange(B), rng.integers(V, size=B)] += 1
    return sparse.csr_matrix(counts * (rng.random((B, 1)) >= empty), dtype=np.int32)


def after_steps(model, data, batches):
    """The losses, weights and moments, from weights that are all in play."""
    model.fit(data)
    rng = np.random.default_rng(1)
    for param in model.params.values():
        param[...] = 0.4 * rng.standard_normal(param.shape) / np.sqrt(3 + len(param))
    losses = [model.step(batch, Moment(0, i / 4, rng)) for i, batch in enumerate(batches)]
    return {"loss": np.array(losses)} | model.params | model._training_state()


def assert_the_twin_agrees(make, data, batches, n_threads, dtype="float64"):
    with pytest.MonkeyPatch.context() as patch:
        cases.set_threads(patch, n_threads)
        patch.setattr(network, "_WORTH_A_THREAD", 0)
        fast, plain = (make(backend=name, dtype=dtype, **QUIET) for name in ("numba", "numpy"))
        got, expected = (after_steps(model, data, batches(model)) for model in (fast, plain))
    assert fast.trainer.twin and not plain.trainer.twin
    assert got.keys() == expected.keys()
    for name, value in expected.items():
        tolerance = (1e-7 if dtype == "float64" else 2e-3) * np.abs(value).max(initial=1e-3)
        assert_allclose(got[name], value, rtol=0, atol=tolerance, err_msg=name)


def topic_case(make, seed, B, V, n_threads, empty=0.0, **how):
    rng = np.random.default_rng(seed)
    batches = [documents(rng, n, V, empty) for n in (B, 1, B + 3, B)]
    assert_the_twin_agrees(make, documents(rng, 9, V), lambda _: batches, n_threads, **how)


shapes = {
    "seed": some.integers(0, 1000),
    "B": some.integers(1, 15),
    "V": some.sampled_from([2, 7, 16, 70, 530]),
    "K": some.sampled_from([1, 3, 8, 17, 66]),
    "n_threads": some.integers(1, 3),
}
widths = some.lists(some.sampled_from([1, 5, 33, 140]), min_size=1, max_size=3).map(tuple)
switch, few = some.booleans(), settings(max_examples=20)


@few
@given(**shapes, hidden=widths, on=some.tuples(*[switch] * 5))
def test_nvdm(seed, B, V, K, n_threads, hidden, on):
    options = dict(zip(["log_input", "scale_input", "weight_by_length"], on))
    options |= {"dropout": 0.3 * on[3], "unit_decay": 50.0 * on[4]}
    topic_case(lambda **o: st.NVDM(K, hidden, **options, **o), seed, B, V, n_threads, empty=0.2)


@few
@given(**shapes, hidden=widths)
def test_tied_nvdm(seed, B, V, K, n_threads, hidden):
    topic_case(lambda **o: st.TiedNVDM(K, hidden, **o), seed, B, V, n_threads, empty=0.2)


@pytest.mark.slow
@few
@given(**shapes, M=some.sampled_from([None, 0, 1, 6]), by_length=switch)
def test_boltzmann(seed, B, V, K, n_threads, M, by_length):
    def make(**options):
        options |= {"n_chains": 1 + seed % 9, "weight_by_length": by_length}
        if M is None:
            return st.ReplicatedSoftmax(K, **options)
        return st.OverReplicatedSoftmax(K, M, pretraining="rsm", pretrain_fraction=0.2, **options)

    topic_case(make, seed, B, V, n_threads, empty=0.2 * (not by_length))


@pytest.mark.slow
@few
@given(
    seed=shapes["seed"],
    sizes=some.tuples(*[some.sampled_from([1, 4, 19])] * 4),
    n_threads=shapes["n_threads"],
    n_layers=some.integers(1, 3),
    on=some.tuples(*[switch] * 3),
)
def test_nasm(seed, sizes, n_threads, n_layers, on, tmp_path_factory):
    (B, K, H, E), rng = sizes, np.random.default_rng(seed)
    vectors = tmp_path_factory.getbasetemp() / "vectors.txt"
    words = sorted({word for text in PAIRS.answers for word in text.split()})
    vectors.write_text("".join(f"{word} {i % 7} 0.5 -{i % 3}\n" for i, word in enumerate(words)))
    options = {"n_components": K, "state_size": H, "vector_size": E, "n_layers": n_layers}
    options |= {"mark_shared": on[0], "dropout": 0.3 * on[1], "vectors": vectors if on[2] else None}
    rows = [rng.integers(200, size=n) for n in (B, 1, 3 * B, B)]

    def batches(model):
        encoded = model._encode(PAIRS[:200], labelled=True)
        yield from map(encoded.batch, rows)

    make = lambda **o: st.NASM(add_counts=False, **options, **o)  # noqa: E731
    assert_the_twin_agrees(make, PAIRS[:40], batches, n_threads)


@pytest.mark.parametrize("kind", [st.NVDM, st.TiedNVDM, st.ReplicatedSoftmax])
def test_in_float32_at_the_default_sizes(kind):
    make = lambda **o: kind(learning_rate=1e-5, **o)  # noqa: E731
    topic_case(make, 0, 20, 100, 2, dtype="float32")


def test_the_digest_is_that_of_the_source():
    """After a change to a composed step, change its twin to match, and then set this digest."""
    assert twins.source_digest() == twins.DIGEST


@pytest.mark.parametrize("kind", [st.NVDM, st.TiedNVDM, st.OverReplicatedSoftmax, st.NASM])
def test_working_alone_or_in_a_team_changes_no_bit(kind, monkeypatch):
    data = PAIRS[:200] if kind is st.NASM else documents(np.random.default_rng(0), 300, 400)
    cases.set_threads(monkeypatch, 2)
    team = kind(**QUIET).fit(data)
    monkeypatch.setattr("scratchtopics.fast.runtime.threads._pace.wants_team", lambda: False)
    alone = kind(**QUIET).fit(data)
    assert all(np.array_equal(value, alone.params[name]) for name, value in team.params.items())


# A change is never ignored.

COUNTS = documents(np.random.default_rng(0), 30, 12)


def small(kind=st.NVDM, **options):
    return kind(3, (5,), batch_size=10, dtype="float64", **QUIET | options)


def doubled(function):
    return lambda *args, **more: {n: 2 * d for n, d in function(*args, **more).items()}


def as_a_class_attribute(patch):
    ops = type(load_backend("numba"))
    patch.setattr(st.ops.Ops, "kl_backward", staticmethod(doubled(ops.kl_backward)))


def in_a_kl_form(patch):
    patch.setitem(KL_FORMS, "exact", KL_FORMS["sampled"])


def in_the_back_end(patch, ops=None):
    ops = ops or load_backend("numba")
    patch.setitem(vars(ops), "kl_backward", doubled(ops.kl_backward))


def in_place_of_a_twin(patch):
    ops = load_backend("numba")
    patch.setitem(vars(ops), "linear_backward", doubled(ops.linear_backward))


def in_the_models_file(patch):
    patch.setattr(nvdm, "decode_backward", doubled(nvdm.decode_backward))


def in_the_descent(patch):
    patch.setattr(nvdm.Thinning, "step", lambda *_: None)


@pytest.mark.parametrize(
    "swap",
    [
        *(as_a_class_attribute, in_a_kl_form, in_the_back_end, in_place_of_a_twin),
        *(in_the_models_file, in_the_descent),
    ],
)
def test_a_function_that_is_swapped_in_is_used_even_in_mid_training(swap):
    usual, changed = small().partial_fit(COUNTS), small().partial_fit(COUNTS)
    with pytest.MonkeyPatch.context() as patch:
        swap(patch)
        changed.partial_fit(COUNTS)
    assert not np.allclose(usual.partial_fit(COUNTS).params["R"], changed.params["R"], atol=1e-7)
    assert small().fit(COUNTS).trainer.twin


def test_the_numpy_back_end_never_takes_a_twin(monkeypatch):
    ops = load_backend("numpy")
    for name in [*vars(ops)]:
        monkeypatch.delitem(vars(ops), name)
    in_the_back_end(monkeypatch, ops)
    assert small(backend="numpy").fit(COUNTS).trainer.twin is None


def test_an_edited_source_file_is_used(monkeypatch):
    read = twins.Path.read_text
    monkeypatch.setattr(twins.Path, "read_text", lambda *a, **k: read(*a, **k) + "beta = 2")
    monkeypatch.setattr(twins, "source_digest", twins.source_digest.__wrapped__)
    assert small().fit(COUNTS).trainer.twin is None


def test_a_subclass_that_changes_the_loss_is_obeyed():
    class Frozen(st.NVDM):
        def loss_and_grads(self, params, batch, rng):
            loss, grads = super().loss_and_grads(params, batch, rng)
            return loss, grads | {"R": 0 * grads["R"]}

    once, twice = (small(Frozen, epochs=n).fit(COUNTS).params for n in (1, 2))
    assert np.array_equal(once["R"], twice["R"]) and not np.array_equal(once["b"], twice["b"])


def test_weights_that_a_subclass_replaces_are_the_ones_trained():
    class Replacing(st.NVDM):
        def step(self, batch, moment):
            self.params["R"] = self.params["R"] / 2
            return super().step(batch, moment)

    fast, plain = (small(Replacing, backend=name).fit(COUNTS) for name in ("numba", "numpy"))
    assert_allclose(fast.params["R"], plain.params["R"], atol=1e-9)


@pytest.mark.parametrize(
    "kind, option",
    [
        *((st.NVDM, o) for o in ({"n_samples": 2}, {"kl": "sampled"}, {"alternate": True})),
        *((st.TiedNVDM, o) for o in ({"clip_norm": 0.1}, {"optimiser": "momentum"})),
        *((st.ReplicatedSoftmax, o) for o in ({"method": "cd"}, {"centring": False})),
        (st.ReplicatedSoftmax, {"sparsity_cost": 0.1}),
        (st.OverReplicatedSoftmax, {"data_term": "sampled"}),
        (st.OverReplicatedSoftmax, {"pretraining": "stretched"}),
        (st.OverReplicatedSoftmax, {"max_feedback": 0.1}),
        (st.NASM, {"residual": True}),
    ],
)
def test_an_option_that_no_twin_covers_takes_the_composed_step(kind, option):
    model = kind(n_components=3, **option, **QUIET)
    assert model.fit(PAIRS[:40] if kind is st.NASM else COUNTS).trainer.twin is None
