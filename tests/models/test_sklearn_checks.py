"""scikit-learn's own checks of an estimator, with the reason for each that is expected to fail."""

import numpy as np
import pytest
from scipy import sparse
from test_topic_models import every_model, tiny

checks = pytest.importorskip("sklearn.utils.estimator_checks")
pytestmark = pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")

WHOLE = "counts must be whole numbers, and the check gives fractions"
NAMES = "what is learned is in params, history and vocab, with no trailing underscore"
WORDING = "the input is refused, but not in scikit-learn's words"

ALWAYS = {
    "check_no_attributes_set_in_init": NAMES,
    "check_dont_overwrite_parameters": NAMES,
    "check_dtype_object": "counts must be an array of numbers, not of objects",
    "check_positive_only_tag_during_fit": WORDING,
    "check_complex_data": WORDING,
    "check_estimators_empty_data_messages": WORDING,
    "check_estimators_nan_inf": WORDING,
    "check_n_features_in_after_fitting": WORDING,
    "check_fit2d_predict1d": WORDING,
}
ON_FRACTIONS = dict.fromkeys(
    [
        "check_dict_unchanged",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
        "check_estimator_sparse_tag",
        "check_estimators_dtypes",
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_estimators_pickle",
        "check_f_contiguous_array_estimator",
        "check_fit2d_1feature",
        "check_fit2d_1sample",
        "check_fit_check_is_fitted",
        "check_fit_idempotent",
        "check_fit_score_takes_y",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_n_features_in",
        "check_pipeline_consistency",
        "check_readonly_memmap_input",
        "check_transformer_data_not_an_array",
        "check_transformer_general",
    ],
    WHOLE,
)
WITH_NO_LIKELIHOOD = dict.fromkeys(
    ["check_fit_score_takes_y", "check_pipeline_consistency"], "the model has no score"
)


def failures(model):
    results = checks.check_estimator(model, on_fail=None, on_skip=None)
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def small(name):
    return tiny(name, epochs=1, backend="numpy", dtype="float64")  # BLAS rounds by row


@every_model
def test_only_the_listed_checks_fail(name):
    assert failures(small(name)).keys() <= (ALWAYS | ON_FRACTIONS).keys()


@every_model
def test_given_whole_numbers_the_rest_pass(name, monkeypatch):
    def whole(estimator, X, X_test=None, **_):
        if X_test is not None:
            return whole(estimator, X), whole(estimator, X_test)
        return X.ceil() if sparse.issparse(X) else np.ceil(X - X.min()).astype(X.dtype)

    monkeypatch.setattr(checks, "_enforce_estimator_tags_X", whole)
    model = small(name)
    expected = ALWAYS | (WITH_NO_LIKELIHOOD if model.why_no_likelihood else {})
    found = failures(model)
    assert {check: error for check, error in found.items() if check not in expected} == {}
