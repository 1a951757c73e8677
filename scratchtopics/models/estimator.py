"""What every model does apart from its mathematics: options, training, and saving."""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..arrays import Kernels, Params
from ..data import Vocabulary
from ..errors import InputError
from ..storage import PathLike, under, write_archive
from ..training import Descent, Diverged, Record, Task, load_backend, train
from .checkpoints import Checkpoint
from .fingerprints import fingerprint
from .options import OPTIONS, check, one_of

Self = TypeVar("Self", bound="Estimator")


class NotFitted(ValueError):
    """The model was used before `fit`."""


@dataclass(eq=False, kw_only=True)
class Estimator:
    """A model's options are its fields. `models.options` says what each one means."""

    name: ClassVar[str]  # on the command line and in model files
    # Options that default to None take their value from here, by the model's `recipe`.
    recipes: ClassVar[dict[str, dict[str, Any]]] = {}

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
    _descent: Descent = field(init=False, repr=False)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options as they were given. (The weights are in `params`.)"""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.init}

    def set_params(self: Self, **options: Any) -> Self:
        for name, value in options.items():
            if name not in self.get_params():
                raise InputError(f"{type(self).__name__} has no option {name!r}")
            if name not in ("learning_rate", "verbose"):
                vars(self).pop("_descent", None)  # so that `partial_fit` sets up afresh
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

    def __getstate__(self) -> dict[str, Any]:
        """A pickle, like a model file, leaves out what only training needs."""
        return {n: v for n, v in vars(self).items() if n[0] != "_" or n.startswith("_sklearn")}

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.params)

    @property
    def _ops(self) -> Kernels:
        return load_backend(self.backend)

    def _check_options(self) -> None:
        if self.recipes:
            check("recipe", self.get_params()["recipe"], one_of(*self.recipes))
        for name, value in self.options.items():
            check(name, value, OPTIONS[name][0])

    def _require_fitted(self) -> None:
        if not self.params:
            raise NotFitted(f"this {type(self).__name__} is not trained yet: call fit first")

    def _header(self) -> dict[str, Any]:
        vocab = self.vocab.to_json()
        return dict(model=self.name, options=self.options, vocab=vocab, history=self.history)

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
        return {n: np.broadcast_to(np.zeros((), self.dtype), p.shape) for n, p in params.items()}

    def _start(self, params: Params) -> None:
        """Begin from these parameters, with no history."""
        self.params = {name: np.array(p, self.dtype, order="C") for name, p in params.items()}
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
        return dict(self._descent.optimiser.state)

    def _resume(self, state: Params) -> None:
        """The inverse of `_training_state`."""
        self._descent.optimiser.resume(self.params, state)


def _shapes(params: Params) -> dict[str, tuple[int, ...]]:
    return {name: value.shape for name, value in params.items()}
