"""When a compiled twin from `fast.steps` may take a whole step in place of a model's `step`.

A twin knows the model only as this package wrote it. So it stands aside for an option that it does
not cover, for a function or method that has been replaced, and for a source file that was edited.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from inspect import isclass
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

from ..arrays import Params
from .loop import Trainer
from .optimisers import Adam, Moment

# Of the source that the twins mirror, when they were last tested against it.
DIGEST = "83625b3bbcab732b"


class Twin(NamedTuple):
    file: str  # in `fast.steps`
    descent: str  # the class of descent that it mirrors
    options: dict[str, list[Any]]  # the values that it covers, where it does not cover all
    mirrors: str  # the modules that it stands in for, besides the model's and the optimiser's


_DESCENT, _CENTRED = "training.optimisers.Descent", "training.boltzmann.CentredDescent"
_ONE_SAMPLE: dict[str, list[Any]] = {"n_samples": [1], "kl": ["exact"]}
_TEMPERED: dict[str, list[Any]] = {"method": ["tempered"], "sparsity_cost": [0]}
_MEAN_FIELD: dict[str, list[Any]] = {"data_term": ["mean-field"], "max_feedback": [0]}
_GAUSSIAN = "variational variational.bounds variational.network ops.backend ops.gaussian ops.layers"
_DECODER = f"{_GAUSSIAN} ops.softmax models.nvdm"
_SENTENCES = f"{_GAUSSIAN} ops.lstm ops.attention ops.scoring"
_ENERGY = "training.boltzmann sampling.backend sampling.conditionals models.replicated_softmax"
TWINS = {  # by the model's file
    "nvdm": Twin("nvdm", "models.nvdm.Thinning", _ONE_SAMPLE, _DECODER),
    "tied_nvdm": Twin("tied_nvdm", _DESCENT, _ONE_SAMPLE, f"{_DECODER} sampling.conditionals"),
    "nasm": Twin("nasm", _DESCENT, _ONE_SAMPLE | {"residual": [False]}, _SENTENCES),
    "replicated_softmax": Twin("boltzmann", _CENTRED, _TEMPERED, _ENERGY),
    "over_replicated_softmax": Twin(
        "boltzmann",
        _CENTRED,
        _TEMPERED | _MEAN_FIELD | {"pretraining": ["auto", "rsm"]},
        f"{_ENERGY} sampling.mean_field",
    ),
}

_PACKAGE = __name__.partition(".")[0]
_METHODS = {"step", "_update", "add_penalties"}  # an instance might be given its own
_originals: dict[Any, tuple[Twin, Any, Any, Any]] = {}  # by step: namespaces, names, functions


def _mirrored(models: Iterable[str]) -> list[Any]:
    names = " ".join(f"models.{m} training.optimisers {TWINS[m].mirrors}" for m in models).split()
    return [sys.modules[f"{_PACKAGE}.{name}"] for name in sorted(set(names))]


@cache
def source_digest() -> str:
    files = [Path(module.__file__) for module in _mirrored(TWINS)]
    text = "".join(file.read_text(encoding="utf-8") for file in files if file.suffix == ".py")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def remember(kl_forms: Mapping[str, Any]) -> None:
    """Note every function that each step might call, before a user can replace one."""
    for model, twin in TWINS.items():
        found = [(kl_forms, "exact", kl_forms["exact"])]
        for module in _mirrored([model]):
            classes = filter(isclass, vars(module).values())
            own = [c for c in classes if c.__module__ == module.__name__ and tuple not in c.__mro__]
            found += [
                (space, name, f)
                for space in map(vars, [module, *(c for c in own if not hasattr(c, "fit"))])
                for name, f in space.items()
                if callable(f) and not isclass(f) and not name.startswith("__")
            ]
        spaces, names, functions = zip(*found)
        _originals[sys.modules[f"{_PACKAGE}.models.{model}"].step] = twin, spaces, names, functions


def twin_of(step: Callable[..., float], trainer: Trainer) -> Any:
    """The class of the twin that does just what `step` would do, or None."""
    if step not in _originals:
        return None
    (twin, spaces, names, functions), descent, ops = _originals[step], trainer.descent, trainer.ops
    applies = (
        f"{type(descent).__module__}.{type(descent).__name__}" == f"{_PACKAGE}.{twin.descent}"
        and type(trainer).__module__.startswith(f"{_PACKAGE}.")
        and type(optimiser := descent.optimiser) is Adam
        and getattr(ops, "is_compiled", bool)()
        and optimiser.kernel is ops.adam_update
        and not descent.clip_norm
        and all(trainer.options[name] in values for name, values in twin.options.items())
        and all(_METHODS.isdisjoint(vars(x)) for x in (descent, optimiser, trainer))
        and tuple(map(getitem, spaces, names)) == functions
        and source_digest() == DIGEST
    )
    return _load(twin.file) if applies else None


@cache
def _load(file: str) -> Any:
    return import_module(f"{_PACKAGE}.fast.steps.{file}").Step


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
