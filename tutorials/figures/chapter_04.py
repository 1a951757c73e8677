"""The figures of chapter 4: the LSTM and attention."""

import numpy as np
from matplotlib.figure import Figure

from scratchtopics import ops
from scratchtopics.plots import style
from scratchtopics.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION


def box(ax, x, y, text, fill="white"):
    shape = {"boxstyle": "round,pad=0.45", "fc": fill, "ec": style.BLACK}
    return ax.text(x, y, text, ha="center", va="center", fontsize=10, bbox=shape)


def arrow(ax, start, end, colour):
    look = {"arrowstyle": "-|>", "color": colour, "lw": 1.6, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", end, start, arrowprops=look)


def draw_unrolled() -> Figure:
    """The chapter's example of one unit and two words, forwards and backwards."""
    W_x, W_h, b = np.array([[0, 0, np.log(2), 0]]), np.array([[0, 0, 1.0, 0]]), np.zeros(4)
    x, zero = np.array([1.0, 0.0]).reshape(2, 1, 1), np.zeros((1, 1))
    first, first_cache = ops.lstm_step_forward(x[0], zero, zero, W_x, W_h, b)
    second, second_cache = ops.lstm_step_forward(x[1], *first, W_x, W_h, b)
    d_second = ops.lstm_step_backward((zero + 1, zero), second_cache)
    d_first = ops.lstm_step_backward((d_second["h_before"], d_second["c_before"]), first_cache)

    figure = Figure(figsize=(8, 5.2), layout="constrained")
    forward, backward = figure.subplots(2)

    def wire(ax, start, end, name, value):
        """An arrow with its number. Backwards, it is turned round and bears the gradient."""
        gradient = f"d_{{{name}}}" + r"^{\mathrm{next}}" * name.startswith("c")
        colour, name = (BLUE, name) if ax is forward else (VERMILION, gradient)
        arrow(ax, *((start, end) if ax is forward else (end, start)), colour)
        level = start[1] == end[1]
        place = {"ha": "center", "va": "bottom"} if level else {"ha": "left", "va": "center"}
        text = f"${name}$ = {round(value.item(), 3):g}"
        middle, offset = np.mean([start, end], axis=0), (0, 3) if level else (6, 0)
        ax.annotate(text, middle, offset, textcoords="offset points", color=colour, **place)

    def step(ax, left, text):
        ax.fill([left, left + 2.2, left + 2.2, left], [1, 1, 3, 3], fc="#F2F2F2", ec=style.BLACK)
        ax.text(left + 1.1, 2, text, ha="center", va="center", linespacing=1.5)

    steps = [(1.5, first_cache, d_first), (5.5, second_cache, d_second)]
    for t, (left, cache, d) in enumerate(steps, start=1):
        i, f, g, o = (gate.item() for gate in cache.gates)
        step(
            forward,
            left,
            f"step {t}\ncandidate $g$ = {g:.3g}\nkeep {f:g}, write {i:g},\nshow {o:g}",
        )
        step(backward, left, f"step {t}\nadds {d['b'][2]:.3f} to the\ngradient of $g$'s bias")
        word = (left + 1.1, 0.1), (left + 1.1, 1), f"x_{t}"
        wire(forward, *word, cache.x)
        wire(backward, *word, d["x"])
        for y, name in (2.4, "c"), (1.4, "h"):
            carried = (max(left - 1.8, 0.3), y), (left, y), f"{name}_{t - 1}"
            wire(forward, *carried, getattr(cache, f"{name}_before"))
            if t > 1:
                wire(backward, *carried, d[f"{name}_before"])
    for ax, (h, c) in (forward, second), (backward, (zero + 1, zero)):
        wire(ax, (7.7, 2.4), (9.2, 2.4), "c_2", c)
        wire(ax, (7.7, 1.4), (9.2, 1.4), "h_2", h)
        box(ax, 9.53, 1.4, "loss")
        ax.set(xlim=(0.2, 10), ylim=(0, 3.2))
        ax.set_axis_off()
    forward.set_title("Forwards: values", loc="left", color=BLUE)
    backward.set_title(
        "Backwards: the gradients that each step hands on", loc="left", color=VERMILION
    )
    return figure


def _plain_gradient(x, W_x, W_h):
    """d_x for h = tanh(x W_x + h W_h), when the loss is the sum of the last state."""
    h, caches = np.zeros((len(x), len(W_h))), []
    for word in x.swapaxes(0, 1):
        h, cache = ops.tanh_forward(word @ W_x + h @ W_h)
        caches.append(cache)
    d_h, d_x = np.ones_like(h), []
    for cache in reversed(caches):
        d_z = ops.tanh_backward(d_h, cache)["x"]
        d_x.insert(0, d_z @ W_x.T)
        d_h = d_z @ W_h.T
    return np.stack(d_x, axis=1)


def _lstm_gradient(x, W_x, W_h, forget_bias):
    """The same for an LSTM."""
    b, lengths = np.repeat([0, forget_bias, 0, 0], len(W_h)), np.full(len(x), x.shape[1])
    states, cache = ops.lstm_forward(x, W_x, W_h, b, lengths=lengths)
    last, last_cache = ops.last_state_forward(states, lengths=lengths)
    d_states = ops.last_state_backward(np.ones_like(last), last_cache)["states"]
    return ops.lstm_backward(d_states, cache)["x"]


def draw_gradient_through_time() -> Figure:
    rng = np.random.default_rng(0)
    B, T, H = 100, 41, 32
    x = rng.standard_normal((B, T, H))
    W_x, W_h = rng.standard_normal((2, H, 4 * H)) / np.sqrt(H)

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    plain, lstm = (style.axes(ax) for ax in figure.subplots(1, 2, sharey=True))

    def curve(ax, d_x, name, colour):
        size = np.median(np.linalg.norm(d_x, axis=2), axis=0)[::-1]
        ax.semilogy(size / size[0], color=colour, lw=2)
        ax.text(T, size[-1] / size[0], name, color=colour, va="center")

    for gain, name, colour in (5, "large $W_h$", VERMILION), (1, "usual $W_h$", PURPLE):
        d_x = _plain_gradient(x, W_x[:, :H], gain * W_h[:, :H])
        curve(plain, d_x, name, colour)
    for bias, colour in (3, BLUE), (1, GREEN), (0, ORANGE):
        curve(lstm, _lstm_gradient(x, W_x, W_h, float(bias)), f"bias {bias}", colour)
    for ax, title in (plain, "Plain recurrence"), (lstm, "LSTM, by its forget gate's bias"):
        ax.axhline(1, color=GREY, lw=0.8, ls=":")
        ax.set(
            title=title, xlabel="words before the last", xlim=(0, T + 12), xticks=range(0, T, 10)
        )
    plain.set_ylabel("size of $d_x$, relative to the last word's")
    return figure


def draw_attention() -> Figure:
    """Two queries over the same three states. The weights are set by hand."""
    words, states = ["built", "Paris", "1889"], np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    queries = {"where?": [0.0, -4.0], "when?": [-4.0, 0.0]}
    h = np.array(list(queries.values()))[:, None]
    (contexts, alphas), _ = ops.attention_forward(
        h, states[None], np.eye(2), 2 * np.eye(2), np.full(2, 2.0), lengths=np.array([3])
    )

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    for ax, name, context, alpha in zip(figure.subplots(1, 2), queries, contexts, alphas):
        style.axes(ax).fill(*states.T, color="#F2F2F2")
        ax.scatter(*states.T, s=900 * alpha[0], color=BLUE, zorder=2)
        for word, state, weight in zip(words, states, alpha[0]):
            place = {"xytext": (0, 18 if state[1] else -28), "textcoords": "offset points"}
            ax.annotate(f"{word}, $\\alpha$ = {weight:.2f}", state, ha="center", **place)
        ax.scatter(*context[0], marker="X", s=110, color=VERMILION, zorder=3)
        place = {"xytext": (8, 8), "textcoords": "offset points"}
        ax.annotate("context", context[0], color=VERMILION, **place)
        ax.set(xlim=(-0.35, 1.35), ylim=(-0.35, 1.35), xticks=[0, 1], yticks=[0, 1])
        ax.set(title=f"Query: {name}", xlabel="first entry of the state", ylabel="second entry")
    return figure
