"""Chapter 6's figures, all of its example: two words, and one unit that likes the first."""

from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure
from scipy.special import comb

import scratchtopics as st
from scratchtopics import sampling
from scratchtopics.models.replicated_softmax import energy
from scratchtopics.plots.style import BLUE, GREY, VERMILION, axes

PARAMS = {"W": np.log([[3.0, 1.0]]), "a": np.log([0.5]), "b": np.zeros(2)}


def example() -> st.ReplicatedSoftmax:
    return st.ReplicatedSoftmax.from_params(**PARAMS, backend="numpy")


def draw_energies() -> Figure:
    names = ["cat\ncat", "cat\ndog", "dog\ncat", "dog\ndog"]
    v = np.array([[name.count("cat"), name.count("dog")] for name in names])
    E = np.array([energy(PARAMS, v=v, h=np.full((4, 1), h), lengths=v.sum(1)) for h in (0, 1)])
    Z = np.exp(example().log_partition([2])[0])

    figure = Figure(figsize=(8, 3.3), layout="constrained")
    energies, scores, probabilities = (axes(ax) for ax in figure.subplots(1, 3))
    x = np.arange(4)
    for ax, values in [(energies, E), (scores, np.exp(-E))]:
        for h, (colour, name) in enumerate([(BLUE, "unit off"), (VERMILION, "unit on")]):
            look = {"color": colour, "edgecolor": colour, "linewidth": 2, "label": name}
            bars = ax.bar(x + 0.44 * h - 0.22, values[h], 0.36, **look)
            labels = [
                Fraction(f"{y:.2f}") if ax is scores else f"{round(y, 2) + 0:g}" for y in values[h]
            ]
            ax.bar_label(bars, labels, padding=3, fontsize=9)
    off, on = np.exp(-E) / Z
    probabilities.bar(x, off, 0.6, color=BLUE)
    bars = probabilities.bar(x, on, 0.6, bottom=off, color=VERMILION)
    probabilities.bar_label(bars, [f"{32 * p:.0f}/32" for p in off + on], padding=2, fontsize=9)

    energies.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    energies.set(title="Energy, $E$", ylim=(-1.1, 1.6))
    scores.set(title="Score, $e^{-E}$", ylim=(0, 2.5))
    probabilities.set(title=f"Probability: score / {Z:.0f}", ylim=(0, 0.45))
    scores.legend(frameon=False)
    for ax in figure.axes:
        ax.set_xticks(x, names)
    return figure


def shares_of_cat(D: int, sweeps: int, rng: np.random.Generator) -> np.ndarray:
    """In each document that one block Gibbs chain draws, starting with the unit on."""
    h, shares = np.ones((1, 1)), []
    for _ in range(sweeps):
        uniforms = rng.random(D), rng.random((1, 1))
        v, _, h = sampling.block_sweep(*PARAMS.values(), h, np.array([D]), *uniforms)
        shares.append(v.toarray()[0, 0] / D)
    return np.array(shares)


def draw_stuck_chain() -> Figure:
    figure = Figure(figsize=(8, 5), layout="constrained")
    rows = figure.subplots(3, 2, sharey=True, width_ratios=[5, 1])
    rng = np.random.default_rng(0)
    for (chain, truth), D in zip(rows, [10, 60, 200]):
        axes(chain).plot(shares_of_cat(D, 300, rng), color=BLUE, linewidth=1)
        chain.set_title(f"Documents of {D} words", loc="left", fontsize=11)
        chain.set(xlim=(0, 300), ylim=(0.05, 1.06), ylabel='share of "cat"')
        chain.set_yticks([0.25, 0.5, 0.75, 1])

        cats = np.arange(D + 1)
        p = comb(D, cats) * np.exp(example().log_likelihood(np.column_stack([cats, D - cats])))
        axes(truth).fill_betweenx(cats / D, p, step="mid", color=GREY, linewidth=0)
        truth.set(xticks=[], xlim=(0, None))
    chain.axhline(0.5, color=VERMILION, linestyle="--", linewidth=1)
    chain.text(150, 0.45, "the other mode, never visited", color=VERMILION, ha="center", va="top")
    chain.set_xlabel("sweep")
    rows[0, 1].set_title("The model", fontsize=11)
    truth.set_xlabel("probability")
    return figure
