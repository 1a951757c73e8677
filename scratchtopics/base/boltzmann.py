"""What the classes of Replicated Softmax and Over-Replicated Softmax share: options, checkpoints
of the chains, and estimates of Z. Training and the mathematics are in the models' own files."""

import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from .. import sampling
from ..arrays import Array, Params, Sparse
from ..data import Vocabulary
from ..data.counts import by_chunks, lengths_of, log_counts, log_unigram
from ..errors import InputError
from ..evaluation import Likelihood
from ..evaluation.partition import (
    Partition,
    annealed_partition,
    exact_partition,
    is_quick_to_enumerate,
)
from ..training import Descent, Task, chains
from ..training.boltzmann import (
    BoltzmannTrainer,
    CentredDescent,
)
from ..training.chains import unpack
from .options import check_how
from .storage import under
from .topic_model import TopicModel

Self = TypeVar("Self", bound="Boltzmann")

_TUNED: dict[str, Any] = {
    "method": "tempered",
    "gibbs_steps": 1,
    "rising_steps": False,
    "log_counts": False,
    "weight_by_length": True,
    "centring": True,
    "optimiser": "adam",
    "learning_rate": 5e-3,
    "schedule": "linear",
    "weight_decay": 0.3,
    "smoothing": 1.0,
    "epochs": 90,
    "validation_fraction": 0.03,
    "pretraining": "auto",
    "pretrain_fraction": 0.6,
    "mean_field_steps": 3,
    "max_feedback": 0.0,
}
RECIPES: dict[str, dict[str, Any]] = {
    "tuned": _TUNED,
    "features": {
        **_TUNED,
        "method": "cd",
        "log_counts": True,
        "learning_rate": 0.015,
        "epochs": 40,
        "pretraining": "rsm",
        "pretrain_fraction": 0.9,
        "max_feedback": "auto",
        "validation_fraction": 0.0,
    },
    "paper": {
        "method": "cd",
        "gibbs_steps": 5,
        "rising_steps": True,
        "log_counts": True,
        "weight_by_length": False,
        "centring": False,
        "optimiser": "momentum",
        "learning_rate": 1e-3,
        "schedule": "constant",
        "weight_decay": 0.0,
        "smoothing": 0.0,
        "epochs": 1000,
        "validation_fraction": 0.0,
        "pretraining": "stretched",
        "pretrain_fraction": 0.5,
        "mean_field_steps": 5,
        "max_feedback": 0.0,
    },
}

AIS_RUNS, AIS_STEPS = 128, 800  # of AIS, unless others are asked for
_VALIDATIONS = 12  # in a whole run: each needs an estimate of Z
MOST_STARTS = 2000  # documents, and likewise words, that a search for peaks starts from
_MOST_ENUMERATED = 2**28  # states times words, for the exact gradient


class HowToGetZ(NamedTuple):
    method: str
    n_runs: int
    steps: int
    random_state: int | None
    n_starts: int


