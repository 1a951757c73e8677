"""The papers' tables, regenerated: one module a table.

Each has `rows(...)`, the models to train, and `report(results, ...)`, the table in Markdown.
`running` trains whatever its `journal` does not hold yet.
"""

from . import attention, features, latent_words, perplexity, quick, wikiqa
from .journal import Journal
from .running import Results, Row, run_rows
