"""What every model does apart from its mathematics: options, training, and saving."""

import warnings
from dataclasses import Field, dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..arrays import Grads, Params, aligned_copy
from ..data import Vocabulary
from ..errors import InputError
from ..training import (
    Backend,
    Descent,
    Diverged,
    Moment,
    Record,
    Task,
    Trainer,
    load_backend,
    train,
    twins,
)
from .checkpoints import Checkpoint, fingerprint
from .checks import checked_gradients
from .options import OPTIONS, check, one_of
from .registry import MODELS, is_ours, key_of, path_of
from .storage import PathLike, under, write_archive

Self = TypeVar("Self", bound="Estimator")

_ONLY_TO_TRAIN = {"trainer", "_moment", "_tokens"}
_RENAMED = {"_components": "word_weights"} | {
    f"_{name}": name for name in ("initial_params", "step", "loss_and_grads", "features")
}


class NotFitted(ValueError):
    """The model was used before `fit`."""


class _Kept(Descent):
    """Keeps the gradient that it is given, and moves nothing."""

    def __init__(self) -> None:
        self.grads: Grads = {}

    def step(self, params: Params, grads: Grads, moment: Moment) -> None:
        self.grads = grads


@dataclass(eq=False, kw_only=True)
class Estimator:
    """A model's options are its fields. `base.options` says what each one means."""

    name: ClassVar[str] = "model"  # on the command line and in model files
    # Options that default to None take their value from here, by the model's `recipe`.
    recipes: ClassVar[dict[str, dict[str, Any]]] = {}
    training_step: ClassVar[Any] = None  # the `step` in a built-in model's file

    epochs: int | None = None
    batch_size: int = 64
    validation_fraction: float | None = 0.05
    patience: int = 30
    backend: str = "numba"
    dtype: str = "float32"
    verbose: bool = True
    random_state: int | None = 0

    params: Params = field(default_factory=dict, init=False, repr=False)
    history: list[Record] = field(default_factory=list, init=False, repr=False)
    vocab: Vocabulary = field(init=False, repr=False)
    trainer: Trainer = field(init=False, repr=False)  # there once training has begun

    def step(self, batch: Any, moment: Moment) -> float | Record:
        """Learn from one batch, changing `params`. Returns the loss, or figures with a "loss"."""
        if self.training_step and not self._defines("loss_and_grads"):
            return twins.take_step(self.training_step, self.params, batch, moment, self.trainer)
        self._moment = moment
        result = self.loss_and_grads(self.params, batch, moment.rng)
        loss, grads = checked_gradients(
            result, self.params, f"{type(self).__name__}.loss_and_grads"
        )
        self.trainer.descent.step(self.params, grads, moment)
        return loss

    def loss_and_grads(
        self, params: Params, batch: Any, rng: np.random.Generator
    ) -> tuple[float, Grads]:
        """A batch's loss, and its gradient by name. A built-in model's are those of its step."""
        if not self.training_step:
            raise InputError(f"{type(self).__name__} is not trained by a gradient")
        if not hasattr(self, "trainer"):
            self._prepare_for(batch, rng)
        moment, kept = getattr(self, "_moment", Moment(0, 1.0, rng))._replace(rng=rng), _Kept()
        loss = self.training_step(params, batch, moment, replace(self.trainer, descent=kept))
        return loss, kept.grads

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options as they were given. (The weights are in `params`.)"""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.init}

    def set_params(self: Self, **options: Any) -> Self:
        for name, value in options.items():
            if name not in self.get_params():
                raise InputError(f"{type(self).__name__} has no option {name!r}")
            if name not in ("learning_rate", "verbose"):
                vars(self).pop("trainer", None)  # so that `partial_fit` sets up afresh
            setattr(self, name, value)
        return self

    @property
    def options(self) -> dict[str, Any]:
        """The options in force: those that were given, with the recipe filling in the rest."""
        given = self.get_params()
        recipe = self.recipes.get(given.get("recipe", ""), {})
        return {name: recipe.get(name) if value is None else value for name, value in given.items()}

    def save(self, path: PathLike) -> None:
        """Write the model, with its options and vocabulary, for `scratchtopics.load` to read."""
        self._require_fitted()
        self._check_options()
        blank = type(self)(**self.options)
        blank.vocab = self.vocab
        blank._start_blank(np.random.default_rng(0))
        if _shapes(blank.params) != _shapes(self.params):  # `load` would refuse the file
            raise InputError("the options have changed since training: put them back, or fit again")
        write_archive(path, self._header(), self._arrays())
        if MODELS.get(key_of(type(self))) is not type(self):
            cause = f"`load` will not know {type(self).__name__} until it is given to st.register"
            warnings.warn(f"{path} is saved, but {cause}", stacklevel=2)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle, like a model file, leaves out what only training needs."""
        return {name: value for name, value in vars(self).items() if name not in _ONLY_TO_TRAIN}

    def __init_subclass__(cls) -> None:
        for old, new in _RENAMED.items():
            if old in vars(cls):
                warnings.warn(f"{cls.__name__}.{old} is never called: define {new}", stacklevel=2)

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.params)

    @property
    def ops(self) -> Backend:
        return load_backend(self.backend)

    def _check_options(self) -> None:
        if self.recipes:
            check("recipe", self.get_params()["recipe"], one_of(*self.recipes))
        if loose := [n for n, value in vars(type(self)).items() if isinstance(value, Field)]:
            raise InputError(f"{type(self).__name__} needs @dataclass, for its option {loose[0]}")
        # A name that is new in a user's class need not mean what it does in the package.
        ours = next(filter(is_ours, type(self).__mro__))
        values = {f.name: OPTIONS[f.name][0] for f in fields(ours) if f.init}
        values |= {f.name: f.metadata["values"] for f in fields(self) if "values" in f.metadata}
        for name, value in self.options.items():
            if name in values:
                check(name, value, values[name])

    def _defines(self, method: str) -> bool:
        """Whether the model has a method of its own in place of a base class's."""
        home = getattr(getattr(self, method), "__module__", None)
        return home not in (__name__, f"{__package__}.topic_model")

    def _prepare_for(self, batch: Any, rng: np.random.Generator) -> None:
        options = self.options
        self.trainer = Trainer(
            options, self.ops, Descent(options, self.ops, options["weight_decay"])
        )

    def _learn(self, batch: Any, moment: Moment) -> Record:
        params, report = self.params, self.step(batch, moment)
        params.update(self.params)  # a step may have made a new dict, and the loop holds this one
        self.params, record = params, report if isinstance(report, dict) else {"loss": report}
        if record.get("loss") is None:
            raise InputError(f"{type(self).__name__}.step must return the batch's loss")
        return record

    def _require_fitted(self) -> None:
        if not self.params:
            raise NotFitted(f"this {type(self).__name__} is not trained yet: call fit first")

    def _header(self) -> dict[str, Any]:
        vocab = self.vocab.to_json()
        header = dict(model=self.name, options=self.options, vocab=vocab, history=self.history)
        cls = type(self)
        return header if is_ours(cls) else header | {"key": key_of(cls), "class": path_of(cls)}

    def _arrays(self) -> Params:
        """Every array that a model file holds."""
        return {f"params/{name}": value for name, value in self.params.items()}

    def _restore(self, arrays: Params) -> None:
        """The inverse of `_arrays`."""
        self.params = under("params/", arrays)

    def _start_blank(self, rng: Any) -> None:
        """Give every array the shape and type that the options and vocabulary imply."""
        raise NotImplementedError

    def _blank(self, params: Params) -> Params:
        """Arrays of these shapes that take up no memory."""
        return {
            n: np.broadcast_to(np.zeros((), self.dtype), np.shape(p)) for n, p in params.items()
        }

    def _start(self, params: Params) -> None:
        """Begin from these parameters, with no history."""
        if not isinstance(params, dict) or not params:
            raise InputError(f"{type(self).__name__}.initial_params must return a dict of arrays")
        self.params = {name: aligned_copy(p, self.dtype) for name, p in params.items()}
        self.history = []

    def _first_rng(self, checkpoint: Checkpoint | None, *data: Any) -> Any:
        """The generator that a run on this data starts from."""
        if checkpoint is None:
            return np.random.default_rng(self.random_state)
        if not isinstance(checkpoint, Checkpoint):
            raise InputError(f"checkpoint must be a Checkpoint(path), not {checkpoint!r}")
        return np.random.default_rng(checkpoint.begin(self, fingerprint(*data)))

    def _train(
        self,
        task: Task,
        rng: np.random.Generator,
        checkpoint: Checkpoint | None = None,
        **changes: Any,
    ) -> None:
        how: dict[str, Any] = {
            "epochs": self.options["epochs"],
            "patience": self.patience,
            "seed": int(rng.integers(2**63)),
            "label": self.name if self.verbose else None,
        }
        if hasattr(self, "trainer"):
            self.trainer.options = self.options
        if checkpoint is not None:
            how["place"] = checkpoint.restore(self)
            how["after_step"] = partial(checkpoint.after_step, self)
        try:
            train(task, self.history, **how | changes)
        except Diverged:
            self.params = {}
            if checkpoint is not None:
                checkpoint.after_divergence()
            raise

    def _training_state(self) -> Params:
        """All that steps change, besides the parameters."""
        return dict(self.trainer.descent.optimiser.state)

    def _resume(self, state: Params) -> None:
        """The inverse of `_training_state`."""
        self.trainer.descent.optimiser.resume(self.params, state)


def _shapes(params: Params) -> dict[str, tuple[int, ...]]:
    return {name: value.shape for name, value in params.items()}
