"""Over-Replicated Softmax (Srivastava, Salakhutdinov and Hinton, 2013): a deep Boltzmann machine.

Above Replicated Softmax sits a second hidden layer: M latent words, with counts u, that share
the visible words' weights. It adds no parameters, and acts as a prior on h that matters most
for short documents.

    E(v, h, u) = -h W (v + u) - b . (v + u) - (D + M) a . h                        (orsm.1)

That is Replicated Softmax on D + M words, so Z is its Z_{D+M}, and its samplers serve here too.
Summing out u, with g(h) = a . h + logsumexp(b + h W),

    log p(v) = b . v + log sum_h exp(h . (W v + D a) + M g(h)) - log Z_{D+M}       (orsm.2)

The sum no longer factorises. `sampling.mean_field` fits independent units mu and a distribution
nu for the latent words, which give a bound, and the gradient of that bound:

    log p(v) >= b . v + mu . (W v + D a) + M g(mu) + H(mu) - log Z_{D+M}           (orsm.5)
    d / d W   = mu (v + M nu)^T - E_model[h (v + u)^T]                             (orsm.6)

Three additions are not in the paper. Two sample the true posterior, with `sampling.posterior`:
`bound="annealed"` estimates the sum in (orsm.2), and `data_term="sampled"` follows its gradient.
`max_feedback` keeps many latent words from giving every document the same features.

`standalone/over_replicated_softmax.py` has the same model with no options. To follow training
here, start at `step`.
"""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from scipy.special import entr, expit, logsumexp

from .. import sampling as reference
from ..arrays import Array, Grads, Params, Sparse
from ..base.boltzmann import AIS_RUNS, AIS_STEPS, MOST_STARTS, RECIPES, Boltzmann, HowToGetZ
from ..base.checkpoints import Checkpoint
from ..base.options import check, one_of, whole
from ..data.counts import by_chunks, lengths_of
from ..errors import InputError
from ..evaluation import Likelihood
from ..evaluation.partition import every_state
from ..sampling import NUMPY, Samplers
from ..training import Moment, chunks
from ..training.boltzmann import BoltzmannTrainer
from ..training.chains import Batch, Sample, unpack
from . import replicated_softmax as rsm


def one_pass(from_words: Array, lengths: Array, M: int) -> Array:
    """mu, if the latent words simply repeated the document: u = (M / D) v.

    mu = sigmoid((D + M) / D * (W v + D a))                                        (orsm.7)
    """
    return expit((1 + M / np.maximum(lengths, 1))[:, None] * from_words)


class Posterior(NamedTuple):
    mu: Array  # (B, K): p(h = 1)
    nu: Array  # (B, V): the distribution of each latent word
    bound: Array  # (B,): equation (orsm.5), without its log Z


def infer(
    params: Params,
    *,
    v: Sparse,
    lengths: Array,
    M: int,
    steps: int = 50,
    tolerance: float = 1e-4,
    ops: Samplers = NUMPY,
) -> Posterior:
    """Mean-field inference, starting from the one-pass guess."""
    W, a, b = unpack(params)
    from_words = ops.hidden_input(W, a, v, lengths)
    mu = one_pass(from_words, lengths, M)
    mu, nu, g = ops.mean_field(W, a, b, from_words, mu, M, steps, tolerance)
    entropy = (entr(mu) + entr(1 - mu)).sum(axis=1)
    return Posterior(mu, nu, v @ b + (mu * from_words).sum(axis=1) + M * g + entropy)


def loss_and_grads(
    params: Params, *, batch: Batch, noise: Sample, M: int, ops: Samplers = NUMPY, **how: Any
) -> tuple[float, Grads]:
    """The gradient of minus the bound, where `noise` samples the model at D + M words.

    mu and nu depend on the parameters too. But they are at a maximum of the bound, where moving
    them changes nothing, so they can be held fixed. `how` goes to `infer`. Training stops that
    early, and so follows the gradient of a slightly looser bound.
    """
    v, lengths, weights = batch
    mu, nu, bound = infer(params, v=v, lengths=lengths, M=M, ops=ops, **how)
    seen = rsm.statistics(Sample(mu, v, lengths, weights), ops)
    latent = rsm.statistics(Sample(mu, nu, np.ones_like(lengths), M * weights), ops)
    data = {name: seen[name] + latent[name] for name in seen}
    return rsm.contrast(params, -float((weights * bound).sum()), data, rsm.statistics(noise, ops))


