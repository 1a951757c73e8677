"""A diagram of each model, as boxes on a grid and the links between them."""

from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch, Rectangle

from ..errors import InputError
from . import style

SEEN, LATENT, FIXED = "observed", "latent", "not sampled"
MAKES, INFERS, JOINS = "model", "inference network", "undirected"

_FILLS = {SEEN: "#DDDDDD", LATENT: "#B5DEF5", FIXED: "white"}
_LINES = {MAKES: (style.BLACK, "-"), INFERS: (style.VERMILION, "--"), JOINS: (style.BLUE, "-")}
_ACROSS, _UP, _WIDTH, _HEIGHT = 2.3, 1.0, 1.7, 0.52  # the grid and a box, in inches


class Box(NamedTuple):
    column: float
    row: float
    kind: str
    text: str


class Link(NamedTuple):
    start: str
    end: str
    text: str = ""
    kind: str = MAKES


class Diagram(NamedTuple):
    title: str
    boxes: dict[str, Box]
    links: list[Link]
    plates: tuple[tuple[str, str], ...] = ()  # what is repeated: the boxes' names, and how often


def _machine(title: str, hidden: str, visible: str) -> Diagram:
    boxes = {
        "v": Box(0, 0, SEEN, f"$v$: counts of $V$ words\n{visible}"),
        "h": Box(0, 1.3, LATENT, f"$h$: $K$ binary units\n{hidden}"),
    }
    return Diagram(title, boxes, [Link("v", "h", "$W$", JOINS)])


def _ranker(title: str, extra: dict[str, Box], links: list[Link]) -> Diagram:
    """The two LSTMs and the score, with whatever goes between them."""
    height = 1 + max([1, *(box.row for box in extra.values())])
    right = max([1, *(box.column for box in extra.values())])
    boxes = {
        "q": Box(0, 0, SEEN, "$q$: question"),
        "a": Box(right, 0, SEEN, "$a$: answer"),
        "s_q": Box(0, 1, FIXED, "$s_q$: last state"),
        "s_a": Box(right, 1, FIXED, "$s_a$: states" if extra else "$s_a$: last state"),
        "y": Box(0, height, SEEN, "$y$: right or wrong\nsigmoid$(z_q M z_a + b)$"),
    }
    reading = [Link("q", "s_q", "LSTM"), Link("a", "s_a", "LSTM"), Link("s_q", "y", "$z_q$")]
    return Diagram(title, boxes | extra, reading + links)


_ATTENDED = "$z_a$: attention's context\nand the last state"

DIAGRAMS = {
    "unigram": Diagram(
        "Unigram",
        {"p": Box(0, 1.3, FIXED, "$p$: word frequencies"), "w": Box(0, 0, SEEN, "word")},
        [Link("p", "w")],
        (("w", "$D$ words"),),
    ),
    "lda": Diagram(
        "Latent Dirichlet allocation",
        {
            "theta": Box(0, 2.3, LATENT, "$\\theta$: mix of topics\nDirichlet$(\\alpha)$"),
            "z": Box(0, 1, LATENT, "$z$: the word's topic"),
            "w": Box(0, 0, SEEN, "word"),
            "phi": Box(1.2, 0, LATENT, "$\\phi$: a topic's words\nDirichlet$(\\beta)$"),
        },
        [Link("theta", "z"), Link("z", "w"), Link("phi", "w")],
        (("z w", "$D$ words"), ("phi", "$K$ topics")),
    ),
    "tied-nvdm": Diagram(
        "NVDM with a tied encoder",
        {
            "v": Box(0, 0, SEEN, "$v$: counts of $V$ words"),
            "t": Box(0, 1, FIXED, "$t = (v - D p) R^T$"),
            "q": Box(0, 2, FIXED, "a Newton step, and an\nMLP's correction to it"),
            "h": Box(1.3, 2, LATENT, "$h$: $K$ real numbers\nprior $N(0, I)$"),
            "p": Box(1.3, 1, FIXED, "softmax$(h R + b)$"),
            "w": Box(1.3, 0, SEEN, "word"),
        },
        [
            Link("v", "t", "", INFERS),
            Link("t", "q", "", INFERS),
            Link("q", "h", "$\\mu + \\sigma \\epsilon$", INFERS),
            Link("h", "p"),
            Link("p", "w"),
        ],
        (("w", "$D$ words"),),
    ),
    "nvdm": Diagram(
        "Neural Variational Document Model",
        {
            "v": Box(0, 0, SEEN, "$v$: counts of $V$ words"),
            "mlp": Box(0, 1, FIXED, "ReLU layers"),
            "q": Box(0, 2, FIXED, "$\\mu$, $\\log \\sigma$\nof $q(h \\mid v)$"),
            "h": Box(1.3, 2, LATENT, "$h$: $K$ real numbers\nprior $N(0, I)$"),
            "p": Box(1.3, 1, FIXED, "softmax$(h R + b)$"),
            "w": Box(1.3, 0, SEEN, "word"),
        },
        [
            Link("v", "mlp", "", INFERS),
            Link("mlp", "q", "", INFERS),
            Link("q", "h", "$\\mu + \\sigma \\epsilon$", INFERS),
            Link("h", "p"),
            Link("p", "w"),
        ],
        (("w", "$D$ words"),),
    ),
    "poisson": _machine("Poisson RBM", "sigmoid$(W v + a)$", "rates exp$(b + h W)$"),
    "constrained-poisson": _machine(
        "Constrained Poisson model", "sigmoid$(W v + a)$", "rates $D$ softmax$(b + h W)$"
    ),
    "rsm": _machine("Replicated Softmax", "sigmoid$(W v + D a)$", "$D$ draws from a softmax"),
    "over-rsm": Diagram(
        "Over-Replicated Softmax",
        {
            "v": Box(0, 0, SEEN, "$v$: counts of $V$ words\n$D$ draws from a softmax"),
            "h": Box(0, 1.1, LATENT, "$h$: $K$ binary units\nbias $(D + M)\\, a$"),
            "u": Box(0, 2.2, LATENT, "$u$: latent words\n$M$ draws from a softmax"),
        },
        [Link("v", "h", "$W$", JOINS), Link("h", "u", "the same $W$", JOINS)],
    ),
    "lstm": _ranker("LSTM", {}, [Link("s_a", "y", "$z_a$")]),
    "lstm-attention": _ranker(
        "LSTM with attention",
        {"z_a": Box(1, 2, FIXED, _ATTENDED)},
        [Link("s_q", "z_a", "steers"), Link("s_a", "z_a"), Link("z_a", "y")],
    ),
    "nasm": _ranker(
        "Neural Answer Selection Model",
        {
            "h": Box(1, 2, LATENT, "$h$: $K$ real numbers\nprior $p(h \\mid q)$"),
            "posterior": Box(1, 1, FIXED, "$q(h \\mid q, a, y)$\nalso shown the label"),
            "z_a": Box(2, 3, FIXED, _ATTENDED),
        },
        [
            Link("s_q", "h"),
            Link("h", "z_a", "steers"),
            Link("s_a", "z_a"),
            Link("z_a", "y"),
            Link("s_q", "posterior", "", INFERS),
            Link("s_a", "posterior", "", INFERS),
            Link("posterior", "h", "in training", INFERS),
        ],
    ),
}


