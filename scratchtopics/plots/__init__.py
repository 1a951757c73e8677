"""Pictures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from .curves import ais_diagnostics, learning_curve, retrieval_curves, sweep_curve
from .diagrams import model_diagram
from .matrices import attention_map, gradient_errors, hinton
from .style import COLOURS
from .topics import document_map, kl_per_unit, topic_words
