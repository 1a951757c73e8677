"""When a compiled twin from `fast.steps` may take a whole step in place of a model's `step`.

A twin knows the model only as this package wrote it. So it stands aside for an option that it does
not cover, for a function or method that has been replaced, and for a source file that was edited.
"""

import hashlib
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from inspect import isclass
from pathlib import Path
from typing import Any

from ..arrays import Params
from .loop import Trainer
from .optimisers import Adam, Moment

_PACKAGE = __name__.partition(".")[0]
_ONE_SAMPLE = {"n_samples": [1], "kl": ["exact"]}
_TEMPERED = {"method": ["tempered"], "sparsity_cost": [0]}
_MEAN_FIELD = {"data_term": ["mean-field"], "pretraining": ["auto", "rsm"], "max_feedback": [0]}
TWINS: dict[str, tuple[str, str, Any]] = {  # a model's file: its twin, its descent and its options
    "nvdm": ("nvdm", "models.nvdm.Thinning", _ONE_SAMPLE),
    "tied_nvdm": ("tied_nvdm", "training.optimisers.Descent", _ONE_SAMPLE),
    "nasm": ("nasm", "training.optimisers.Descent", _ONE_SAMPLE | {"residual": [False]}),
    "replicated_softmax": ("boltzmann", "training.boltzmann.CentredDescent", _TEMPERED),
    "over_replicated_softmax": (
        "boltzmann",
        "training.boltzmann.CentredDescent",
        _TEMPERED | _MEAN_FIELD,
    ),
}

# The source that the twins stand in for, and its digest when they were last tested against it.
_MIRRORED = ["ops", "variational", "sampling.conditionals", "sampling.mean_field"]
_MIRRORED += ["sampling.backend", "training.boltzmann", "training.optimisers"]
_MIRRORED += [f"models.{name}" for name in TWINS]
DIGEST = "8d0a27d4d757d9e8"

_METHODS = {"step", "_update", "batch", "add_penalties"}  # which no twin calls
_originals: list[tuple[Any, Any]] = []  # the items that each namespace had, and a view of it


def _modules() -> list[Any]:
    prefixes = tuple(f"{_PACKAGE}.{name}." for name in _MIRRORED)
    found = {m.__name__: m for n, m in sys.modules.copy().items() if f"{n}.".startswith(prefixes)}
    return [found[name] for name in sorted(found)]


@cache
def source_digest() -> str:
    files = [Path(module.__file__) for module in _modules()]
    text = "".join(file.read_text(encoding="utf-8") for file in files if file.suffix == ".py")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def remember(forms: Mapping[str, Any]) -> None:
    """Note every function that a step might call, before a user can replace one."""
    _originals.append((dict(forms).items(), forms.items()))
    for module in _modules():
        own = [c for c in vars(module).values() if isclass(c) and c.__module__ == module.__name__]
        for space in map(vars, [module, *(c for c in own if not issubclass(c, tuple))]):
            functions = {
                name: f
                for name, f in space.items()
                if callable(f) and not isclass(f) and not name.startswith("__")
            }
            _originals.append((functions.items(), space.items()))


def twin_of(step: Callable[..., float], trainer: Trainer) -> Any:
    """The class of the twin that does just what `step` would do, or None."""
    model = getattr(step, "__module__", "").removeprefix(f"{_PACKAGE}.models.")
    if model not in TWINS or step is not sys.modules[step.__module__].step:
        return None
    (name, kind, options), descent, ops = TWINS[model], trainer.descent, trainer.ops
    is_usual = (
        f"{type(descent).__module__}.{type(descent).__name__}" == f"{_PACKAGE}.{kind}"
        and type(trainer).__module__.startswith(f"{_PACKAGE}.")
        and type(optimiser := descent.optimiser) is Adam
        and getattr(ops, "is_compiled", bool)()
        and optimiser.kernel is ops.adam_update
        and not descent.clip_norm
        and all(trainer.options[option] in values for option, values in options.items())
    )
    is_untouched = (
        is_usual
        and all(_METHODS.isdisjoint(vars(x)) for x in (descent, optimiser, trainer))
        and all(then <= now for then, now in _originals)
        and source_digest() == DIGEST
    )
    return _load(name) if is_untouched else None


@cache
def _load(name: str) -> Any:
    return import_module(f"{_PACKAGE}.fast.steps.{name}").Step


def take_step(
    step: Callable[..., float], params: Params, batch: Any, moment: Moment, trainer: Trainer
) -> float:
    """step(params, batch, moment, trainer), by its twin if there is one."""
    if (kind := twin_of(step, trainer)) is None:
        return step(params, batch, moment, trainer)
    if not (trainer.twin and trainer.twin.serves(params, batch, trainer)):
        if not kind.can_address(params, trainer.options["dtype"]):
            return step(params, batch, moment, trainer)
        trainer.twin = kind(params, batch, trainer)
    return float(trainer.twin(batch, moment, trainer))