def sampled_loss_and_grads(
    params: Params, *, batch: Batch, h: Array, noise: Sample, M: int, ops: Samplers = NUMPY
) -> tuple[float, Grads]:
    """Not in the paper: the gradient of -log p(v) itself, where `h` samples p(h | v).

        d / d W = E[h (v + M softmax(b + h W))^T | v] - E_model[h (v + u)^T]       (orsm.11)

    The loss leaves out the posterior's entropy, which a sample does not give.
    """
    W, a, b = unpack(params)
    v, lengths, weights = batch
    p, g = ops.word_distribution(W, a, b, h)
    log_weight = v @ b + (h * ops.hidden_input(W, a, v, lengths)).sum(axis=1) + M * g
    seen = rsm.statistics(Sample(h, v, lengths, weights), ops)
    imagined = rsm.statistics(Sample(h, p, np.ones_like(lengths), M * weights), ops)
    data = {name: seen[name] + imagined[name] for name in seen}
    data_loss = -float((weights * log_weight).sum())
    return rsm.contrast(params, data_loss, data, rsm.statistics(noise, ops))


def sample_units(
    params: Params,
    *,
    batch: Batch,
    M: int,
    sweeps: int,
    rng: np.random.Generator,
    ops: Samplers = NUMPY,
) -> Array:
    """One h for each document, which comes nearer to a draw from p(h | v) with every sweep."""
    W, a, b = unpack(params)
    from_words = ops.hidden_input(W, a, batch.v, batch.lengths)
    return reference.draw_posterior(W, a, b, from_words, np.full(sweeps, M), rng, ops)[0]


def pretraining_loss_and_grads(
    params: Params, *, batch: Batch, noise: Array, M: int, ops: Samplers = NUMPY
) -> tuple[float, Grads]:
    """The paper's pretraining: CD-1 on the document stretched to D + M words.     (orsm.8)

    The reconstruction is not sampled: it is v = D p and u = M p. `noise` is (B, K) uniforms.
    """
    W, a, b = unpack(params)
    v, lengths, weights = batch
    stretched = Batch(v.multiply((1 + M / lengths)[:, None]).tocsr(), lengths + M, weights)

    h = noise < one_pass(ops.hidden_input(W, a, v, lengths), lengths, M)
    p, _ = ops.word_distribution(W, a, b, h.astype(W.dtype))
    words = stretched.lengths[:, None] * p
    mu = expit(ops.hidden_input(W, a, words, stretched.lengths))

    reconstruction = Sample(mu, words, stretched.lengths, weights)
    return rsm.loss_and_grads(params, batch=stretched, noise=reconstruction, ops=ops)


def limit_feedback(params: Params, *, M: int, limit: float, ops: Samplers = NUMPY) -> None:
    """Not in the paper: shrink W, in place, until the latent words cannot outvote the document.

    The units move the latent words, which move the units. With every unit half on, and p the
    words' distribution there, one round of mean-field multiplies a small change in mu by

        J = (M / 4) W (diag(p) - p p^T) W^T                                        (orsm.12)

    Along an eigenvector whose eigenvalue is above 1, the change feeds on itself. So each direction
    whose eigenvalue is above `limit` is scaled back to it. The biases follow, and p stays as it is.
    """
    W, a, b = unpack(params)
    p = ops.word_distribution(W, a, b, np.full((1, len(W)), 0.5, W.dtype))[0][0]
    scaled = ((W - (W * p).sum(axis=1, keepdims=True)) * np.sqrt(p)).T
    gains, directions = np.linalg.eigh(M / 4 * ops.correlation(scaled, scaled))
    kept = np.sqrt(limit / np.maximum(gains, limit))
    shrink = np.einsum("ik,k,jk->ij", directions, kept, directions).astype(W.dtype)
    new_W = ops.correlation(shrink, W)  # shrink is symmetric, so this is shrink @ W
    b += (W - new_W).sum(axis=0) / 2
    W[:], a[:] = new_W, (shrink * a).sum(axis=1)


