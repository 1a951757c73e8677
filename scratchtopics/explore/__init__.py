"""Topics that people can read: rotated axes, a topic's documents, and the report page."""

from .rotation import Axes, readable_axes, varimax
from .view import Document, View
