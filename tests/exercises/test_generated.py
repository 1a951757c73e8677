"""Every generated task can be solved, and nothing but the student's own derivation solves it."""

import hashlib
from collections import Counter
from itertools import product

import numpy as np
import pytest
from generated_solvers import answer_file, loaded, solve
from scipy.special import expit, softmax

from scratchtopics import exercises, ops, sampling
from scratchtopics.exercises.attempts import Attempt
from scratchtopics.exercises.exercise import SIZES, WANTS_DIAGNOSIS
from scratchtopics.exercises.tracks.generated import generated_exercises
from scratchtopics.models import replicated_softmax as rsm

MINE = {e.name.removeprefix("generated_"): e for e in generated_exercises(3)}
FORMULAS = ["conditionals", "summed_out", "mean_field", "bound", "bound_gradients"]


@pytest.fixture(autouse=True)
def no_diagnosis_of_gradients():
    """It would take most of the time here, and has its own tests."""
    token = WANTS_DIAGNOSIS.set(False)
    yield
    WANTS_DIAGNOSIS.reset(token)


def judged(exercise, answer, size, seed=0):
    return exercise.judge(answer, np.random.default_rng([seed, size]), size)


def assert_solved_by_its_owner_alone(seed, sizes):
    for mine, neighbours in zip(generated_exercises(seed), generated_exercises(seed + 1)):
        for size in sizes:
            assert judged(mine, solve(mine.stub), size, seed) is None, (mine.name, seed, size)
        copied = judged(mine, solve(neighbours.stub), 1, seed)
        assert copied and not any(copied.parts.values()), (mine.name, seed)
        untouched = loaded(mine.stub)[mine.function]
        if mine.is_hunt:
            found = judged(mine, untouched, 1, seed)
            assert "not follow the energy" in found.message and not found.parts, seed
        else:
            with pytest.raises(NotImplementedError):
                judged(mine, untouched, 1, seed)


@pytest.mark.parametrize("seed, sizes", [(0, [2, 4]), (2**32 - 1, [1])])
def test_a_right_answer_passes_and_the_stub_and_a_neighbours_answer_fail(seed, sizes):
    assert_solved_by_its_owner_alone(seed, sizes)


@pytest.mark.slow
def test_that_holds_for_a_class_of_a_hundred():
    for seed in range(1, 101):
        assert_solved_by_its_owner_alone(seed, SIZES if seed % 20 == 0 else [1 + seed % 2])


def test_the_tasks_fill_the_weeks_and_differ_for_every_student():
    assert Counter(e.week for e in MINE.values()) == {1: 2, 2: 1, 3: 3, 4: 3}
    for variants in zip(*map(generated_exercises, range(30))):
        assert len({e.stub for e in variants}) == 30 and len({e.name for e in variants}) == 1
        for e in variants:
            assert e.is_generated and e.track == "generated" and len(set(e.hints)) == 3
            assert max(map(len, e.stub.splitlines())) <= 100 and "scratchtopics" not in e.stub


def test_a_seed_gives_the_same_tasks_in_every_release():
    """Students' folders hold these stubs, and are judged against the same seed's tasks later."""
    code = [e.stub.split('"""', 2)[2] for seed in range(10) for e in generated_exercises(seed)]
    assert hashlib.sha256("".join(code).encode()).hexdigest()[:12] == "d8665726dad6"


def library_conditionals(W, a, b, v, h):
    on = expit(sampling.hidden_input(W, a, v[None], v.sum(keepdims=True)))[0]
    return np.stack([1 - on, on], axis=1), sampling.word_distribution(W, a, b, h[None])[0][0]


def library_summed_out(W, a, b, v, h):
    F, _ = rsm.free_energy({"W": W, "a": a, "b": b}, v=v[None], lengths=v.sum(keepdims=True))
    return F[0], v.sum() * sampling.log_weights(W, a, b, h[None])[0]


def library_mean_field(W, U, a, b, v, M, mu, nu):
    return expit(W @ v + M * U @ nu + (v.sum() + M) * a), softmax(b + mu @ U)


@pytest.mark.parametrize("answer", [library_conditionals, library_summed_out, library_mean_field])
def test_the_published_formulas_earn_nothing(answer):
    found = judged(MINE[answer.__name__.removeprefix("library_")], answer, 1)
    assert list(found.parts.values()) == [False, False]


