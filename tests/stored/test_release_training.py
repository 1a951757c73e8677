"""A seed gives what it gave in the release, whether training starts afresh or is resumed."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from record_release import RELEASE, RUNS, STOPPED, outputs, train

import scratchtopics as st

RECORDED = dict(map(json.loads, (RELEASE / "outputs.jsonl").read_text().splitlines()))


def assert_as_recorded(model, run):
    found = outputs(model)
    for key, values in RECORDED[run].items():
        assert_allclose(np.ravel(found[key]), values, rtol=1e-6, atol=1e-12, err_msg=key)


@pytest.mark.parametrize("run", RUNS)
def test_the_same_seed_gives_the_same_results(run):
    assert_as_recorded(train(run), run)


@pytest.mark.parametrize("run", STOPPED)
def test_a_run_stopped_midway_ends_as_the_unbroken_one(run, tmp_path):
    path = shutil.copy(RELEASE / f"{run}.checkpoint", tmp_path)
    [first_epoch] = st.load(path).history
    model = train(run, checkpoint=st.Checkpoint(path, resume=True))
    assert model.history[0] == first_epoch  # its time too, so it was not redone
    assert_as_recorded(model, run)
