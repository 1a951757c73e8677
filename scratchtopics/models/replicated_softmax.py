"""Replicated Softmax (Salakhutdinov and Hinton, 2009): a restricted Boltzmann machine for text.

A document of D words gets D softmax units that all share one set of weights, so only its counts
v matter. They are joined to K binary units h:

    E(v, h)     = -h W v - b . v - D a . h                                          (rsm.1)
    p(h=1 | v)  = sigmoid(W v + D a)                                                (rsm.2)
    v | h       ~ Multinomial(D, softmax(b + h W))                                  (rsm.3)
    log p(v)    = -F(v) - log Z_D,   F(v) = -b . v - sum_k softplus(W v + D a)_k    (rsm.4)

The factor D on the hidden bias keeps it in proportion to W v, however long the document is.
Learning raises the statistics of the data and lowers those of the model's own samples:

    d log p / d W = E_data[h v^T] - E_model[h v^T]                                  (rsm.5)

`standalone/replicated_softmax.py` has the same model with no options. To follow training here,
start at `step`, whose `trainer` is in `training.boltzmann`. The ways of getting E_model are in
`training.chains`: the default is `Tempered`, and the paper's is `Contrastive`. Z is in
`sampling.enumeration` and `sampling.ais`.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from .. import sampling as reference
from ..arrays import Array, Grads, Params, Sparse
from ..base.boltzmann import Boltzmann
from ..data.counts import lengths_of
from ..sampling import NUMPY, Samplers
from ..training import Moment
from ..training.boltzmann import BoltzmannTrainer
from ..training.chains import Batch, Sample, unpack


def energy(params: Params, *, v: Array | Sparse, h: Array, lengths: Array) -> Array:
    """E(v, h), equation (rsm.1).        v: (B, V)   h: (B, K)   lengths, E: (B,)"""
    W, a, b = unpack(params)
    return -(h * reference.hidden_input(W, a, v, lengths)).sum(axis=1) - v @ b


def free_energy(
    params: Params, *, v: Sparse, lengths: Array, ops: Samplers = NUMPY
) -> tuple[Array, Array]:
    """F(v) = -log sum_h exp(-E(v, h)), equation (rsm.4); and p(h = 1 | v), equation (rsm.2)."""
    W, a, b = unpack(params)
    x = ops.hidden_input(W, a, v, lengths)
    return -(v @ b) - ops.softplus(x).sum(axis=1), expit(x)


def statistics(sample: Sample, ops: Samplers = NUMPY) -> Grads:
    """-dE / d(W, a, b), summed over a weighted sample: h v^T, D h and v."""
    h, v, lengths, weights = sample
    # b acts as the weights of one more unit that is always on, so one product gives both.
    weighted = weights[:, None] * np.column_stack([h, np.ones_like(weights)])
    together = ops.correlation(weighted, v)
    return {
        "W": together[:-1],
        "a": (lengths[:, None] * weighted[:, :-1]).sum(axis=0),
        "b": together[-1],
    }


def contrast(params: Params, data_loss: float, data: Grads, model: Grads) -> tuple[float, Grads]:
    """Join the two halves of equation (rsm.5) into a loss and its gradient.

    log Z is out of reach, but its gradient is the model's statistics. E is linear in the
    parameters, so -E = params . statistics has that same gradient, and stands in for log Z.
    """
    in_place_of_log_Z = sum(np.einsum("i,i", params[n].ravel(), model[n].ravel()) for n in model)
    return float(data_loss + in_place_of_log_Z), {name: model[name] - data[name] for name in model}


def loss_and_grads(
    params: Params, *, batch: Batch, noise: Sample, ops: Samplers = NUMPY
) -> tuple[float, Grads]:
    """The gradient of -log p(v) over a weighted batch, where `noise` samples the model."""
    v, lengths, weights = batch
    F, mu = free_energy(params, v=v, lengths=lengths, ops=ops)
    data = statistics(Sample(mu, v, lengths, weights), ops)  # dF = the mean of dE over p(h | v)
    return contrast(params, float((weights * F).sum()), data, statistics(noise, ops))


def step(params: Params, counts: Sparse, moment: Moment, trainer: BoltzmannTrainer) -> float:
    """Learn from one batch of documents: sample, gradient, update."""
    batch = trainer.batch(counts)
    noise = trainer.sample_model(params, batch, moment, M=0)

    loss, grads = loss_and_grads(params, batch=batch, noise=noise, ops=trainer.ops)
    loss += trainer.add_penalties(params, grads, batch)

    trainer.descent.step(params, grads, moment)
    return loss


def new_params(K: int, log_unigram: Array, rng: np.random.Generator) -> Params:
    """With W near zero, the model starts as the unigram."""
    W = 0.01 * rng.standard_normal((K, len(log_unigram)))
    return {"W": W, "a": np.zeros(K), "b": log_unigram}


@dataclass(eq=False)
class ReplicatedSoftmax(Boltzmann):
    """Options left as None come from `recipe`: "tuned" for likelihood, "features", or "paper".

    `log_likelihood`, `perplexity` and `evaluate` take what `log_partition` does.
    """

    name: ClassVar[str] = "rsm"
    training_step = staticmethod(step)

    def initial_params(self, log_unigram: Array, rng: np.random.Generator) -> Params:
        return new_params(self.n_components, log_unigram, rng)

    def word_weights(self) -> Array:
        return self.params["W"]

    def features(self, counts: Sparse) -> Array:
        lengths = lengths_of(counts).astype(self.dtype)
        v = counts.astype(self.dtype)
        return free_energy(self.params, v=v, lengths=lengths, ops=self.ops)[1]

    def _unnormalised(self, counts: Sparse) -> Array:
        return -free_energy(self._params64(), v=counts, lengths=lengths_of(counts))[0]
