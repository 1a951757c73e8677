"""Import paths of earlier releases. Each gives the very module that now holds its names."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_SAME_NAME = {  # (from, to): modules that only changed package
    ("models", "base"): "boltzmann checkpoints estimator loading options overlap pipelines "
    "ranker topic_model",
    ("data", "data.formats"): "columns coordinates decoding entries files folders id_counts "
    "json_files npz pair_files readers tables text_tables vectors",
    ("exercises", "exercises.tracks"): "catalogue composed judges stubs",
    ("exercises", "exercises.grading"): "flags marks supervisor worker",
    ("fast", "fast.runtime"): "jit simd threads",
}
_TAKEN_IN = {  # each module, and those whose names it now holds
    "base.checkpoints": "models.fingerprints",
    "base.storage": "storage",
    "data.counts": "models.counts",
    "data.downloads": "data.sources",
    "data.formats.coordinates": "data.matrix_market data.uci",
    "data.formats.id_counts": "data.ldac data.svmlight",
    "exercises.grading.flags": "exercises.syntax",
    "fast.layers": "fast.activations fast.embedding fast.linear",
    "interrupts": "training.interrupts",
    "ops.layers": "ops.activations ops.dropout ops.embedding ops.linear",
    "training.boltzmann": "training.centring training.penalties",
    "training.optimisers": "training.descent training.schedules",
    "variational.network": "variational.layers",
}
MOVED = {
    f"{__package__}.{old}.{name}": f"{__package__}.{new}.{name}"
    for (old, new), names in _SAME_NAME.items()
    for name in names.split()
} | {
    f"{__package__}.{old}": f"{__package__}.{new}"
    for new, olds in _TAKEN_IN.items()
    for old in olds.split()
}


class _Finder:
    """Python asks this about a module before it looks for a file."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


sys.meta_path.insert(0, _Finder())


def forward(package: str, was: str = "") -> None:
    """Keep a package's moved modules as its attributes. If the package was once a module, `was`
    is the submodule that now holds that module's names."""

    def look_up(name: str) -> Any:
        if f"{package}.{name}" in MOVED:
            return import_module(f"{package}.{name}")
        if was and not name.startswith("_") and not find_spec(f"{package}.{name}"):
            return getattr(import_module(f"{package}.{was}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    vars(sys.modules[package])["__getattr__"] = look_up