def model_diagram(name: str, *, ax: Axes | None = None) -> Axes:
    """The parts of a model, by its name on the command line: "nvdm", "rsm", "nasm" and so on."""
    if name not in DIAGRAMS:
        raise InputError(f"name must be one of {', '.join(DIAGRAMS)}, not {name!r}")
    title, boxes, links, plates = DIAGRAMS[name]
    at = {key: (box.column * _ACROSS, box.row * _UP) for key, box in boxes.items()}
    right, top = map(max, zip(*at.values()))
    margin = 1.2 if right else 1.7

    ax = style.axes(ax, right + 2 * margin + 0.1, top + 1.8)
    ax.set(xlim=(-margin, right + margin), ylim=(-1.0, top + 0.4), title=title)
    ax.set_axis_off()
    shapes = {key: _draw_box(ax, *at[key], box) for key, box in boxes.items()}
    for link in links:
        _draw_link(ax, link, at, shapes)
    for keys, text in plates:
        _draw_plate(ax, [at[key] for key in keys.split()], text)

    kinds = {box.kind for box in boxes.values()} | {link.kind for link in links}
    key: dict[str, Any] = {kind: Patch(fc=fill, ec=style.BLACK) for kind, fill in _FILLS.items()}
    key |= {kind: Line2D([], [], c=c, ls=ls) for kind, (c, ls) in _LINES.items() if kind != MAKES}
    used = [kind for kind in key if kind in kinds]
    below = {"loc": "lower center", "ncols": len(used), "columnspacing": 1, "handlelength": 1.5}
    style.legend(ax, [key[kind] for kind in used], used, **below)
    return ax


def _draw_box(ax: Axes, x: float, y: float, box: Box) -> Patch:
    corner, rounded = (x - _WIDTH / 2, y - _HEIGHT / 2), "round,pad=0.02,rounding_size=0.1"
    ax.text(x, y, box.text, ha="center", va="center", fontsize=8.5, color=style.BLACK)
    shape = FancyBboxPatch(corner, _WIDTH, _HEIGHT, rounded, fc=_FILLS[box.kind], ec=style.BLACK)
    return ax.add_patch(shape)


def _draw_link(
    ax: Axes, link: Link, at: dict[str, tuple[float, float]], shapes: dict[str, Patch]
) -> None:
    (x0, y0), (x1, y1) = at[link.start], at[link.end]
    colour, dashes = _LINES[link.kind]
    look: dict[str, Any] = {"color": colour, "linewidth": 1.3, "mutation_scale": 12}
    ends: dict[str, Any] = {"patchA": shapes[link.start], "patchB": shapes[link.end], "shrinkA": 0}
    line = FancyArrowPatch((x0, y0), (x1, y1), arrowstyle="-", linestyle=dashes, **look, **ends)
    ax.add_patch(line)
    if link.kind != JOINS:  # the head is drawn apart from the line, so that it is never dashed
        look["linewidth"] = 0
        ax.add_patch(FancyArrowPatch((x0, y0), (x1, y1), arrowstyle="-|>", **look, **ends))
    ax.annotate(
        link.text,
        ((x0 + x1) / 2, (y0 + y1) / 2),
        (0, 8) if y0 == y1 else (6, 0) if x0 == x1 else (12, 0 if x1 < x0 else -4),
        textcoords="offset points",
        ha="center" if y0 == y1 else "left",
        va="center",
        fontsize=8.5,
    )


def _draw_plate(ax: Axes, centres: list[tuple[float, float]], text: str) -> None:
    (x, low), (_, high) = min(centres), max(centres)
    left, bottom = x - _WIDTH / 2 - 0.14, low - _HEIGHT / 2 - 0.26
    width, height = _WIDTH + 0.28, high - low + _HEIGHT + 0.38
    ax.add_patch(Rectangle((left, bottom), width, height, fill=False, ec=style.GREY))
    ax.text(left + width - 0.05, bottom + 0.03, text, ha="right", va="bottom", fontsize=8)