def step(params: Params, counts: Sparse, moment: Moment, trainer: BoltzmannTrainer) -> float:
    """Learn from one batch of documents: sample, gradient, update."""
    options, ops, batch = trainer.options, trainer.ops, trainer.batch(counts)
    M, pretraining = trainer.M, moment.progress < trainer.pretrain_fraction

    if pretraining and options["pretraining"] == "stretched":
        uniforms = moment.rng.random((len(batch.lengths), len(params["a"])))
        loss, grads = pretraining_loss_and_grads(params, batch=batch, noise=uniforms, M=M, ops=ops)
    elif pretraining or M == 0:  # as Replicated Softmax
        noise = trainer.sample_model(params, batch, moment, M=0)
        loss, grads = rsm.loss_and_grads(params, batch=batch, noise=noise, ops=ops)
    elif options["data_term"] == "sampled":  # not in the paper
        noise = trainer.sample_model(params, batch, moment, M)
        sweeps = options["mean_field_steps"]
        h = sample_units(params, batch=batch, M=M, sweeps=sweeps, rng=moment.rng, ops=ops)
        loss, grads = sampled_loss_and_grads(params, batch=batch, h=h, noise=noise, M=M, ops=ops)
    else:
        noise = trainer.sample_model(params, batch, moment, M)
        mean_field = {"steps": options["mean_field_steps"], "tolerance": 0.01}
        loss, grads = loss_and_grads(params, batch=batch, noise=noise, M=M, ops=ops, **mean_field)
    loss += trainer.add_penalties(params, grads, batch)

    trainer.descent.step(params, grads, moment)
    if trainer.max_feedback and M and not pretraining:  # not in the paper
        limit_feedback(params, M=M, limit=trainer.max_feedback, ops=ops)
    return loss


