"""Formulas become MathML, which a browser draws with no script. One that cannot is a warning."""

import shutil
from importlib.metadata import distribution

from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.util import logging

FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"  # not every system has a font for mathematics
converter = LatexToMathML(fancy_error=False)
log = logging.getLogger(__name__)


def write_formula(writer, node):
    block = isinstance(node, nodes.math_block)
    latex = node.astext().strip("`")  # GitHub's inline form is $`...`$
    try:
        mathml = converter.convert_with_local_state(latex, displaystyle=block)
        writer.body.append(f'<div class="formula">{mathml}</div>' if block else mathml)
    except LatexError as error:
        log.warning(f"bad formula: {latex}: {error}", location=node)
    raise nodes.SkipNode


def copy_font(app, error):
    if not error:
        shutil.copy(distribution("ziamath").locate_file(FONT), app.outdir / "_static/maths.ttf")


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("build-finished", copy_font)
