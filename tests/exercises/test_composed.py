import hashlib
import inspect

import numpy as np
import pytest

from scratchtopics.exercises.exercise import SIZES
from scratchtopics.exercises.tracks.composed import composed_exercises


def loaded(exercise):
    namespace = {"__name__": "answer"}
    exec(exercise.stub, namespace)
    return namespace


def complex_step_backward(forward):
    """Exact to rounding, since every step on the menus is analytic: f(x + ih) = f(x) + ih f'(x)."""
    parameters = inspect.signature(forward).parameters.values()
    names = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]

    def backward(d_y, cache):
        given = {p.name: getattr(cache, p.name) for p in parameters}
        given |= {name: given[name].astype(complex) for name in names}
        grads = {name: np.zeros(given[name].shape) for name in names}
        for name in names:
            for index in np.ndindex(grads[name].shape):
                given[name][index] += 1e-30j
                grads[name][index] = (forward(**given)[0].imag * d_y).sum() / 1e-30
                given[name][index] -= 1e-30j
        return grads

    return backward


@pytest.mark.parametrize(
    "seed", [5, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (0, 1, 2, 3, 4, 6, 7))]
)
def test_the_stub_fails_a_right_answer_passes_and_a_friends_does_not(seed):
    rng = np.random.default_rng(seed)
    for mine, friends in zip(composed_exercises(seed), composed_exercises(seed + 100)):
        assert mine.solution is None and mine.name == friends.name
        with pytest.raises(NotImplementedError):
            mine.judge(loaded(mine)["backward"], rng, 1)
        right = complex_step_backward(loaded(mine)["forward"])
        assert [mine.judge(right, rng, size) for size in SIZES] == [None] * len(SIZES)
        assert mine.judge(complex_step_backward(loaded(friends)["forward"]), rng, 2) is not None


def test_a_class_of_a_hundred_all_get_different_ops():
    for stubs in zip(*([e.stub for e in composed_exercises(seed)] for seed in range(100))):
        assert len(set(stubs)) == 100


def test_a_seed_gives_the_same_op_in_every_release():
    """Students' folders hold these stubs, and are judged against the same seed's op later."""
    digest = hashlib.sha256()
    for exercise in composed_exercises(7):
        digest.update(exercise.stub.partition("def forward")[2].encode())
    assert digest.hexdigest()[:12] == "41ff40036591"
