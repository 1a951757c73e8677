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

`standalone/over_replicated_softmax.py` has the same model with no options. To follow training
here, start at `step`.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import entr, expit, logsumexp

from .. import sampling as reference
from ..arrays import Array, Grads, Params, Sparse
from ..base.boltzmann import RECIPES, Boltzmann
from ..data.counts import by_chunks, lengths_of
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


def step(params: Params, counts: Sparse, moment: Moment, trainer: BoltzmannTrainer) -> float:
    """Learn from one batch of documents: sample, gradient, update."""
    options, ops, batch = trainer.options, trainer.ops, trainer.batch(counts)
    M, pretraining = int(options["n_latent_words"]), moment.progress < trainer.pretrain_fraction

    if pretraining and options["pretraining"] == "stretched":
        uniforms = moment.rng.random((len(batch.lengths), len(params["a"])))
        loss, grads = pretraining_loss_and_grads(params, batch=batch, noise=uniforms, M=M, ops=ops)
    elif pretraining or M == 0:  # as Replicated Softmax
        noise = trainer.sample_model(params, batch, moment, M=0)
        loss, grads = rsm.loss_and_grads(params, batch=batch, noise=noise, ops=ops)
    else:
        noise = trainer.sample_model(params, batch, moment, M)
        mean_field = {"steps": options["mean_field_steps"], "tolerance": 0.01}
        loss, grads = loss_and_grads(params, batch=batch, noise=noise, M=M, ops=ops, **mean_field)
    loss += trainer.add_penalties(params, grads, batch)

    trainer.descent.step(params, grads, moment)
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


_PAPER = RECIPES["paper"] | {
    "method": "pcd",
    "gibbs_steps": 20,
    "rising_steps": False,
    "schedule": "inverse",
}


@dataclass(eq=False)
class OverReplicatedSoftmax(Boltzmann):
    """`n_latent_words` is M. The other options are Replicated Softmax's, and those below.

    `log_likelihood` is the mean-field bound; `exact_log_likelihood` is there for few units.
    """

    name: ClassVar[str] = "over-rsm"
    recipes: ClassVar[dict[str, dict[str, Any]]] = RECIPES | {"paper": _PAPER}
    _bound: ClassVar[str] = "mean-field bound"
    training_step = staticmethod(step)

    n_latent_words: int = 10
    _: KW_ONLY
    pretraining: str | None = None
    pretrain_fraction: float | None = None
    mean_field_steps: int | None = None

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

    @property
    def _M(self) -> int:
        return int(self.n_latent_words)

    def initial_params(self, log_unigram: Array, rng: np.random.Generator) -> Params:
        return rsm.new_params(self.n_components, log_unigram, rng)

    def word_weights(self) -> Array:
        return self.params["W"]

    def prepare(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        super().prepare(counts, rows, rng)
        # Many latent words sharpen a Replicated Softmax's p(h) until one mode takes all, and
        # training does not recover from such a start.
        too_short = np.median(self.trainer.lengths) < 2 * self._M
        if not (self.options["pretraining"] == "auto" and too_short):
            self.trainer.pretrain_fraction = self.options["pretrain_fraction"]

    def _infer(self, counts: Sparse) -> Posterior:
        lengths = lengths_of(counts).astype(self.dtype)
        v = counts.astype(self.dtype)
        return infer(self.params, v=v, lengths=lengths, M=self._M, ops=self.ops)

    def features(self, counts: Sparse) -> Array:
        return self._infer(counts).mu

    def _unnormalised(self, counts: Sparse) -> Array:
        return self._infer(counts).bound
