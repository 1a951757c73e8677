"""The same model in release 0.1.0, taken from this repository's history."""

import atexit
import io
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import fields
from importlib import import_module
from pathlib import Path

COMMIT = "a05d2645893a9a5b1dccc0bf15bb778aca4e7d93"


def same_model(model, counts):
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    command = ["git", "archive", COMMIT, "scratchtopics"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    for name in [name for name in sys.modules if name.split(".")[0] == "scratchtopics"]:
        del sys.modules[name]
    sys.meta_path[:] = [f for f in sys.meta_path if "scratchtopics" not in type(f).__module__]
    sys.path.insert(0, folder.name)
    kind = getattr(import_module("scratchtopics"), type(model).__name__)
    assert import_module("scratchtopics").__file__.startswith(folder.name)
    old = kind(**{f.name: getattr(model, f.name) for f in fields(kind) if f.init})
    return lambda: seconds_an_epoch(old.fit(counts).history)


def seconds_an_epoch(history):
    """The first epochs are left out."""
    later = history[len(history) // 4 :]
    return sum(record["seconds"] for record in later) / len(later)
