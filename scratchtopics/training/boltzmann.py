"""What a Boltzmann model's step needs beyond the papers' gradient: which chains to draw from,
penalties to add, and better coordinates to descend in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from ..arrays import Array, Grads, Params, Sparse
from ..data.counts import as_type, lengths_of
from ..sampling import NUMPY, Samplers
from . import chains
from .chains import Batch, Chains, Sample
from .loop import Trainer
from .optimisers import Descent, Moment


@dataclass
class BoltzmannTrainer(Trainer):
    lengths: Array  # of the training documents
    n_documents: float  # trained on, those of a stream's earlier pieces included
    n_words: float  # in those documents
    pretrain_fraction: float = 0.0
    chains: dict[int, Chains] = field(default_factory=dict)  # by M, which pretraining sets to 0
    chosen_M: int = 0  # what n_latent_words="auto" stands for
    max_feedback: float = 0.0  # the option's value, or what its "auto" stands for

    @property
    def M(self) -> int:
        given = self.options.get("n_latent_words", 0)
        return self.chosen_M if given == "auto" else int(given)

    def batch(self, counts: Sparse) -> Batch:
        v = as_type(counts, self.options["dtype"])
        lengths = lengths_of(counts).astype(v.dtype)
        return Batch(v, lengths, self._weights(lengths))

    def sample_model(self, params: Params, batch: Batch, moment: Moment, M: int) -> Sample:
        """Advance the chains, whose documents have M latent words besides their own."""
        if M not in self.chains:
            self.chains[M] = self.new_chains(M, moment.rng)
        sweeps = self.options["gibbs_steps"]
        if self.options["rising_steps"]:
            sweeps = min(1 + int(moment.progress * sweeps), sweeps)
        return self.chains[M].draw(params, batch, sweeps, moment.rng)

    def new_chains(self, M: int, rng: np.random.Generator) -> Chains:
        options, method = self.options, self.options["method"]
        if method in ("cd", "exact"):
            return (chains.Contrastive if method == "cd" else chains.Enumerated)(M, self.ops)
        h = rng.integers(2, size=(options["n_chains"], options["n_components"]))
        kind = chains.Persistent if method == "pcd" else chains.Tempered
        weights = self._weights(self.lengths)
        return kind(h.astype(options["dtype"]), self.lengths + M, weights, self.ops)

    def add_penalties(self, params: Params, grads: Grads, batch: Batch) -> float:
        """Add the gradient of each penalty that is in use to `grads`, and return their cost."""
        options, penalties = self.options, []
        if decay := options["weight_decay"]:
            # A Gaussian prior on W, so it counts for less as the corpus grows.
            grads["W"] += float(decay / self.n_documents) * params["W"]
        if cost := options["sparsity_cost"]:
            target = options["sparsity_target"]
            sparsity = sparsity_loss_and_grads(params, batch=batch, target=target, ops=self.ops)
            penalties.append((cost, *sparsity))
        if extra_count := options["smoothing"]:
            weight_of_a_word = float((batch.weights * batch.lengths).sum()) / self.n_words
            penalties.append((extra_count * weight_of_a_word, *smoothing_loss_and_grads(params)))
        for cost, _, penalty_grads in penalties:
            for name, grad in penalty_grads.items():
                grads[name] += cost * grad
        return sum(cost * loss for cost, loss, _ in penalties)

    def _weights(self, lengths: Array) -> Array:
        by_length = self.options["weight_by_length"]  # as perplexity weights them
        return (1 / lengths if by_length else np.ones_like(lengths)) / len(lengths)


def sparsity_loss_and_grads(
    params: Params, *, batch: Batch, target: float, ops: Samplers = NUMPY
) -> tuple[float, Grads]:
    """Pull each unit's mean activity towards `target`                              (rsm.7)

    It is the cross-entropy -target log(mean) - (1 - target) log(1 - mean), summed over units.
    """
    v, lengths, _ = batch
    mu = expit(ops.hidden_input(params["W"], params["a"], v, lengths))
    margin = 1e-3  # keeps the logs finite for a unit that is always off or always on
    mean = margin + (1 - 2 * margin) * mu.mean(axis=0)
    loss = -(target * np.log(mean) + (1 - target) * np.log(1 - mean)).sum()

    d_mean = (mean - target) / (mean * (1 - mean))
    d_x = d_mean * (1 - 2 * margin) / len(mu) * mu * (1 - mu)
    return float(loss), {"W": ops.correlation(d_x, v), "a": (lengths[:, None] * d_x).sum(axis=0)}


def smoothing_loss_and_grads(params: Params) -> tuple[float, Grads]:
    """The cost of seeing every word once more, with each unit half on              (rsm.8)

    It is -sum_w log p_w, where p = softmax(b + (1/2) sum_k W_k). This is add-one smoothing: without
    it, the bias of a word that training never meets falls for ever.
    """
    W, b = params["W"], params["b"]
    logits = b + W.sum(axis=0) / 2
    logits -= logits.max()
    log_p = logits - np.log(np.exp(logits).sum())

    d_logits = len(b) * np.exp(log_p) - 1
    return -float(log_p.sum()), {"W": np.broadcast_to(d_logits / 2, W.shape), "b": d_logits}


class CentredDescent(Descent):
    """The centring trick (Montavon and Müller, 2012).

    Units and counts are never negative, so a change in W mostly acts as a change in the biases,
    and learning is badly conditioned. Measuring h from 1/2, and v from the counts D * mean_word
    that an average document would have, removes that overlap:

        E = -(h - 1/2) W (v - D mean_word) - b' . v - D a' . h + a constant
        a' = a + W mean_word           b' = b + (1/2) sum_k W_k

    It is the same model. Only the optimiser sees the new coordinates.
    """

    mean_word: Array  # (V,): the unigram

    def step(self, params: Params, grads: Grads, moment: Moment) -> None:
        with centred(params, grads, self.mean_word):
            super().step(params, grads, moment)


@contextmanager
def centred(params: Params, grads: Grads, mean_word: Array) -> Iterator[None]:
    """Inside the block, `params` holds (W, a', b'), and `grads` their gradient."""
    # With a' and b' held fixed, moving W moves a and b the opposite way.
    grads["W"] -= grads["a"][:, None] * mean_word
    grads["W"] -= grads["b"] / 2
    _shift_biases(params, mean_word, +1)
    try:
        yield
    finally:
        _shift_biases(params, mean_word, -1)


def _shift_biases(params: Params, mean_word: Array, sign: int) -> None:
    params["a"] += sign * np.einsum("kv,v->k", params["W"], mean_word)  # einsum wakes no BLAS
    params["b"] += sign * params["W"].sum(axis=0) / 2
