"""Neural and undirected models of text, from scratch in NumPy and Numba."""

from importlib import import_module
from typing import TYPE_CHECKING

from .moved import MOVED

__version__ = "0.1.0"

# A name is imported when it is first used, so that `scratchtopics --help` need not wait for SciPy.
# A new one goes both in this table and in the imports below, which editors and mypy read.
_EXPORTS: dict[str, list[str]] = {
    "data": ["Corpus", "Pairs", "datasets", "read_corpus", "read_pairs"],
    "errors": ["InputError"],
    "evaluation": ["Evaluation", "Retrieval", "ranking_metrics"],
    "exercises": [],
    "gradcheck": [
        "assert_gradients",
        "check_gradients",
        "check_layer",
        "check_loss",
        "numerical_gradient",
    ],
    "models": [
        "LDA",
        "NASM",
        "NVDM",
        "AttentionBaseline",
        "Checkpoint",
        "ConstrainedPoisson",
        "LSTMBaseline",
        "NotFitted",
        "OverReplicatedSoftmax",
        "PoissonRBM",
        "ReplicatedSoftmax",
        "TiedNVDM",
        "TopicModel",
        "Unigram",
        "load",
        "option",
        "register",
    ],
    "ops": [],
    "plots": [],
    "sampling": [],
    "training": ["Diverged"],
    "variational": [],
}

if TYPE_CHECKING:
    from . import exercises, ops, plots, sampling, variational
    from .data import Corpus, Pairs, datasets, read_corpus, read_pairs
    from .errors import InputError
    from .evaluation import Evaluation, Retrieval, ranking_metrics
    from .gradcheck import (
        assert_gradients,
        check_gradients,
        check_layer,
        check_loss,
        numerical_gradient,
    )
    from .models import (
        LDA,
        NASM,
        NVDM,
        AttentionBaseline,
        Checkpoint,
        ConstrainedPoisson,
        LSTMBaseline,
        NotFitted,
        OverReplicatedSoftmax,
        PoissonRBM,
        ReplicatedSoftmax,
        TiedNVDM,
        TopicModel,
        Unigram,
        load,
        option,
        register,
    )
    from .training import Diverged
else:
    _HOMES = {name: package for package, names in _EXPORTS.items() for name in names}
    __all__ = [name for name in (*_HOMES, *_EXPORTS) if name != "plots"]  # it loads Matplotlib

    def __getattr__(name: str) -> object:
        if name in _EXPORTS or f"{__name__}.{name}" in MOVED:
            return import_module(f".{name}", __name__)
        if name in _HOMES:  # `from .package import name`, which also finds a submodule
            return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES, *_EXPORTS})
