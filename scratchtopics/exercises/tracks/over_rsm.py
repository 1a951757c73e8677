"""Over-Replicated Softmax: inference, the bound, its gradient, and pretraining."""

from typing import Any

from ... import sampling
from ...models import over_replicated_softmax as orsm
from ...training.chains import Batch
from .inputs import Draw, drawn
from .judges import Inputs, value_judge
from .rsm import model_and_documents, sample
from .stubs import altered
from .track import Track

TRACK = Track("over-rsm")


def _latent_words(draw: Draw) -> int:
    """Never 0 or 1, which would hide a missing M."""
    return int(draw.rng.integers(2, 6))


@drawn
def _one_pass_inputs(draw: Draw) -> Inputs:
    return [
        draw("BK"),
        draw.rng.integers(6, 12, draw.n("B")).astype(float),
        _latent_words(draw),
    ], {}


@drawn
def mean_field_inputs(draw: Draw) -> Inputs:
    model = draw("KV"), draw("K"), draw("V")
    return [*model, draw("BK"), draw.uniform("BK"), _latent_words(draw), draw.size, 0.0], {}


@drawn
def document_inputs(draw: Draw) -> Inputs:
    params, v, lengths = model_and_documents(draw)
    return [params], {"v": v, "lengths": lengths, "M": _latent_words(draw)}


@drawn
def batch_inputs(draw: Draw) -> Inputs:
    params, v, lengths = model_and_documents(draw)
    batch = Batch(v, lengths, draw.uniform("B"))
    return [params], {"batch": batch, "noise": sample(draw), "M": _latent_words(draw)}


@drawn
def pretraining_inputs(draw: Draw) -> Inputs:
    params, v, lengths = model_and_documents(draw)
    params = {name: x / 3 for name, x in params.items()}  # so that no unit is certain
    batch = Batch(v, lengths, draw.uniform("B"))
    return [params], {"batch": batch, "noise": draw.uniform("BK"), "M": _latent_words(draw)}


def with_noise_reflected(params: Any, *, noise: Any, **rest: Any) -> Any:
    return orsm.pretraining_loss_and_grads(params, noise=1 - noise, **rest)


TRACK.add(
    "one_pass",
    "Features in one pass",
    orsm.one_pass,
    value_judge(
        orsm.one_pass,
        _one_pass_inputs,
        "mu",
        slips={
            "The factor is (D + M) / D, and you have (D + M) / M.": altered(
                orsm.one_pass, "M / np.maximum(lengths, 1)", "lengths / M"
            ),
            "The document's own words are missing.": altered(orsm.one_pass, "1 + M", "M"),
        },
    ),
    """Return mu = p(h = 1 | v, u), supposing that the M latent words just repeat the document.

        E = -h W (v + u) - b . (v + u) - (D + M) a . h

    v is the counts of the D words, and u those of the latent words: here in v's proportions.

    from_words = W v + D a: (B, K)   lengths: (B,), each 1 or more   mu: (B, K)
    """,
    "u is a multiple of v, and its entries add up to M. Which multiple?",
    "Put u = (M / D) v into the log odds, W (v + u) + (D + M) a, and take out a common factor.",
    "The log odds are (D + M) / D times from_words. Each document has its own D.",
    helpers="expit",
)

TRACK.add(
    "mean_field",
    "Mean-field inference",
    sampling.mean_field,
    value_judge(
        sampling.mean_field,
        mean_field_inputs,
        "mu",
        "nu",
        "g",
        slips={
            "The bias M a is missing.": altered(sampling.mean_field, "W.T + a", "W.T"),
            "There are M latent words, not one.": altered(sampling.mean_field, "M * ", ""),
            "a counts M times.": altered(sampling.mean_field, "(nu @ W.T + a)", "nu @ W.T + a"),
        },
    ),
    """Fit mu = q(h = 1), and nu, the distribution of each of the M latent words.

        E = -h W (v + u) - b . (v + u) - (D + M) a . h,   where u counts the latent words

    Starting from `mu`, update nu and then mu, `steps` times. Each becomes its layer's
    conditional, with the other layer replaced by its mean. A document may stop early once none
    of its units moves by more than `tolerance`. Leave the caller's mu as it is.

    Return (mu, nu, g), where nu, g = word_distribution(W, a, b, mu) at the final mu.

    W: (K, V)   from_words = W v + D a: (B, K)   mu: (B, K)   nu: (B, V)   g: (B,)
    """,
    "Given h, a latent word has the distribution of a visible one. What is the mean of u?",
    "It is M nu. So mu = sigmoid(W (v + M nu) + (D + M) a), of which from_words is a part.",
    "In the loop, get nu from word_distribution, and add M * (nu @ W.T + a) to from_words. Call "
    "word_distribution once more at the end.",
    helpers="word_distribution expit",
)

