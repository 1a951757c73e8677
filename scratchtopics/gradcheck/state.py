"""What an object holds, at any depth, by the attributes, keys and indices that lead to it."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from inspect import isclass, ismodule, isroutine
from numbers import Real
from typing import Any

import numpy as np

from .trees import Path


def holdings(thing: Any, path: Path = (), above: tuple[int, ...] = ()) -> dict[Path, Any]:
    """Every number and array of numbers in `thing`."""
    if isinstance(thing, np.ndarray):
        return {path: thing} if thing.dtype.kind in "iuf" else {}
    if isinstance(thing, Real):
        return {} if isinstance(thing, bool) else {path: thing}
    found: dict[Path, Any] = {}
    for key, part in () if id(thing) in above else _parts(thing):
        found |= holdings(part, (*path, key), (*above, id(thing)))
    return found


def _parts(thing: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(thing, Mapping):
        yield from thing.items()
    elif isinstance(thing, tuple | list):
        yield from enumerate(thing)
    elif not (isclass(thing) or ismodule(thing) or isroutine(thing)):
        yield from getattr(thing, "__dict__", {}).items()
        slots = getattr(type(thing), "__slots__", ())
        yield from ((slot, getattr(thing, slot, None)) for slot in slots if slot[:2] != "__")


def get(thing: Any, path: Path) -> Any:
    """What is there, or None."""
    try:
        for key in path:
            thing = thing[key] if isinstance(thing, Mapping | tuple | list) else getattr(thing, key)
    except (LookupError, AttributeError, TypeError):
        return None
    return thing


def put(thing: Any, path: Path, value: Any) -> None:
    owner = get(thing, path[:-1])
    if isinstance(owner, dict | list):
        owner[path[-1]] = value
    elif not isinstance(owner, tuple):
        object.__setattr__(owner, path[-1], value)


def copy_with(thing: Any, changes: Mapping[Path, Any]) -> Any:
    """A deep copy with new values. An array that is held in several places changes in them all."""
    old = {path: get(thing, path) for path in changes}
    arrays = [path for path in changes if isinstance(old[path], np.ndarray)]
    copied = deepcopy(thing, {id(old[path]): np.array(changes[path]) for path in arrays})
    for path in changes.keys() - arrays:
        if old[path] is not None:
            put(copied, path, float(changes[path]))
    return copied
