"""The figures of chapter 9: comparing models."""

from itertools import combinations

import numpy as np
from matplotlib.figure import Figure
from scipy.special import log_softmax, logsumexp, roots_jacobi

import scratchtopics as st
from scratchtopics import evaluation, sampling
from scratchtopics.data.counts import lengths_of
from scratchtopics.plots import style
from scratchtopics.plots.style import BLACK, BLUE, GREEN, SKY, VERMILION

QUIET = {"verbose": False, "random_state": 0}


def draw_two_perplexities() -> Figure:
    """Documents drawn from an LDA of 10 topics and 200 words, and scored by that same LDA."""
    rng = np.random.default_rng(0)
    alpha, sizes = 0.05, [2, 4, 8, 16, 64]
    phi, lengths = rng.dirichlet(np.full(200, 0.02), size=10), np.repeat(sizes, 60)
    mixes = rng.dirichlet(np.full(len(phi), alpha), size=len(lengths))
    words = np.concatenate([rng.choice(200, D, p=mix @ phi) for D, mix in zip(lengths, mixes)])
    starts, uniforms = np.append(0, lengths.cumsum()), rng.random((len(words), 3))
    log_p = sampling.left_to_right(words, starts, phi.T, alpha, 200, uniforms)
    groups = [lengths == size for size in sizes]
    colours = ["#DEEBF7", "#B5DEF5", SKY, BLUE, "#08306B"]

    figure = Figure(figsize=(8, 4), layout="constrained")
    ways = [
        ("Perplexity", "documents", evaluation.perplexity, np.ones_like(lengths)),
        ("Corpus perplexity", "words", evaluation.corpus_perplexity, lengths),
    ]
    for ax, (name, voters, average, votes) in zip(figure.subplots(1, 2, sharey=True), ways):
        shares = np.array([votes[rows].sum() for rows in groups]) * 100 / votes.sum()
        heights = [average(log_p[rows], lengths[rows]) for rows in groups]
        bars = style.axes(ax).bar(
            shares.cumsum() - shares, heights, shares, align="edge", color=colours, ec=BLACK, lw=0.6
        )
        overall = average(log_p, lengths)
        ax.axhline(overall, color=VERMILION, lw=2)
        ax.set(title=f"{name}: {overall:.1f}", xlabel=f"share of the {voters}, %", xlim=(0, 100))
    figure.axes[0].set_ylabel("perplexity of the group")
    below = {"loc": "outside lower center", "ncols": 5, "frameon": False}
    figure.legend(bars, [str(size) for size in sizes], title="words in the document", **below)
    return figure


def _nvdm_scores(train, test):
    """Each of these returns the true log p, and a function that reports it for some effort."""
    model = st.NVDM(2, hidden=(32,), epochs=15, learning_rate=0.02, backend="numpy", **QUIET)
    model.fit(train)
    axis, step = np.linspace(-6, 6, 121, retstep=True)
    h = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    log_prior = np.log(step**2 / (2 * np.pi)) - (h**2).sum(axis=1) / 2
    log_words = log_softmax(h @ model.params["R"] + model.params["b"], axis=1)

    def report(effort, seed):
        return model.log_likelihood(test, bound="importance", n_samples=effort, random_state=seed)

    return logsumexp(test @ log_words.T + log_prior, axis=1), report


def _lda_scores(train, test):
    model = st.LDA(2, epochs=50, **QUIET).fit(train)
    # p(words | theta) is a polynomial in theta, which this quadrature integrates exactly.
    nodes, weights = roots_jacobi(200, model.alpha - 1, model.alpha - 1)
    theta = np.column_stack([1 + nodes, 1 - nodes]) / 2
    log_words = np.log(theta @ model.params["phi"])

    def report(effort, seed):
        return model.log_likelihood(test, n_particles=effort, n_runs=1, random_state=seed)

    return logsumexp(test @ log_words.T, b=weights / weights.sum(), axis=1), report


