"""How a layer's two passes are called, worked out from their signatures."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from .naming import stems
from .trees import copy

RATE = re.compile("lr|l_?rate|learn(ing)?_?rate|eta|step_size", re.IGNORECASE)
TARGET = re.compile("t|y|y_?true|targets?|labels?", re.IGNORECASE)
_INPUT = re.compile("x|inp|inputs?|input_data|x_in|a_prev|z", re.IGNORECASE)
_OUTPUT = re.compile("y|out|outputs?", re.IGNORECASE)
_SUFFIXES = "", "_pass", "_propagation", "_prop"


def method(layer: Any, name: str) -> Callable[..., Any]:
    for suffix in _SUFFIXES:
        if callable(found := getattr(layer, name + suffix, None)):
            return found
    if name == "forward" and callable(layer) and not inspect.isclass(layer):
        return layer
    raise TypeError(f"a layer needs a `{name}` method, and {type(layer).__name__} has none")


@contextmanager
def same_noise() -> Iterator[None]:
    """NumPy's global generator, which dropout often uses, starts alike and is then put back."""
    state = np.random.get_state()
    np.random.seed(0)
    try:
        yield
    finally:
        np.random.set_state(state)


class Calls:
    """`roles` says what each of `backward`'s arguments is: an input's name, or one of these."""

    UPSTREAM, CACHE, OUTPUT, STEP, PREDICTION = "<d>", "<cache>", "<out>", "<rate>", "<prediction>"

    def __init__(self, layer: Any, inputs: Mapping[str, Any], fixed: Mapping[str, Any]) -> None:
        """`layer` is a spare copy: its forward pass is run."""
        self.names, self.roles = list(inputs), dict[str, str]()
        result = self.forward(layer, copy(inputs), copy(fixed))[1]
        signature = inspect.signature(method(layer, "backward"))
        given = {*inputs, *fixed}
        is_loss = np.isscalar(result) or getattr(result, "shape", None) == ()
        wanted: list[str] = []
        for p in signature.parameters.values():
            is_required = p.default is p.empty and p.kind is not p.VAR_KEYWORD
            if RATE.fullmatch(p.name) or (p.name == "alpha" and is_required):
                self.roles[p.name] = self.STEP
            elif is_required or p.name in given or not (wanted or self.roles or is_loss):
                wanted.append(p.name)
        self._signature = signature

        unknown = [name for name in wanted if name not in given]
        if "dvalues" in unknown and any(TARGET.fullmatch(name) for name in wanted):
            self.roles["dvalues"] = self.PREDICTION  # the gradient is then of the mean loss
        elif not is_loss or not all(_INPUT.fullmatch(name) for name in unknown):
            # The upstream gradient: the first named like one, or else the first unlike an input.
            def rank(name: str) -> tuple[bool, bool]:
                is_data = name in given or _INPUT.fullmatch(name) or name == "cache"
                return bool(is_data), not (stems(name) or "grad" in name)

            self.roles |= dict.fromkeys(sorted(wanted, key=rank)[:1], self.UPSTREAM)
        for name in wanted:
            if name not in self.roles:
                self.roles[name] = name if name in given else self._role(name, result)
        if not (is_loss or {self.UPSTREAM, self.PREDICTION} & {*self.roles.values()}):
            raise TypeError(
                f"backward{signature} takes no upstream gradient, so forward must give one number"
            )

    def _role(self, name: str, result: Any) -> str:
        if _INPUT.fullmatch(name):
            return self.names[0]
        if isinstance(result, tuple) and len(result) == 2:
            return self.CACHE
        if TARGET.fullmatch(name) and len(self.names) > 1:
            return self.names[-1]
        if _OUTPUT.fullmatch(name):
            return self.OUTPUT
        raise TypeError(
            f"cannot tell what `{name}` is in backward{self._signature}. It can be given the"
            f" upstream gradient, forward's arguments by their names ({', '.join(self.names)}), the"
            " cache that forward returns, a `learning_rate`, or a value of that name in `fixed`"
        )

    def forward(self, layer: Any, inputs: Mapping[str, Any], fixed: Any) -> tuple[Any, Any]:
        """The output, and all that the pass gave."""
        forward = method(layer, "forward")
        with same_noise():
            result = forward(*(inputs[name] for name in self.names), **_accepted(forward, fixed))
        for name in "output", "out", "outputs", "y":
            result = getattr(layer, name, None) if result is None else result
        if result is None:
            raise TypeError("forward must return its output, or store it as `self.output`")
        out = result[0] if self.CACHE in self.roles.values() else result
        return np.mean(out) if self.PREDICTION in self.roles.values() else copy(out), result

    def backward(self, layer: Any, d_out: Any, result: Any, given: Mapping[str, Any]) -> Any:
        values = {**given, self.UPSTREAM: d_out, self.OUTPUT: result, self.STEP: 1.0}
        values[self.CACHE] = result[-1] if isinstance(result, tuple) else None
        values[self.PREDICTION] = getattr(layer, "output", given[self.names[0]])
        args, keywords = [], {}
        for name, p in self._signature.parameters.items():
            if name in self.roles and p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL):
                args.append(values[self.roles[name]])
            elif name in self.roles:
                keywords[name] = values[self.roles[name]]
        return method(layer, "backward")(*args, **keywords)


def _accepted(function: Callable[..., Any], fixed: Mapping[str, Any]) -> Mapping[str, Any]:
    """Without those that only the backward pass takes."""
    if not fixed:
        return fixed
    backward = getattr(getattr(function, "__self__", None), "backward", function)
    ours, theirs = (inspect.signature(f).parameters for f in (function, backward))
    return {name: value for name, value in fixed.items() if name in ours or name not in theirs}
