"""Which class a model file stands for. A file never causes an import: it can only name these."""

from typing import Any, TypeVar

from ..errors import InputError

MODELS: dict[str, Any] = {}
Class = TypeVar("Class", bound=type)


def register(cls: Class) -> Class:
    """A class decorator, after which `load` knows the class. It goes above `@dataclass`."""
    key = key_of(cls)
    if key in MODELS and path_of(MODELS[key]) != path_of(cls):  # a notebook may run a cell again
        raise InputError(
            f"{path_of(MODELS[key])} is called {key!r}: give {cls.__name__} a new name"
        )
    MODELS[key] = cls
    return cls


def key_of(cls: Any) -> str:
    """Its `name`, unless it shares that with a parent."""
    is_shared = any(getattr(parent, "name", None) == cls.name for parent in cls.__mro__[1:])
    return cls.__name__ if is_shared else cls.name


def path_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == __name__.partition(".")[0]