TRACK.add(
    "mean_field_bound",
    "The variational bound",
    orsm.infer,
    value_judge(
        orsm.infer,
        document_inputs,
        "mu",
        "nu",
        "bound",
        slips={
            "The entropy is missing.": altered(orsm.infer, " + entropy", ""),
            "b . v is missing.": altered(orsm.infer, "v @ b + ", ""),
            "A unit can be off as well as on.": altered(orsm.infer, " + entr(1 - mu)", ""),
            "There are M latent words, not one.": altered(orsm.infer, "M * g", "g"),
        },
    ),
    """Return Posterior(mu, nu, bound), where bound <= log p(v) + log Z. mu and nu are done.

        bound = E_q[-E(v, h, u)] + the entropy of q
        E     = -h W (v + u) - b . (v + u) - (D + M) a . h

    Under q, unit k is on with probability mu_k, and u counts M independent words drawn from
    nu = softmax(b + mu W). g is a . mu + logsumexp(b + mu W). entr(x) is -x log x, and 0 at 0.

    v, nu: (B, V)   mu, from_words = W v + D a: (B, K)   lengths, g, bound: (B,)
    """,
    "E is linear in each layer, so put mu for h and M nu for u. Both layers have an entropy.",
    "For nu = softmax(z), nu . z + entropy(nu) = logsumexp(z). So all the terms in M make M g.",
    "Add up v @ b, mu . from_words, M g, and the units' entropy, entr(mu) + entr(1 - mu).",
    helpers="entr Posterior",
    until="entropy =",
)

TRACK.add(
    "bound_gradient",
    "The gradient of the bound",
    orsm.loss_and_grads,
    value_judge(
        orsm.loss_and_grads,
        batch_inputs,
        "loss",
        "grads",
        slips={
            "The mean of u is M nu, not nu.": altered(
                orsm.loss_and_grads, "M * weights", "weights"
            ),
            "The latent words are missing.": altered(orsm.loss_and_grads, " + latent[name]", ""),
        },
    ),
    """Return (loss, grads) for minus the weighted sum of the documents' bounds.

        E = -h W (v + u) - b . (v + u) - (D + M) a . h

    Work out `data`, a dict with the weighted sum over documents of E_q[-dE/dW] under "W", and
    likewise "a" and "b". Under q, h has mean mu, and u counts M words drawn from nu. Then return

        rsm.contrast(params, -(weights * bound).sum(), data, rsm.statistics(noise, ops))

    rsm.statistics(Sample(h, v, lengths, weights), ops) sums h v^T, D h and v, with weights.

    v: (B, V) CSR   nu: (B, V)   mu: (B, K)   lengths, weights, bound: (B,)
    """,
    "mu and nu are at a maximum of the bound, so treat them as constants.",
    "This is Replicated Softmax's energy, for a longer document. What are its mean counts?",
    "They are v.toarray() + M * nu, and its length is D + M. Take the statistics of that, with mu.",
    helpers="rsm",
    until="seen =",
)

TRACK.add(
    "pretraining",
    "Pretraining",
    orsm.pretraining_loss_and_grads,
    value_judge(
        orsm.pretraining_loss_and_grads,
        pretraining_inputs,
        "loss",
        "grads",
        slips={
            "The stretch is (D + M) / D, and you have (D + M) / M.": altered(
                orsm.pretraining_loss_and_grads, "M / lengths", "lengths / M"
            ),
            "h should be sampled.": altered(orsm.pretraining_loss_and_grads, "noise < ", ""),
        },
        also=with_noise_reflected,
    ),
    """CD-1 in Replicated Softmax, on each document stretched in proportion to D + M words.

    Sample h given the stretched document: a unit is on where `noise` is below its probability.
    Reconstruct the D + M words by their expected counts, with no sampling, and find the units'
    probabilities mu given those. With the batch's own weights in both places, return

        rsm.loss_and_grads(params, batch=Batch(counts, lengths, weights), noise=reconstruction)

    for the stretched documents, where reconstruction = Sample(mu, counts, lengths, weights).
    ops.hidden_input(W, a, v, lengths) is W v + D a. ops.word_distribution(W, a, b, h) is (p, g).

    v: (B, V) CSR, though v.toarray() will do   lengths, weights: (B,)   noise: (B, K)
    """,
    "The stretched counts are a multiple of v, and add up to D + M.",
    "That multiple is (D + M) / D. From there on, every length is D + M.",
    "h = noise < expit(hidden_input(stretched)). The expected counts are (D + M) p(word | h), and "
    "mu is expit of their hidden input.",
    helpers="rsm expit Sample",
    until="stretched = Batch",
)
