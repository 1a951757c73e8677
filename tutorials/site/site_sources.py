"""Source files: their highlighted text, and the lines that hold a definition or an equation."""

import ast
import re

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename


def highlighted(path):
    """Line 12 has the anchor L-12."""
    lexer = (find_lexer_class_for_filename(path.name) or TextLexer)(stripnl=False)
    formatter = HtmlFormatter(linenos="inline", linespans="L", cssclass="highlight source")
    return highlight(path.read_text(encoding="utf-8"), lexer, formatter)


def definition(path, text):
    """The lines that define a link's text, such as `fit` or `NVDM.fit`. Empty if none do."""
    found, scope = None, ast.parse(path.read_bytes())
    for name in text.removesuffix("()").split("."):
        for node in ast.walk(found or scope):  # the outermost come first
            assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            defined = isinstance(node, ast.FunctionDef | ast.ClassDef)
            if (assigned and node.id == name) or (defined and node.name == name):
                found = node
                break
    return range(found.lineno, found.end_lineno + 1) if found and text != path.name else range(0)


def labelled_line(path, label, within=()):
    """The number of the line that best stands for an equation, or None.

    Best is one of the lines `within`, then code with the label as its comment, then the docstring
    of a function that computes it, then a formula with the label at its right, and last a mention.
    """
    lines = dict(enumerate(path.read_text(encoding="utf-8").split("\n"), start=1))

    def merit(number):
        code = re.match(rf"\s*[^#\s].*  # .*{re.escape(label)}", lines[number])
        function = re.match(rf' +""".*(  |quation ){re.escape(label)}', lines[number])
        return number in within, bool(code), bool(function), f"  {label}" in lines[number]

    return max((n for n, line in lines.items() if label in line), key=merit, default=None)
