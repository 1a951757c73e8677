"""Chapter 1's figures: the worked example as a graph, three slopes, and the error of a nudge."""

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

from scratchtopics import ops
from scratchtopics.plots import style

X, COUNTS = np.array([[1.0, 2.0]]), sparse.csr_matrix([[1, 3, 0]])
W1, B1 = np.array([[1, -1], [0.5, 0]]), np.array([-1.0, 0.0])
W2, B2 = np.array([[np.log(2), 0, 0], [1, 0, 2]]), np.zeros(3)


def worked_example(b2=B2):
    """The values of x, z, u, the logits and the loss, and their gradients."""
    z, first_cache = ops.linear_forward(X, W1, B1)
    u, relu_cache = ops.relu_forward(z)
    logits, second_cache = ops.linear_forward(u, W2, b2)
    log_lik, words_cache = ops.word_likelihood_forward(logits[None], counts=COUNTS)

    d_loss = np.ones((1, 1))
    d_logits = ops.word_likelihood_backward(-d_loss, words_cache)["logits"][0]
    d_u = ops.linear_backward(d_logits, second_cache)["x"]
    d_z = ops.relu_backward(d_u, relu_cache)["x"]
    first = ops.linear_backward(d_z, first_cache)
    values, gradients = (X, z, u, logits, -log_lik), (first["x"], d_z, d_u, d_logits, d_loss)
    return [row[0] for row in values], [row[0] for row in gradients]


def number(value):
    return f"{round(value, 2) + 0:g}".replace("-", "\N{MINUS SIGN}")


def graph(ax, columns, names, edges, colour, arrow):
    """A circle for each number, and an arrow for each (column, start, end, label)."""
    at = [
        [np.array([i, (len(column) - 1) / 2 - j]) for j in range(len(column))]
        for i, column in enumerate(columns)
    ]
    for i, start, end, label in edges:
        left, right = at[i][start], at[i + 1][end]
        look = {"arrowstyle": arrow, "color": colour, "shrinkA": 19, "shrinkB": 19}
        ax.annotate("", right, left, arrowprops=look)
        along = 0.5 if len(at[i]) == 3 or i == 1 else 0.66 if i == 2 else 0.32
        box = {"fc": "white", "ec": "none", "pad": 1} if label else None
        ax.text(*left + along * (right - left), label, ha="center", va="center", bbox=box)
    for i, (column, name) in enumerate(zip(columns, names)):
        ax.text(i, -1.65, name, ha="center", va="center", fontsize=12)
        ax.scatter(*np.transpose(at[i]), s=1250, fc="white", ec=colour, linewidths=2)
        for place, value in zip(at[i], column):
            ax.text(*place, number(value), ha="center", va="center", fontsize=11, weight="bold")
    ax.set(xlim=(-0.25, 4.25), ylim=(-1.9, 1.45))
    ax.set_axis_off()


def draw_graph() -> Figure:
    values, gradients = worked_example()
    weights = [(0, i, j, number(w)) for (i, j), w in np.ndenumerate(W1)]
    weights += [(2, i, j, number(w)) for (i, j), w in np.ndenumerate(W2)]
    steps = [(1, i, i, "max(z, 0)") for i in range(2)] + [(3, j, 0, "") for j in range(3)]
    slopes = [(1, i, i, number(int(z > 0))) for i, z in enumerate(values[1])]
    slopes += [(3, j, 0, number(d)) for j, d in enumerate(gradients[3])]

    figure = Figure(figsize=(8, 5.8), layout="constrained")
    above, below = figure.subplots(2)
    names = ["$x$", "$z = xW_1 + b_1$", "$u$", "logits", "Loss"]
    graph(above, values, names, weights + steps, style.BLUE, "-|>")
    above.set_title("Forward: values in the circles, weights on the arrows", color=style.BLUE)
    names = [f"gradient of {name}" for name in ("$x$", "$z$", "$u$", "logits")] + ["start"]
    graph(below, gradients, names, weights + slopes, style.VERMILION, "<|-")
    title = "Backward: gradients in the circles, slopes on the arrows"
    below.set_title(title, color=style.VERMILION)
    return figure


def draw_slopes() -> Figure:
    x = np.linspace(-5, 5, 1000)[None]
    figure = Figure(figsize=(8, 2.7), layout="constrained")
    for ax, name in zip(figure.subplots(1, 3, sharey=True), ["ReLU", "Tanh", "Sigmoid"]):
        y, cache = getattr(ops, f"{name.lower()}_forward")(x)
        slope = getattr(ops, f"{name.lower()}_backward")(np.ones_like(x), cache)["x"]
        style.axes(ax).axhline(0, color=style.GREY, linewidth=0.6)
        ax.plot(x[0], y[0], color=style.BLUE, label="output $y$")
        ax.plot(x[0], slope[0], "--", color=style.VERMILION, label="slope $dy/dx$")
        ax.set(title=name, xlabel="$x$", ylim=(-1.2, 2), yticks=[-1, 0, 1, 2])
    ax.legend(frameon=False, loc="upper left")
    return figure


def draw_step_size() -> Figure:
    def loss(nudge):
        values, _ = worked_example(B2 + np.array([0, nudge, 0]))
        return values[-1].item()

    (*_, d_logits, _) = worked_example()[1]
    exact, steps = d_logits[1], np.logspace(-14, -1, 79)
    one_sided = np.array([(loss(step) - loss(0)) / step for step in steps])
    central = np.array([(loss(step) - loss(-step)) / (2 * step) for step in steps])

    figure = Figure(figsize=(8, 3.3), layout="constrained")
    ax = style.axes(figure.subplots())
    ax.loglog(steps, abs(one_sided - exact), "--", color=style.VERMILION, label="one-sided")
    ax.loglog(steps, abs(central - exact), color=style.BLUE, label="central")
    ax.set(xlabel=r"step $\delta$", ylabel="error in the gradient")
    ax.legend(frameon=False, loc="upper center")
    return figure
