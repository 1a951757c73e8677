"""What can be told about an answer by reading it."""

import ast
from collections import Counter
from collections.abc import Iterable

Shape = tuple[str, ...]

# Below either of these sizes, two people who work alone may well write the same thing.
FEWEST_STATEMENTS, FEWEST_NODES = 4, 80
PASTED_SHARE = 0.85
LARGEST_STEP = 1e-3


def is_pasted(answer: Iterable[ast.AST], solution: ast.AST, stub: ast.AST) -> bool:
    """Whether the answer has nearly all the statements that the solution adds to the stub."""
    given = _statements(stub)
    wanted = _statements(solution) - given
    written = sum(map(_statements, answer), Counter[Shape]()) - given
    if wanted.total() < FEWEST_STATEMENTS or _nodes(wanted) < FEWEST_NODES:
        return False
    return _nodes(wanted & written) >= PASTED_SHARE * _nodes(wanted)


def _nodes(statements: Counter[Shape]) -> int:
    return sum(map(len, statements.elements()))


def _statements(tree: ast.AST) -> Counter[Shape]:
    """Blind to names, comments, docstrings, annotations, layout and order."""
    found: Counter[Shape] = Counter()
    for node in ast.walk(tree):
        match node:
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target, _, value) if (
                value
            ):
                found[_shape(target, value)] += 1
            case ast.AugAssign() | ast.Return() | ast.Expr():
                found[_shape(node)] += 1
            case ast.For(target, values):
                found[_shape(target, values)] += 1
    return found


def _shape(*parts: ast.AST) -> Shape:
    """Each name becomes a number, in order of first use."""
    names: dict[str, int] = {}
    shape = []
    for node in (node for part in parts for node in ast.walk(part)):
        match node:
            case ast.Name(name):
                shape.append(f"${names.setdefault(name, len(names))}")
            case ast.Constant(detail) | ast.Attribute(attr=detail) | ast.keyword(arg=detail):
                shape.append(repr(detail))
            case ast.expr() | ast.operator() | ast.cmpop():
                shape.append(type(node).__name__)
    return tuple(shape)


def imports_from_library(tree: ast.Module, name: str) -> bool:
    """What stands under an `if`, such as a self-test under __main__, is left out."""
    return any(
        isinstance(node, ast.ImportFrom)
        and (node.module or "").partition(".")[0] == "scratchtopics"
        and any(alias.name == name for alias in node.names)
        for statement in tree.body
        if not isinstance(statement, ast.If)
        for node in ast.walk(statement)
    )


def divides_by_a_step(tree: ast.Module, functions: set[str]) -> bool:
    """Whether one of `functions` divides by a tiny constant: `/ (2 * h)`, but not `/ (x + h)`."""
    steps: set[str] = set()

    def is_step(node: ast.AST | None) -> bool:
        match node:
            case ast.Constant(value) if isinstance(value, float | complex):
                return 0 < abs(value) <= LARGEST_STEP
            case ast.Name(name):
                return name in steps
            case ast.BinOp(left, ast.Mult(), right):
                return is_step(left) or is_step(right)
            case ast.BinOp(ast.Constant(10), ast.Pow(), ast.UnaryOp(ast.USub())):
                return True
        return False

    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                steps |= {ast.unparse(t) for t, value in zip(targets, values) if is_step(value)}
            case ast.Assign([ast.Name(name)], given) | ast.AnnAssign(ast.Name(name), _, given):
                steps |= {name} if is_step(given) else set()
            case ast.arguments():
                pairs = [*zip(node.args[::-1], node.defaults[::-1])]
                steps |= {a.arg for a, default in pairs if is_step(default)}
                steps |= {a.arg for a, d in zip(node.kwonlyargs, node.kw_defaults) if is_step(d)}

    return any(
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and is_step(node.right)
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef) and function.name in functions
        for node in ast.walk(function)
    )