@dataclass(eq=False)
class Boltzmann(TopicModel):
    recipes: ClassVar[dict[str, dict[str, Any]]] = RECIPES

    n_components: int = 50
    _: KW_ONLY
    batch_size: int = 128
    patience: int = 1000  # the score is noisy until the rate has fallen, so run to the end
    n_chains: int = 64
    sparsity_cost: float = 0.0
    sparsity_target: float = 0.1
    recipe: str = "tuned"
    method: str | None = None
    gibbs_steps: int | None = None
    rising_steps: bool | None = None
    log_counts: bool | None = None
    weight_by_length: bool | None = None
    centring: bool | None = None
    optimiser: str | None = None
    learning_rate: float | None = None
    schedule: str | None = None
    weight_decay: float | None = None
    smoothing: float | None = None
    validation_fraction: float | None = None
    epochs: int | None = None

    trainer: BoltzmannTrainer = field(init=False, repr=False)

    @classmethod
    def from_params(
        cls: type[Self], *, W: Any, a: Any, b: Any, vocab: Any = None, **options: Any
    ) -> Self:
        """A model with these weights, in float64 unless `dtype` says otherwise.

        It has seen no data, so the unigram that `evaluate` puts beside it is uniform.
        """
        W, a, b = (np.asarray(x, np.float64) for x in (W, a, b))
        if W.ndim != 2 or not W.size or (a.shape, b.shape) != (W.shape[:1], W.shape[1:]):
            raise InputError(
                f"W, a and b must be (K, V), (K,) and (V,), not {W.shape}, {a.shape} and {b.shape}"
            )
        if not all(np.isfinite(x).all() for x in (W, a, b)):
            raise InputError("W, a and b must be finite")
        if vocab is not None and len(vocab) != len(b):
            raise InputError(f"vocab has {len(vocab)} words, but b has {len(b)}")
        model = cls(**{"dtype": "float64", **options, "n_components": len(W)})
        model._check_options()
        model.vocab = Vocabulary.unnamed(len(b)) if vocab is None else Vocabulary(vocab)
        model.word_counts = np.zeros(len(b), np.int64)
        model._start({"W": W, "a": a, "b": b})
        return model

    def log_partition(self, lengths: Any, method: str = "auto", **how: Any) -> Array:
        """log Z for documents of each length, with a warning if it is in doubt.

        method: "exact", "ais", or "auto" for exact where that is quick. AIS takes `n_runs`,
        `steps` (to each doubling of the length) and `random_state`.
        """
        partition = self.partition(lengths, method, **how)
        per_word = 1 / np.maximum(partition.lengths, 1) / max(len(partition.lengths), 1)
        if doubt := partition.doubt(per_word):
            warnings.warn(doubt, stacklevel=2)
        return partition.log_Z.reshape(np.shape(lengths))

    def partition(self, lengths: Any, method: str = "auto", **how: Any) -> Partition:
        """As `log_partition`, but with the separate runs and the lower bound to inspect."""
        self._require_fitted()
        check_how({"method": method, **how}, Boltzmann.likelihood)
        lengths = np.ravel(lengths).astype(np.float64)
        if not (np.isfinite(lengths) & (lengths >= 0)).all():
            raise InputError("lengths must be finite, and 0 or more")
        return self._partition(lengths, None, method, **how)

    # What a model file supplies.

    @property
    def _M(self) -> int:
        return 0

    def _unnormalised(self, counts: Sparse) -> Array:
        """log p(v) + log Z."""
        raise NotImplementedError

    # Training.

    def _as_modelled(self, counts: Sparse) -> Sparse:
        return log_counts(counts) if self.options["log_counts"] else counts

    def prepare(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        (K, V), options = self.params["W"].shape, self.options
        if options["method"] == "exact" and 2**K * max(V, 256) > _MOST_ENUMERATED:
            raise InputError(
                f"method='exact' adds up 2^{K} states by {V} words at every step, which is too "
                "many. Use fewer components, or method='tempered'."
            )
        descent = (CentredDescent if options["centring"] else Descent)(options, self.ops, 0.0)
        if isinstance(descent, CentredDescent):
            descent.mean_word = np.exp(log_unigram(self.word_counts)).astype(self.dtype)
        lengths, n_words = lengths_of(counts)[rows], max(float(self.word_counts.sum()), 1)
        # A model that was trained before has seen documents of which only the words are known.
        n_documents = len(rows) + (n_words / lengths.mean() if self.history else 0)
        self.trainer = BoltzmannTrainer(options, self.ops, descent, lengths, n_documents, n_words)

    def _carry_on(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        if hasattr(self, "trainer"):
            self.trainer.n_documents += len(rows)
        super()._carry_on(counts, rows, rng)

    def _task(self, counts: Sparse, rows: Array, held: Sparse) -> Task:
        self.trainer.n_words = float(self.word_counts.sum())
        every = max(self.options["epochs"] // _VALIDATIONS, 1)
        return super()._task(counts, rows, held)._replace(validate_every=every)

    def _training_state(self) -> Params:
        state = {f"optimiser/{name}": a for name, a in super()._training_state().items()}
        for M, some in self.trainer.chains.items():
            state |= {f"chains/{M}/{name}": a for name, a in chains.state_of(some).items()}
        return state

    def _resume(self, state: Params) -> None:
        super()._resume(under("optimiser/", state))
        for M in {0, self._M}:
            if saved := under(f"chains/{M}/", state):
                self.trainer.chains[M] = self.trainer.new_chains(M, np.random.default_rng())
                chains.resume(self.trainer.chains[M], saved)

    # Scoring.

    def _params64(self) -> Params:
        return {name: value.astype(np.float64) for name, value in self.params.items()}

    def _partition(
        self,
        lengths: Array,
        counts: Sparse | None,
        method: str,
        n_runs: int = AIS_RUNS,
        steps: int = AIS_STEPS,
        random_state: int | None = 0,
        n_starts: int = MOST_STARTS,
    ) -> Partition:
        W, a, b = unpack(self.params)
        lengths = lengths + self._M
        if method == "exact" or (method == "auto" and is_quick_to_enumerate(*W.shape)):
            return exact_partition(W, a, b, lengths)
        strongest_words = np.argsort(-np.abs(W).sum(axis=0), kind="stable")[:n_starts]
        starts = sampling.word_codes(W[:, strongest_words], a)
        if counts is not None:
            some = counts[:: 1 + counts.shape[0] // n_starts]
            codes = sampling.hidden_input(W, a, some, lengths_of(some)) > 0
            starts = np.concatenate([starts, codes])
        rng = np.random.default_rng(random_state)
        return annealed_partition(
            W, a, b, lengths, starts=starts, n_runs=n_runs, steps=steps, rng=rng, ops=self.ops
        )

    def likelihood(
        self,
        counts: Sparse,
        *,
        method: str = "auto",
        n_runs: int = AIS_RUNS,
        steps: int = AIS_STEPS,
        random_state: int | None = 0,
        n_starts: int = MOST_STARTS,
    ) -> Likelihood:
        unnormalised = by_chunks(self._unnormalised, counts, counts.shape[1])
        for_Z = HowToGetZ(method, n_runs, steps, random_state, n_starts)
        return self._normalised(counts, unnormalised, "", for_Z)

    def _normalised(
        self, counts: Sparse, unnormalised: Array, bound: str, how: HowToGetZ
    ) -> Likelihood:
        """Subtract log Z. `bound` names what `unnormalised` is, if it is not exact."""
        lengths, which, n_of_length = np.unique(
            lengths_of(counts), return_inverse=True, return_counts=True
        )
        partition = self._partition(lengths, counts, *how)
        values = unnormalised - partition.log_Z[which]

        n_of_length[lengths == 0] = 0
        share = n_of_length / np.maximum(lengths, 1) / max(n_of_length.sum(), 1)  # in (eval.1)
        notes = [
            bound,
            "Z by enumeration" if partition.exact else f"Z estimated by AIS, {how.n_runs} runs",
            "on round(log(1 + count))" if self.options["log_counts"] else "",
        ]
        return Likelihood(
            values,
            "bound" if bound else "exact" if partition.exact else "estimate",
            ", ".join(filter(None, notes)),
            partition.error(share),
            partition.doubt(share),
        )

    def _validation_likelihood(self, counts: Sparse, **how: Any) -> Array:
        how["method"] = "exact" if self.n_components <= 12 else "ais"
        return self.likelihood(counts, n_runs=32, steps=60, n_starts=200, **how).values