@pytest.mark.parametrize(
    "name, answer",
    [
        ("sample", ops.sample_backward),
        ("decoder", ops.word_likelihood_backward),
        ("attention", ops.attention_backward),
        ("hunt_gibbs", sampling.collapsed_sweeps),
    ],
)
def test_the_published_functions_do_not_pass(name, answer):
    assert Attempt(MINE[name], 5).of_function(answer).is_wrong


def test_listing_the_states_is_stopped_and_the_file_is_left_as_it_was():
    listing = """
    from itertools import product
    F = -logsumexp([-energy(W, a, b, v, np.array(s)) for s in product(LEVELS, repeat=len(a))])
    documents = product(np.eye(len(b)), repeat=int(v.sum()))
    return F, logsumexp([-energy(W, a, b, sum(words), h) for words in documents])"""
    exercise = MINE["summed_out"]
    text = exercise.stub.replace("    raise NotImplementedError", listing)
    file = loaded(text)
    energy = file["energy"]
    assert "calls `energy` more" in Attempt(exercise, 5).of_function(file["summed_out"]).message
    assert file["energy"] is energy

    # Under another name it gets by on small models, which shows that it is what the stub asks for.
    renamed = loaded(text.replace("energy(", "E("))["summed_out"]
    assert judged(exercise, renamed, 2) is None
    seen = []
    judged(exercise, lambda W, a, b, v, h: seen.extend([*W.shape, v.sum()]), 4)
    assert min(seen) >= 20


def test_the_updates_are_where_the_listed_bound_is_highest():
    exercise, rng = MINE["mean_field"], np.random.default_rng(0)
    file = loaded(exercise.stub)
    given = (*rng.normal(0, 0.3, (2, 2, 3)), *(rng.normal(0, 0.3, n) for n in (2, 3)), np.ones(3))

    def bound(mu, nu):
        total = 0
        for on, words in product(product([0, 1], repeat=2), product(range(3), repeat=2)):
            q = np.where(on, mu, 1 - mu).prod() * nu[list(words)].prod()
            state = np.where(on, file["ON"], file["OFF"]), np.bincount(words, minlength=3)
            total += q * (-file["energy"](*given, *state) - np.log(q))
        return total

    mu, nu = np.array([0.3, 0.8]), np.array([0.2, 0.3, 0.5])
    best_mu, best_nu = solve(exercise.stub)(*given, 2, mu, nu)
    for step in 1e-3 * rng.standard_normal((10, 3)):
        assert bound(best_mu + step[:2] * best_mu * (1 - best_mu), nu) < bound(best_mu, nu)
        assert bound(mu, softmax(np.log(best_nu) + step)) < bound(mu, best_nu)


def test_each_right_output_earns_its_part():
    exercise = MINE["bound_gradients"]
    right = solve(exercise.stub)

    def answer(*args):
        grads = right(*args)
        return grads | {"U": -grads["U"], "a": grads["a"][::-1]}

    found = judged(exercise, answer, 2)
    assert found.parts == {"W": True, "U": False, "a": False, "b": True}
    assert "Only the sign is wrong" in found.message and "U[0, " in found.values


@pytest.mark.parametrize("spoilt", ["words", "units"])
def test_a_sampler_must_draw_from_the_probabilities_that_it_reports(spoilt):
    exercise = MINE["hunt_gibbs"]

    class Loaded:
        """A generator that gives the likeliest unit, or the same word at every position."""

        def __init__(self, rng):
            self.random, self.binomial = rng.random, rng.binomial
            if spoilt == "words":
                self.random = lambda shape: np.broadcast_to(rng.random(shape[1:]), shape)
            else:
                self.binomial = lambda n, p: p > 0.5

    def answer(W, a, b, h, D, rng):
        return solve(exercise.stub)(W, a, b, h, D, Loaded(rng))

    assert "the draws are not" in Attempt(exercise, 5).of_function(answer).message


@pytest.mark.parametrize("name", [*FORMULAS, "hunt_gibbs"])
def test_junk_is_explained_and_does_not_crash_the_judge(name):
    for junk in None, "done", np.zeros((7, 9)), (None, None), (1, 2, 3, 4), {}, {"W": "x"}:
        assert judged(MINE[name], lambda *args, junk=junk: junk, 1).message


@pytest.mark.slow
def test_a_students_folder_passes_once_it_is_solved(tmp_path):
    exercises.start(tmp_path, seed=3, track="generated")
    assert {v.status for v in exercises.check(dir=tmp_path).verdicts} == {"not started"}
    for exercise in MINE.values():
        (tmp_path / f"{exercise.name}.py").write_text(answer_file(exercise))
    assert exercises.check(dir=tmp_path).ok
