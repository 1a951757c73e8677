"""The files that students are handed, cut from the library's own source so that none can drift."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import resolve_name
from typing import Any

_SCIPY = {name: f"from scipy.special import {name}" for name in ("entr", "expit", "logsumexp")}
_ALWAYS_THERE = {"np": "import numpy as np", "sparse": "from scipy import sparse"} | _SCIPY


def stub(
    function: Callable[..., Any],
    task: str,
    given: Sequence[Any] = (),
    helpers: str = "",
    until: str = "",
) -> str:
    """The `given` code, and then `function` with `task` for a docstring and no body.

    `helpers` names more things to import. With `until`, the body is kept up to that text.
    """
    signature, body = _split(function)
    start = body[: _place(until, body, function)].rstrip(" ") if until else ""
    target = f"{signature}{_docstring(task)}{start}    raise NotImplementedError\n"
    return _file(function, given, target, helpers)


def planted(
    function: Callable[..., Any], task: str, old: str, new: str, given: Sequence[Any] = ()
) -> str:
    """The `given` code, and then `function` with `new` in place of `old`, and no comments."""
    signature, body = _split(function)
    _place(old, body, function)
    needed = set(re.findall(r"\w+", old)) & _imports(function.__module__).keys()  # to mend it
    target = signature + _docstring(task) + body.replace(old, new)
    return _file(function, given, target, " ".join(needed))


def altered(function: Callable[..., Any], old: str, new: str) -> Callable[..., Any]:
    """`function` with `new` in place of `old`, ready to call."""
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(planted(function, "", old, new), namespace)  # the library's own text
    return namespace[function.__name__]


def changed_line(function: Callable[..., Any], old: str, new: str) -> str:
    """The last of the lines that `planted` changes."""
    before, _, after = _split(function)[1].partition(old)
    return ((before + new).rpartition("\n")[2] + after.partition("\n")[0]).strip()


def bare(function: Callable[..., Any]) -> str:
    """Its source without the docstring and comments, for when they would give the answer away."""
    return "".join(_split(function))


def _place(text: str, body: str, function: Callable[..., Any]) -> int:
    if body.count(text) != 1:
        raise LookupError(f"{text!r} should occur exactly once in {function.__name__}")
    return body.index(text)


@cache
def _split(function: Callable[..., Any]) -> tuple[str, str]:
    """The signature, and the body without its docstring or comments."""
    source = re.sub(r'    """.*?"""\n', "", inspect.getsource(function), count=1, flags=re.S)
    source = re.sub(r"^ *#.*\n|  # .*", "", source, flags=re.M)
    signature, colon, body = source.partition(":\n")
    return signature + colon, body


def _docstring(task: str) -> str:
    task = inspect.cleandoc(task)
    return textwrap.indent(f'"""{task}\n"""\n' if "\n" in task else f'"""{task}"""\n', "    ")


_source = cache(inspect.getsource)


def _file(function: Callable[..., Any], given: Sequence[Any], target: str, helpers: str) -> str:
    code = "\n\n".join([*(g if isinstance(g, str) else _source(g) for g in given), target])
    tree, imports = ast.parse(code), _imports(function.__module__)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} & imports.keys()
    used -= {getattr(node, "name", "") for node in tree.body}
    lines = sorted(imports[name] for name in {"np", *used, *helpers.split()})
    lines.sort(key=lambda line: ("scratchtopics" in line, line.startswith("from")))
    return "\n".join(lines) + "\n\n\n" + code


@cache
def _imports(module_name: str) -> dict[str, str]:
    """For each name that a module can see, the line that imports it from anywhere."""
    module, lines = sys.modules[module_name], dict(_ALWAYS_THERE)
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            lines[node.name] = f"from {module_name} import {node.name}"
        elif isinstance(node, ast.Import):
            lines |= {a.asname or a.name: f"import {ast.unparse(a)}" for a in node.names}
        elif isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), module.__package__)
            lines |= {
                a.asname or a.name: f"from {home} import {ast.unparse(a)}" for a in node.names
            }
    return lines
