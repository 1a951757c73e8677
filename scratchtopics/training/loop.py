"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Params, aligned_copy
from ..interrupts import Stopped, deferred_interrupt
from ..progress import progress_bar
from .backends import Backend
from .optimisers import Descent, Moment

Record = dict[str, float]


class Diverged(ArithmeticError):
    """Training stopped because the loss or a parameter was no longer a finite number."""


@dataclass
class Trainer:
    """What a model's `step` needs besides its parameters and its batch."""

    options: dict[str, Any]  # the model's
    ops: Backend  # the functions to compute with
    descent: Descent  # the optimiser, with its schedule
    twin: Any = field(default=None, init=False, repr=False)  # see `training.twins`


class Task(NamedTuple):
    """What the loop needs to know of a model and its data."""

    params: Params  # which `step` changes in place
    batches: Callable[[np.random.Generator], Sequence[Any]]  # one epoch's
    step: Callable[[Any, Moment], Record]  # learn from a batch; returns "loss", and anything else
    validate: Callable[[], float] | None  # the score on held-out data
    metric: str = "validation_perplexity"
    higher_is_better: bool = False
    validate_every: int = 1  # epochs


@dataclass
class Place:
    """All that the loop itself remembers between two steps. Given it again, the loop carries on."""

    epoch: int = 0
    batch: int = 0  # the next one
    rng_state: Any = None  # after the last batch
    record: Record = field(default_factory=dict)  # of this epoch so far
    best_epoch: int = 0
    best_score: float = math.inf  # lower is better
    best_params: Params = field(default_factory=dict)  # empty until the first validation


def train(
    task: Task,
    history: list[Record],
    *,
    epochs: int,
    patience: int,
    seed: int,
    label: str | None,
    place: Place | None = None,
    after_step: Callable[[Place, bool], None] = lambda place, stopping: None,
) -> None:
    """Run the epochs, adding a record of each to `history`, and leave the best parameters in place.

    With validation, training stops once `patience` epochs have passed since the best score.
    Ctrl-C takes effect when the step ends, and leaves the best parameters in place too.
    `label` names the progress bar; with None there is no bar.
    """
    place = place or Place()
    with _progress_bar(label, epochs, place.epoch) as bar, deferred_interrupt() as interrupted:

        def between_steps(share_of_epoch: float) -> None:
            bar.update(place.epoch + share_of_epoch - bar.n)
            signal = interrupted()
            after_step(place, bool(signal))
            if signal:
                raise Stopped(signal)

        try:
            while place.epoch < epochs:
                started = time.perf_counter()
                _finish_epoch(task, place, epochs, seed, between_steps)
                if (epochs - 1 - place.epoch) % task.validate_every == 0:
                    _validate(task, place, bar)
                seconds = time.perf_counter() - started
                history.append({"epoch": place.epoch + 1, **place.record, "seconds": seconds})
                if task.metric in place.record and place.epoch - place.best_epoch >= patience:
                    break
                place.epoch, place.batch, place.record = place.epoch + 1, 0, {}
        finally:
            task.params.update(place.best_params)


def _finish_epoch(
    task: Task, place: Place, epochs: int, seed: int, between_steps: Callable[[float], None]
) -> None:
    """Take a step on each batch that is left, and keep the mean of what the steps report."""
    rng = np.random.default_rng([seed, place.epoch])
    batches = task.batches(rng)
    if place.batch:
        rng.bit_generator.state = place.rng_state
    with np.errstate(all="ignore"):  # overflow shows in the loss, and is reported below
        for i in range(place.batch, len(batches)):
            progress = (place.epoch + i / len(batches)) / epochs
            report = task.step(batches[i], Moment(place.epoch, progress, rng))
            if not math.isfinite(report["loss"]):
                raise _diverged(f"the loss became {report['loss']} at batch {i + 1}", place.epoch)
            for name, value in report.items():
                place.record[name] = place.record.get(name, 0.0) + float(value) / len(batches)
            place.batch, place.rng_state = i + 1, rng.bit_generator.state
            between_steps((i + 1) / len(batches))
    for name, param in task.params.items():
        if not np.isfinite(param).all():
            raise _diverged(f"parameter {name} was not finite at the end", place.epoch)


def _validate(task: Task, place: Place, bar: Any) -> None:
    if task.validate is None:
        return
    with np.errstate(all="ignore"):  # a score that has overflowed is never the best
        score = place.record[task.metric] = task.validate()
    bar.set_postfix_str(f"{task.metric}={score:.4g}", refresh=False)
    score = -score if task.higher_is_better else score
    if score < place.best_score:
        place.best_score, place.best_epoch = score, place.epoch
        place.best_params = {name: aligned_copy(p, p.dtype) for name, p in task.params.items()}


def _diverged(what: str, epoch: int) -> Diverged:
    return Diverged(f"training diverged: {what} of epoch {epoch + 1}. Try a lower learning_rate.")


def _progress_bar(label: str | None, epochs: int, done: int) -> Any:
    return progress_bar(
        total=epochs,
        initial=done,
        desc=label,
        disable=label is None,
        miniters=0,
        bar_format="{desc} |{bar}| epoch {n:.0f}/{total} [{elapsed}<{remaining}{postfix}]",
    )
