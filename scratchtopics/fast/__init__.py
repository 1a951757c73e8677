"""Numba twins of the reference functions: the same names, signatures and results, but faster.

Read the reference first. A function with no twin here is no faster compiled.
"""

from ..moved import forward
from .adam import adam_update
from .attention import attention_backward, attention_forward
from .bags import bag_linear_backward, bag_linear_forward
from .batching import take_rows
from .conditionals import correlation, hidden_input, word_distribution
from .gibbs import block_sweep, collapsed_sweeps, posterior_sweeps
from .layers import embedding_backward, linear_backward, linear_forward, relu_backward
from .lda import lda_sweep, left_to_right, topic_mixes
from .lstm import lstm_backward, lstm_forward
from .mean_field import ascend, mean_field
from .softmax import word_likelihood_backward, word_likelihood_forward
from .words import draw_words, log_factorials, tally

forward(__name__)
