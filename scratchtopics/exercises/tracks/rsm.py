"""Replicated Softmax: its conditionals, its samplers, its gradient and its partition function."""

import numpy as np

from ... import sampling
from ...arrays import Array, Params, Sparse
from ...models import replicated_softmax as rsm
from ...training.chains import Sample
from . import samplers
from .inputs import Draw, drawn
from .judges import Inputs, value_judge
from .stubs import altered
from .track import Track

TRACK = Track("rsm")


def model_and_documents(draw: Draw) -> tuple[Params, Sparse, Array]:
    params, v = draw.params({"W": "KV", "a": "K", "b": "V"}), draw.counts()
    return params, v, v.toarray().sum(axis=1)


@drawn
def _documents(draw: Draw) -> Inputs:
    params, v, lengths = model_and_documents(draw)
    return [params["W"], params["a"], v, lengths], {}


TRACK.add(
    "units_given_words",
    "The hidden units, given the words",
    sampling.hidden_input,
    value_judge(
        sampling.hidden_input,
        _documents,
        "x",
        slips={
            "The bias needs its factor D.": lambda W, a, v, D: v @ W.T + a,
            "The bias is missing.": lambda W, a, v, D: v @ W.T,
        },
    ),
    """Return the x for which p(h_k = 1 | v) = sigmoid(x_k), for each document and unit.

        p(v, h) is proportional to exp(-E),   E = -h W v - b . v - D a . h

    v is a document's counts, D is its length, and h is binary. v may be a sparse matrix.

    W: (K, V)   a: (K,)   v: (B, V)   lengths: (B,)   x: (B, K)
    """,
    "x_k is the log odds of h_k: by how much does E fall when that unit goes from 0 to 1?",
    "Collect the terms of -E that have h_k in them. b is not among them.",
    "x = W v + D a. For a batch, the first is v @ W.T, and D needs the shape (B, 1).",
)


@drawn
def _states(draw: Draw) -> Inputs:
    return [draw("KV"), draw("K"), draw("V") + 1000 * (draw.size > 3), draw.uniform("BK")], {}


TRACK.add(
    "words_given_units",
    "The words, given the hidden units",
    sampling.word_distribution,
    value_judge(
        sampling.word_distribution,
        _states,
        "p",
        "g",
        slips={
            "g lacks a . h.": altered(sampling.word_distribution, "h @ a + ", ""),
            "b is missing.": altered(sampling.word_distribution, "b + h @ W", "h @ W"),
        },
    ),
    """Return (p, g), for the energy E = -h W v - b . v - D a . h of D words with counts v.

    p is the distribution of any one word given h. g is defined by summing the words out:

        the sum of exp(-E) over all V^D sequences of words = exp(D g(h))

    h may lie anywhere between 0 and 1, and b may be near 1000.

    W: (K, V)   a: (K,)   b: (V,)   h: (B, K)   p: (B, V)   g: (B,)
    """,
    "-E is a sum with one term for each word of the document. What is the term for word w?",
    "It is (b + h W)_w + a . h. So the words are independent, and the sum is a D-th power.",
    "p is the softmax of b + h @ W, and g is h @ a plus its logsumexp along axis 1.",
    helpers="logsumexp",
)


@drawn
def _long_documents(draw: Draw) -> Inputs:
    params, v, lengths = model_and_documents(draw)
    scale = 1000 if draw.size > 3 else 1
    return [params], {"v": scale * v, "lengths": scale * lengths}


TRACK.add(
    "free_energy",
    "The free energy",
    rsm.free_energy,
    value_judge(
        rsm.free_energy,
        _long_documents,
        "F",
        "mu",
        slips={
            "F lacks the term in b.": altered(rsm.free_energy, "-(v @ b) ", ""),
            "a needs its factor D.": altered(rsm.free_energy, "v, lengths", "v, lengths**0"),
        },
    ),
    """Return F(v) = -log sum_h exp(-E(v, h)) and mu = p(h = 1 | v), without listing every h.

        E = -h W v - b . v - D a . h,   with h binary and D in the thousands at times

    W, a, b = unpack(params), and ops.hidden_input(W, a, v, lengths) is W v + D a.

    W: (K, V)   a: (K,)   b: (V,)   v: (B, V) CSR   lengths, F: (B,)   mu: (B, K)
    """,
    "With x = W v + D a, exp(-E) is exp(b . v) times a product of one factor for each unit.",
    "A sum over all h of such a product is the product of (1 + exp(x_k)) over the units.",
    "F = -b . v - sum_k log(1 + exp(x_k)). np.logaddexp(0, x) cannot overflow. mu is expit(x).",
    helpers="unpack expit",
)

TRACK.add(
    "draw_words",
    "Drawing a document",
    sampling.draw_words,
    samplers.judge_draw_words,
    """For each row of p, draw that row's number of words independently, and return their counts.

    `uniforms` has one random number in [0, 1) for each word to be drawn. Use them as you like.
    The counts may be an array or a sparse matrix.

    p, counts: (B, V)   lengths: (B,), whole numbers   uniforms: (sum of lengths,)
    """,
    "Cut [0, 1) into V pieces of sizes p. A uniform number picks the piece that it falls in.",
    "np.cumsum gives the cuts, and np.searchsorted the piece. Use no uniform number twice.",
    "Row n takes the next lengths[n] uniforms. Count its words with np.bincount(..., minlength=V).",
    tries=1,
    helpers="sparse",
)

