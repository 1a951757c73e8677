"""Measures of a model. They take arrays, and know nothing of the model that made them."""

from .classification import classification_accuracy
from .coherence import npmi_coherence, topic_diversity
from .perplexity import Evaluation, Likelihood, corpus_perplexity, perplexity, standard_error
from .ranking import RankingMetrics, ranking_metrics
from .retrieval import Retrieval, nearest_rows, precision_recall
from .similarity import top, unit_rows
