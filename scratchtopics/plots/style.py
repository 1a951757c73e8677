"""What the pictures share. Nothing here changes Matplotlib's own settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..arrays import Array
from ..errors import InputError
from ..spreadsheet import escaped

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK = COLOURS
GREY = "#999999"
MARKERS = "os^Dv"

# For text that is the user's: Matplotlib would read "$5 or $6" as a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, width: float = 6.0, height: float = 3.6) -> Axes:
    """`ax`, or else the axes of a new figure of this many inches."""
    if ax is None:
        from matplotlib import pyplot  # here, so that drawing on given axes starts no window system

        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def series(i: int) -> dict[str, Any]:
    """The look of the i-th of several series. Shapes differ too, for printing in grey."""
    return {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)]}


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[object], **how: Any) -> None:
    """The names go in afterwards, because Matplotlib drops one that starts with an underscore."""
    box = ax.legend(handles, ["name"] * len(handles), frameon=False, fontsize="small", **how)
    for text, name in zip(box.get_texts(), names):
        text.set(text=escaped(str(name)), **LITERAL)


def name_ticks(axis: Any, names: Sequence[object], **how: Any) -> None:
    """A tick at 0, 1, 2, ... for each of the user's words."""
    axis.set_ticks(range(len(names)), [escaped(str(name)) for name in names], **how, **LITERAL)


def whole_ticks(*which: Any) -> None:
    for axis in which:
        axis.set_major_locator(
            MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        )


def numbers(name: str, values: Any, ndim: int) -> Array:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers") from None
    if array.ndim != ndim or not array.size:
        raise InputError(f"{name} must be {ndim}-D and not empty, but has shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite")
    return array