def _rsm_scores(train, test):
    model = st.ReplicatedSoftmax(10, epochs=15, **QUIET).fit(train)
    lengths, which = np.unique(lengths_of(test).astype(float), return_inverse=True)
    truth, log_Z = model.log_likelihood(test), model.log_partition(lengths, method="exact")
    weights = [model.params[name] for name in "Wab"]

    def report(effort, seed):
        """One bare run of AIS, without the checks that `evaluate` adds."""
        rng = np.random.default_rng(seed)
        log_w, _ = sampling.anneal_length(
            *weights, lengths, n_runs=1, steps=effort, rng=rng, ops=model.ops
        )
        return truth + (log_Z - log_w[:, 0])[which]

    return truth, report


def draw_bounds_and_estimates() -> Figure:
    """Models so small that the truth can be found, on the 200 commonest words."""
    train, test = (part.counts for part in st.datasets.state_of_the_union())
    common = np.argsort(-np.ravel(train.sum(axis=0)), kind="stable")[:200]
    train, test = train[::8][:, common], test[::10][:, common]
    test = test[lengths_of(test) > 0]
    lengths, efforts = lengths_of(test), [1, 4, 16, 64]

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    cases = [
        ("NVDM: a bound", "samples of $h$", _nvdm_scores, BLUE),
        ("LDA: an estimate of $p$", "particles", _lda_scores, GREEN),
        (
            "Replicated Softmax:\nan estimate of $Z$",
            "AIS steps to a doubling",
            _rsm_scores,
            VERMILION,
        ),
    ]
    for ax, (title, unit, scores, colour) in zip(figure.subplots(1, 3), cases):
        truth, report = scores(train, test)
        reported = [
            [evaluation.perplexity(report(effort, seed), lengths) for effort in efforts]
            for seed in range(40)
        ]
        error = 100 * (np.array(reported) / evaluation.perplexity(truth, lengths) - 1)
        style.axes(ax).axhline(0, color=BLACK, lw=1)
        ax.plot(error.T, ".", color=colour, alpha=0.2)
        ax.plot(error.mean(axis=0), color=colour, lw=2)
        ax.set_xticks(range(len(efforts)), efforts)
        reach = 1.05 * np.abs(error).max()
        ax.set(title=title, xlabel=unit, ylim=(-reach, reach))
    figure.axes[0].set_ylabel("error in the perplexity, %\n(below 0 flatters the model)")
    return figure


def draw_ties() -> Figure:
    """Every order of four tied answers, of which two are right."""
    orders = np.array([np.isin(range(4), right) for right in combinations(range(4), 2)], int)
    groups = np.zeros(4)
    each = [evaluation.ranking_metrics(labels, [4, 3, 2, 1], groups).map for labels in orders]
    tied = evaluation.ranking_metrics(orders[0], np.ones(4), groups).map

    figure = Figure(figsize=(8, 2.9), layout="constrained")
    ranks, bars = figure.subplots(1, 2, sharey=True, width_ratios=[2, 3])
    for (row, rank), right in np.ndenumerate(orders):
        look = {"color": BLUE, "weight": "bold"} if right else {"color": "#666666"}
        ranks.text(rank + 1, row, "right" if right else "wrong", ha="center", va="center", **look)
    ranks.set(xlim=(0.5, 4.5), ylim=(5.6, -0.6), xticks=[1, 2, 3, 4], yticks=[], xlabel="rank")
    ranks.spines[["top", "left", "right"]].set_visible(False)
    style.axes(bars).barh(range(len(each)), each, color=SKY)
    for row, value in enumerate(each):
        bars.text(0.02, row, f"{value:.3f}", va="center")
    bars.axvline(tied, color=VERMILION, lw=2)
    bars.text(tied + 0.015, 4, f"their mean: {tied:.3f}", color=VERMILION, va="center")
    bars.set(xlabel="average precision", xlim=(0, 1.02))
    return figure
