"""Chapter 7's figures: its example of four states, and a larger model that fools AIS."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.special import logsumexp

import scratchtopics as st
from scratchtopics import sampling
from scratchtopics.plots.style import BLACK, BLUE, GREEN, GREY, PURPLE, SKY, VERMILION, axes
from scratchtopics.sampling.ais import length_ladder

EXAMPLE = np.log([[5.0, 1.0], [1.0, 15.0]]), -np.log([2.0, 4.0]), np.zeros(2)
HEIGHTS = sampling.log_weights(*EXAMPLE, sampling.all_states(2))
STATES, COLOURS = ["00", "01", "10", "11"], [PURPLE, BLUE, VERMILION, GREEN]


def log_mean(log_w: np.ndarray) -> np.ndarray:
    return logsumexp(log_w, axis=-1) - np.log(log_w.shape[-1])


def draw_temperature() -> Figure:
    figure = Figure(figsize=(8, 3.3), layout="constrained")
    left, right = (axes(ax) for ax in figure.subplots(1, 2, width_ratios=[2, 3]))
    bars = left.bar(STATES, HEIGHTS, color=COLOURS)
    left.bar_label(bars, [f"log {total:g}" for total in np.exp(HEIGHTS)], padding=2)
    left.set(title="Height, $g(h)$", xlabel="state", ylim=(0, 1.55))

    lengths = np.linspace(0, 16, 161)
    curves = sampling.state_probabilities(HEIGHTS, lengths).T
    for p, name, colour, style in zip(curves, STATES, COLOURS, [":", "-", "--", "-."]):
        right.plot(lengths, p, style, color=colour, linewidth=2, label=f"state {name}")
    right.set(title="Probability, $p_D(h)$", xlabel="length, $D$", xlim=(0, 16), ylim=(0, 1.02))
    right.set_xticks([0, 2, 5, 10, 15], ["0\nhot", "2", "5", "10", "15\ncold"])
    right.legend(frameon=False, loc="center right")
    return figure


def draw_annealing_path() -> Figure:
    steps, n_runs, n_shown = 10, 200, 12
    ladder = length_ladder(30, steps)
    ladder = ladder[ladder <= 30.001]
    how = {"n_runs": n_runs, "steps": steps, "ops": sampling.NUMPY}
    log_w, _ = sampling.anneal_length(*EXAMPLE, ladder, rng=np.random.default_rng(0), **how)
    # By (z.7) the slope of log w is the height of the run's state, and no two heights are equal.
    slopes = np.diff(log_w[:, :n_shown], axis=0).T / np.diff(ladder)
    states = np.abs(slopes[..., None] - HEIGHTS).argmin(axis=-1)
    errors = log_w - sampling.log_sum_of_states(HEIGHTS, ladder)[:, None]

    figure = Figure(figsize=(8, 5.2), layout="constrained")
    top, bottom = (axes(ax) for ax in figure.subplots(2, sharex=True))
    cells = {"cmap": ListedColormap(COLOURS), "vmin": 0, "vmax": 3, "edgecolor": "white"}
    top.pcolormesh(ladder, np.arange(n_shown + 1) + 0.5, states, linewidth=0.5, **cells)
    top.set(title="The state of each run, at each rung", ylabel="run", yticks=[1, 4, 8, 12])
    key = [Patch(color=colour, label=name) for name, colour in zip(STATES, COLOURS)]
    top.legend(
        handles=key, title="state", frameon=False, loc="center left", bbox_to_anchor=(1, 0.5)
    )

    for error, last in zip(errors.T, states[:, -1]):
        bottom.plot(ladder, error, color=COLOURS[last], linewidth=1, alpha=0.7)
    bottom.plot([], color=GREY, linewidth=1, label="one run, in the colour of its last state")
    mean = f"the mean weight of {n_runs} runs"
    bottom.plot(ladder, log_mean(errors), color=BLACK, linewidth=2.5, label=mean)
    bottom.set(title="The error of the estimate", ylabel=r"$\log w - \log Z_D$")
    bottom.set_xlabel("length, $D$, from hot to cold")
    bottom.legend(frameon=False, loc="lower left")
    return figure


def planted_peak(K: int = 18) -> dict[str, np.ndarray]:
    """Every unit costs a little, but all of them together give word 0 a high score."""
    W = np.random.default_rng(0).normal(0, 0.1, (K, 5))
    W[:, 0] = 3
    return {"W": W, "a": np.full(K, -0.15), "b": np.array([4.9 - 3 * K, 0, 0, 0, 0])}


def draw_missed_peak() -> Figure:
    params, lengths = planted_peak(), np.arange(2.0, 41)
    model = st.ReplicatedSoftmax.from_params(**params, backend="numpy")
    exact = model.partition(lengths, method="exact").log_Z
    checked = model.partition(lengths, method="ais", n_runs=64, steps=50).log_Z
    how = {"n_runs": 64, "steps": 50, "rng": np.random.default_rng(0), "ops": sampling.NUMPY}
    log_w, _ = sampling.anneal_length(*params.values(), lengths, **how)
    groups = log_mean(log_w.reshape(len(lengths), 8, 8)).T

    figure = Figure(figsize=(8, 3.3), layout="constrained")
    ax = axes(figure.subplots())
    ax.axhline(
        1, color=BLACK, linewidth=1, linestyle="--", zorder=3, label="the truth, by enumeration"
    )
    alone = ax.plot(lengths, np.exp((groups - exact) / lengths).T, color=VERMILION, linewidth=0.8)
    alone[0].set_label("AIS alone: eight groups of runs")
    ratio = np.exp((checked - exact) / lengths)
    ax.plot(lengths, ratio, color=SKY, linewidth=4, label="AIS with the search for peaks")
    ax.set(xlabel="length, $D$", ylabel="reported perplexity / true", xlim=(0, 40))
    ax.legend(frameon=False, loc="center right")
    return figure
