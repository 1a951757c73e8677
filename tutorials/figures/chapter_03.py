"""Chapter 3's figures: the worked example's path, its posterior, and topics on turned axes."""

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

import scratchtopics as st
from scratchtopics import ops
from scratchtopics.explore import readable_axes
from scratchtopics.models import nvdm
from scratchtopics.plots import style

WORDS, COUNTS = ["orbit", "tax", "vote"], np.array([2.0, 0.0, 1.0])
R = np.array([[np.log(2), 0, 0]])
ENCODER = {
    "words.W": np.array([[1.0, -1.0], [5.0, 5.0], [-1.0, 1.0]]),
    "words.b": np.zeros(2),
    "q.mu.W": np.array([[0.5], [1.0]]),
    "q.mu.b": np.zeros(1),
    "q.log_sigma.W": np.zeros((2, 1)),
    "q.log_sigma.b": np.log([0.5]),
}
GRID = np.linspace(-3, 3.5, 400)
SEED = 5  # the angle of the trained axes depends on it; this one shows a large angle
STANDARD = np.zeros((2, 1, 1))  # the prior's mu and log sigma


def density(points, mu, log_sigma):
    return np.exp(ops.log_density_forward(points.reshape(-1, 1, 1), mu, log_sigma)[0].ravel())


def draw_path() -> Figure:
    q, _ = nvdm.encode_forward(ENCODER, x=sparse.csr_matrix(COUNTS), ops=ops)
    h, _ = ops.sample_forward(*q, eps=np.ones((1, 1, 1)))
    log_p = ops.log_softmax(h[0] @ R)[0]
    kl = ops.kl_forward(*q, *STANDARD)[0].item()

    figure = Figure(figsize=(8, 3.1), layout="constrained")
    panels = figure.subplots(1, 5, width_ratios=[1, 0.5, 1.7, 0.5, 1])
    counts, encoder, latent, decoder, words = panels
    for ax, heights, colour in [(counts, COUNTS, style.GREY), (words, np.exp(log_p), style.BLUE)]:
        ax.bar_label(ax.bar(WORDS, heights, color=colour), fmt="%g", fontsize=11)
        ax.set_ylim(0, 0.8 * heights.sum())
    counts.set(title="Counts $v$", xlabel='"orbit vote orbit"')
    words.set(title="Probabilities", xlabel=f"earns \N{MINUS SIGN}{-COUNTS @ log_p:.3f}")

    latent.plot(GRID, density(GRID, *STANDARD), ":", color=style.BLACK)
    latent.plot(GRID, density(GRID, *q), color=style.VERMILION)
    latent.vlines(h.item(), 0, density(h, *q), color=style.BLUE)
    latent.plot(h.item(), density(h, *q), "o", color=style.BLUE)
    latent.text(h.item() + 0.25, 0.47, f"draw\n$h$ = {h.item():g}", color=style.BLUE)
    guess = f"guess $q$\n$\\mu$ = {q.mu.item():g}\n$\\sigma$ = {np.exp(q.log_sigma.item()):g}"
    latent.text(-0.15, 0.6, guess, ha="right", color=style.VERMILION)
    latent.text(-1.1, 0.27, "prior", ha="right")
    latent.set(title="Latent $h$", xlabel=f"pays a KL of {kl:.3f}", xlim=(-2.7, 2.7), ylim=(0, 0.9))
    for ax in (counts, latent, words):
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.set_yticks([])

    for ax, name, how in [(encoder, "encoder", "ReLU\nlayers"), (decoder, "decoder", "softmax")]:
        ax.annotate("", (1, 0.5), (0, 0.5), arrowprops={"arrowstyle": "-|>", "linewidth": 2})
        ax.text(0.5, 0.56, name, ha="center", weight="bold")
        ax.text(0.5, 0.44, how, ha="center", va="top")
        ax.set_axis_off()
    return figure


def draw_evidence() -> Figure:
    figure = Figure(figsize=(8, 3), layout="constrained")
    panels, prior = figure.subplots(1, 2, sharey=True), density(GRID, *STANDARD)
    titles = [r"$R = (\log 2, 0, 0)$", "$R = (0, 0, 0)$: the unit is off"]
    for ax, weights, title in zip(panels, [R, 0 * R], titles):
        style.axes(ax).fill_between(GRID, prior, color=style.GREY, alpha=0.3, label="prior")
        for times, colour, line in zip([1, 5, 25], style.COLOURS, ["-", "--", "-."]):
            v = times * COUNTS
            joint = prior * np.exp(ops.log_softmax(GRID[:, None] @ weights) @ v)
            posterior = joint / joint.sum() / (GRID[1] - GRID[0])
            ax.plot(GRID, posterior, line, color=colour, label=f"{v.sum():g} words")
        ax.set(title=title, xlabel="$h$")
    panels[0].set_ylabel("posterior density")
    panels[0].legend(frameon=False, loc="upper left")
    return figure


def draw_rotation() -> Figure:
    subjects = {"space": ["orbit", "launch", "moon"], "money": ["tax", "budget", "debt"]}
    others = ["the", "of", "and"]
    vocab = [*subjects["space"], *subjects["money"], *others]
    true_R = np.zeros((2, len(vocab)))
    true_R[0, :3] = true_R[1, 3:6] = [1.5, 1.1, 0.7]
    bias = np.array([0] * 6 + [2] * 3)  # the others are common
    rng = np.random.default_rng(0)
    p = np.exp(ops.log_softmax(rng.standard_normal((1000, 2)) @ true_R + bias))
    counts = rng.multinomial(60, p)
    options = {"hidden": (32,), "epochs": 100, "learning_rate": 0.01, "backend": "numpy"}
    model = st.NVDM(2, **options, random_state=SEED, verbose=False)
    model.fit(st.Corpus(sparse.csr_matrix(counts), vocab))

    Q, after = readable_axes(model.params["R"], counts.sum(axis=0) / counts.sum())
    before, reach = Q @ after, 1.2 * abs(after).max()
    figure = Figure(figsize=(8, 4.1), layout="constrained")
    left, right = figure.subplots(1, 2)
    for ax, weights, axes in [(left, before, Q.T), (right, after, np.eye(2))]:
        for axis in axes:
            ax.axline((0, 0), axis, color=style.GREEN, linestyle="--", linewidth=1)
        groups = {"space words": slice(3), "money words": slice(3, 6), "others": slice(6, None)}
        for (name, which), colour, marker in zip(
            groups.items(), [style.BLUE, style.VERMILION, style.GREY], style.MARKERS
        ):
            ax.scatter(*weights[:, which], color=colour, marker=marker, label=name, zorder=3)
        for word, (x, y) in zip(vocab[:6], weights.T):
            is_level = abs(y) < 0.4 * abs(x)
            offset, turn = ((-3, 12), 45) if is_level else ((10, -3), 0)
            offset, side = ((-7, 3), "right") if x < -0.2 else (offset, "left")
            ax.annotate(word, (x, y), offset, textcoords="offset points", rotation=turn, ha=side)
        style.axes(ax).set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    left.axhline(0, color=style.BLACK, linewidth=0.6)
    left.axvline(0, color=style.BLACK, linewidth=0.6)
    left.set(title="As trained", xlabel="weight on unit 1", ylabel="weight on unit 2")
    right.set(title="Turned to the dashed axes", xlabel="weight on axis 1")
    right.set_ylabel("weight on axis 2")
    right.legend(frameon=False, loc="lower left", handletextpad=0)
    return figure