TRACK.add(
    "block_gibbs",
    "Block Gibbs sampling",
    sampling.block_sweep,
    samplers.judge_block_sweep,
    """One sweep of C chains: draw the words given h, and then h given those words.

    Return (v, mu, h): the counts drawn, mu = p(h = 1 | v), and the new h. These are finished:

        word_distribution(W, a, b, h)           (p(word | h), g)
        draw_words(p, lengths, word_uniforms)   counts, (C, V)
        hidden_input(W, a, v, lengths)          the log odds of h given v

    h, mu, unit_uniforms: (C, K)   lengths: (C,)   word_uniforms: (sum of lengths,)
    """,
    "Given h the words are independent, and given the words so are the units.",
    "The new h must be a sample, of zeros and ones, and must depend on the v that you drew.",
    "mu is expit of the log odds. A uniform number is below mu with probability mu.",
    tries=1,
    helpers="word_distribution draw_words hidden_input expit",
)

TRACK.add(
    "collapsed_gibbs",
    "Gibbs sampling with the words summed out",
    sampling.collapsed_sweeps,
    samplers.judge_collapsed,
    """S sweeps of C chains on p(h), which is proportional to exp(D g(h)).

    A sweep draws unit 0, then unit 1, and so on, each given the present values of the others.
    In sweep s, chain c has D = lengths[s, c]. Leave the caller's h as it is.

    Return (h, p, g): the last h, its p(word | h), and g(h) after each sweep.
    word_distribution(W, a, b, h) returns p(word | h), (C, V), and g(h), (C,).

    h: (C, K)   lengths, g: (S, C)   uniforms: (S, C, K)
    """,
    "With the other units fixed, only two states are left. What are their relative weights?",
    "Unit k is on with probability sigmoid(D * (g with it on - g with it off)).",
    "Loop over sweeps and units, with all chains at once, calling word_distribution on both "
    "states. To be faster: turning k on adds a_k + log(p . exp(W_k)) to g.",
    tries=1,
    helpers="word_distribution expit",
)


def sample(draw: Draw) -> Sample:
    """A stand-in for the states of B chains."""
    v = draw.counts()
    return Sample(draw.uniform("BK"), v, v.toarray().sum(axis=1), draw.uniform("B"))


SAMPLE_INPUTS = drawn(lambda draw: ([sample(draw)], {}))

TRACK.add(
    "cd_statistics",
    "The statistics of contrastive divergence",
    rsm.statistics,
    value_judge(
        rsm.statistics,
        SAMPLE_INPUTS,
        "statistics",
        slips={
            "The statistic for a needs its factor D.": altered(
                rsm.statistics, "lengths[:, None] * ", ""
            ),
            "The weights are missing.": altered(rsm.statistics, "weights[:, None] * ", ""),
        },
    ),
    """Return {"W": ..., "a": ..., "b": ...}: the weighted sum over the sample of -dE/d(each).

        E = -h W v - b . v - D a . h

    The gradient of log p is these statistics on the data, less the same on the model's samples.
    Contrastive divergence gets the second from a few Gibbs sweeps that start at the data.

    h, v, lengths, weights = sample
    h: (C, K)   v: (C, V), perhaps sparse   lengths, weights: (C,)   W: (K, V)   a: (K,)   b: (V,)
    """,
    "E is linear in every parameter, so each derivative is whatever multiplies that parameter.",
    "For one document they are h v^T, D h and v. Weight each, and add them up.",
    "W's is (weights[:, None] * h).T @ v. The other two are a (C,) vector times a matrix.",
)


@drawn
def _heights(draw: Draw) -> Inputs:
    lengths = draw.rng.integers(1, 10**draw.size, draw.n("B"))
    return [5 + draw.rng.standard_normal(2**draw.size), np.append(lengths, 0)], {}


TRACK.add(
    "partition_function",
    "The partition function, by enumeration",
    sampling.log_sum_of_states,
    value_judge(sampling.log_sum_of_states, _heights, "log_Z"),
    """Return log Z_D for each length D, where Z_D is the sum over the states h of exp(D g(h)).

    D runs from 0 to the thousands.        g: (states,)   lengths, log_Z: (any number,)
    """,
    "Z_D itself is far too large for a float, so never form it.",
    "Take the largest term out of the sum as a factor. What is left lies between 1 and len(g).",
    "log Z_D = D max(g) + log sum exp(D (g - max(g))).",
)

TRACK.add(
    "ais",
    "Annealed importance sampling",
    sampling.anneal_temperature,
    samplers.judge_ais,
    """Return log w for each of n_runs runs, such that the mean of w estimates Z_D.

    Scaling W, a and b by beta gives a sequence of D words, with counts v, the weight

        log p*_beta(v) = beta b . v + sum_k softplus(beta (W v + D a)_k)

    w starts as the partition function at beta = 0, and v as a draw from that model. Then beta
    rises to 1 in `steps` equal steps. At each, multiply w by p*_new(v) / p*_old(v), and move v
    by one Gibbs sweep (h given v, then v given h) of the model at the new beta.

        ops.word_distribution(W, a, b, h)        (p(word | h), g)
        ops.draw_words(p, lengths, uniforms)     counts, using a uniform number for each word
        ops.hidden_input(W, a, v, lengths)       W v + D a

    W: (K, V)   a: (K,)   b: (V,)   h: (n_runs, K)   lengths: (n_runs,), whole   log w: (n_runs,)
    """,
    "At beta = 0 every pair of a sequence of words and a state h has weight 1. Count the pairs.",
    "log w starts at D log V + K log 2. Weigh each v before you move it, and not after.",
    "With x = W v + D a, the sweep draws h from expit(beta * x), and then the words from "
    "word_distribution(beta * W, beta * a, beta * b, h). softplus(x) is np.logaddexp(0, x).",
    tries=1,
    helpers="expit",
)
