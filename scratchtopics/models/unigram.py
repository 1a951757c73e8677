"""The baseline: every word of every document is drawn from one distribution.

p(word w) = (count of w + 1) / (all words + V)        log p(v) = v . log p
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..arrays import Array, Params, Sparse
from ..base.options import unused
from ..base.topic_model import TopicModel
from ..data.counts import log_unigram
from ..evaluation import Likelihood


@dataclass(eq=False, kw_only=True)
class Unigram(TopicModel):
    """A model with one topic. Counting is all its training, so the training options do nothing."""

    name: ClassVar[str] = "unigram"

    epochs: int | None = 1
    dtype: str = "float64"
    n_components: int = unused(1)
    optimiser: str | None = unused()
    learning_rate: float | None = unused()
    schedule: str | None = unused()
    weight_decay: float | None = unused()
    clip_norm: float = unused()

    def initial_params(self, log_unigram: Array, rng: np.random.Generator) -> Params:
        return {"b": log_unigram}

    def prepare(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        """There is no optimiser."""

    def step(self, *_: Any, **__: Any) -> float:
        """The one step: count."""
        self._start({"b": log_unigram(self.word_counts)})
        return 0.0

    _train = step  # type: ignore[assignment]

    def features(self, counts: Sparse) -> Array:
        return np.ones((counts.shape[0], 1), self.dtype)

    def likelihood(self, counts: Sparse, *, random_state: int | None = 0) -> Likelihood:
        return Likelihood(counts @ self.params["b"], "exact", "word frequencies, add-one smoothed")

    def word_weights(self) -> Array:
        return np.exp(self.params["b"])[None]