def exact_unnormalised(params: Params, *, v: Sparse, lengths: Array, M: int) -> Array:
    """Equation (orsm.2) without its log Z, by adding up all 2^K states."""
    W, a, b = unpack(params)
    states = every_state(len(W))
    prior = M * reference.log_weights(W, a, b, states)
    from_words = reference.hidden_input(W, a, v, lengths)
    few = chunks(len(from_words), 2**21 // len(states))
    return v @ b + np.concatenate(
        [logsumexp(from_words[i] @ states.T + prior, axis=1) for i in few]
    )


def annealed_unnormalised(
    params: Params,
    *,
    v: Sparse,
    lengths: Array,
    M: int,
    steps: int,
    rng: np.random.Generator,
    ops: Samplers = NUMPY,
) -> Array:
    """Not in the paper: equation (orsm.2) without its log Z, by one annealed run a document."""
    W, a, b = unpack(params)
    x = ops.hidden_input(W, a, v, lengths)
    return v @ b + reference.anneal_latent_words(W, a, b, x, M, steps=steps, rng=rng, ops=ops)


def _n_directions(features: Array) -> float:
    """(sum of variances)^2 / sum of variances^2, along the principal axes: n, if n are equal."""
    centred = features - features.mean(axis=0, dtype=np.float64)
    scatter = np.einsum("bi,bj->ij", centred, centred)
    return float(np.trace(scatter) ** 2 / max((scatter**2).sum(), 1e-300))


Self = TypeVar("Self", bound="OverReplicatedSoftmax")

_REAL_WORDS_TO_A_LATENT_ONE = 5  # in the median document, for n_latent_words="auto"
_SAFE_FEEDBACK = 0.1  # well under 1, since (orsm.12) holds only near mu = 1/2
_PAPER = RECIPES["paper"] | {
    "method": "pcd",
    "gibbs_steps": 20,
    "rising_steps": False,
    "schedule": "inverse",
}


@dataclass(eq=False)
class OverReplicatedSoftmax(Boltzmann):
    """`n_latent_words` is M. The other options are Replicated Softmax's, and those below.

    With `n_latent_words="auto"`, `fit` chooses M, and `n_latent_words_` gives it.

    `log_likelihood` is the mean-field bound. With `bound="annealed"` it is a far tighter one, from
    `n_samples` runs of `latent_steps` for each document. `exact_log_likelihood` is for few units.
    """

    name: ClassVar[str] = "over-rsm"
    recipes: ClassVar[dict[str, dict[str, Any]]] = RECIPES | {"paper": _PAPER}
    training_step = staticmethod(step)

    n_latent_words: int | str = 10
    _: KW_ONLY
    pretraining: str | None = None
    pretrain_fraction: float | None = None
    mean_field_steps: int | None = None
    data_term: str = "mean-field"
    max_feedback: float | str | None = None

    @property
    def n_latent_words_(self) -> int:
        """The M of the trained model."""
        if not self.params:
            raise AttributeError("n_latent_words_ is known only after fit")
        return self._M

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        *,
        validation: Any = None,
        checkpoint: Checkpoint | None = None,
    ) -> Self:
        """As any topic model's, with a warning if the features have collapsed."""
        super().fit(X, y, validation=validation, checkpoint=checkpoint)
        counts = self._counts(X)
        rows = np.flatnonzero(lengths_of(counts))
        self._warn_of_collapse(counts[rows[:: 1 + len(rows) // 500]])
        return self

    def fast_transform(self, X: Any) -> Array:
        """The features of equation (orsm.7): one pass, in place of mean-field's many."""
        W, a, M = self.components, self.params["a"], self._M

        def features(counts: Sparse) -> Array:
            lengths = lengths_of(counts).astype(self.dtype)
            return one_pass(self.ops.hidden_input(W, a, counts, lengths), lengths, M)

        return by_chunks(features, self._counts(X), len(W))

    def exact_log_likelihood(self, X: Any) -> Array:
        """Equation (orsm.2), for a model small enough to enumerate."""
        counts, M = self._counts(X), self._M
        lengths = lengths_of(counts)
        unnormalised = exact_unnormalised(self._params64(), v=counts, lengths=lengths, M=M)
        return unnormalised - self.log_partition(lengths, method="exact")

    def likelihood(
        self,
        counts: Sparse,
        *,
        method: str = "auto",
        n_runs: int = AIS_RUNS,
        steps: int = AIS_STEPS,
        random_state: int | None = 0,
        n_starts: int = MOST_STARTS,
        bound: str = "mean-field",
        n_samples: int = 2,
        latent_steps: int = 30,
    ) -> Likelihood:
        check("bound", bound, one_of("mean-field", "annealed"))
        for_Z = HowToGetZ(method, n_runs, steps, random_state, n_starts)
        if bound == "mean-field" or self._M == 0:  # at M = 0 mean-field is exact
            unnormalised = by_chunks(self._unnormalised, counts, counts.shape[1])
            name = "mean-field bound" if self._M else ""
            return self._normalised(counts, unnormalised, name, for_Z)

        rng = np.random.default_rng(None if random_state is None else [random_state, 1])  # not Z's
        log_w = np.array([self._annealed(counts, latent_steps, rng) for _ in range(n_samples)])
        name = f"annealed bound, {n_samples} x {latent_steps} steps a document"
        found = self._normalised(counts, logsumexp(log_w, axis=0) - np.log(n_samples), name, for_Z)

        lengths = lengths_of(counts)
        per_word = log_w[:, lengths > 0] / lengths[lengths > 0]
        if n_samples == 1 or not per_word.size:  # there is no spread to measure
            return found
        error = np.sqrt(per_word.var(axis=0, ddof=1).sum() / n_samples) / per_word.shape[1]
        return found._replace(error=float(np.hypot(found.error, error)))

    @property
    def _M(self) -> int:
        if self.n_latent_words != "auto":
            return int(self.n_latent_words)
        if not hasattr(self, "_chosen_M"):
            raise InputError("n_latent_words='auto' is chosen by fit: fit again, or give a number")
        return self._chosen_M

    def initial_params(self, log_unigram: Array, rng: np.random.Generator) -> Params:
        return rsm.new_params(self.n_components, log_unigram, rng)

    def word_weights(self) -> Array:
        return self.params["W"]

    def _begin(self, log_unigram: Array, counts: Sparse, rows: Array, rng: Any) -> None:
        median = float(np.median(lengths_of(counts)[rows]))
        if self.n_latent_words == "auto":
            self._chosen_M = max(round(median / _REAL_WORDS_TO_A_LATENT_ONE), 1)
        else:
            vars(self).pop("_chosen_M", None)
        if median < self._M:
            warnings.warn(
                f"{self._M} latent words outnumber the {median:g} real ones of the median "
                "document, and may drown them out. Try fewer, or n_latent_words='auto'.",
                stacklevel=4,
            )
        super()._begin(log_unigram, counts, rows, rng)

    def prepare(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        M = self._M
        super().prepare(counts, rows, rng)
        self.trainer.chosen_M = M
        # Many latent words sharpen a Replicated Softmax's p(h) until one mode takes all, and
        # training does not recover from such a start.
        too_short = np.median(self.trainer.lengths) < 2 * M
        if not (self.options["pretraining"] == "auto" and too_short):
            self.trainer.pretrain_fraction = self.options["pretrain_fraction"]
        if self.options["max_feedback"] != "auto":
            self.trainer.max_feedback = self.options["max_feedback"]
        elif too_short:
            self.trainer.max_feedback = _SAFE_FEEDBACK

    def _warn_of_collapse(self, counts: Sparse) -> None:
        """Mean-field starts from the one-pass features, and should not lose most of what varies."""
        lengths = lengths_of(counts).astype(self.dtype)
        from_words = self.ops.hidden_input(self.params["W"], self.params["a"], counts, lengths)
        before = _n_directions(one_pass(from_words, lengths, self._M))
        after = _n_directions(self._infer(counts).mu)
        if max(after, 1) < before / 4:
            warnings.warn(
                f"the features have collapsed: `transform`'s vary in about {after:.0f} directions, "
                f"and `fast_transform`'s in {before:.0f}. Use those, or train with fewer latent "
                f"words or with max_feedback={_SAFE_FEEDBACK}.",
                stacklevel=3,
            )

    def _infer(self, counts: Sparse) -> Posterior:
        lengths = lengths_of(counts).astype(self.dtype)
        v = counts.astype(self.dtype)
        return infer(self.params, v=v, lengths=lengths, M=self._M, ops=self.ops)

    def features(self, counts: Sparse) -> Array:
        return self._infer(counts).mu

    def _unnormalised(self, counts: Sparse) -> Array:
        return self._infer(counts).bound

    def _annealed(self, counts: Sparse, steps: int, rng: np.random.Generator) -> Array:
        def run(some: Sparse) -> Array:
            v, lengths = some.astype(self.dtype), lengths_of(some).astype(self.dtype)
            return annealed_unnormalised(
                self.params, v=v, lengths=lengths, M=self._M, steps=steps, rng=rng, ops=self.ops
            )

        return by_chunks(run, counts, max(counts.shape[1], steps * self.n_components))

    def _validation_likelihood(self, counts: Sparse, **how: Any) -> Array:
        if self.data_term == "sampled":  # which has no reason to keep mean-field's bound tight
            how |= {"bound": "annealed", "n_samples": 1}
        return super()._validation_likelihood(counts, **how)

    def _arrays(self) -> Params:
        chosen = {"n_latent_words": np.array([self._M])} if self.n_latent_words == "auto" else {}
        return super()._arrays() | chosen

    def _restore(self, arrays: Params) -> None:
        super()._restore(arrays)
        if self.n_latent_words == "auto":
            self._chosen_M = int(arrays["n_latent_words"][0])
            check("n_latent_words", self._chosen_M, whole(0))

    def _start_blank(self, rng: Any) -> None:
        super()._start_blank(rng)
        self._chosen_M = 0
