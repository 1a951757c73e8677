"""What every model of bags of words offers. Input is checked here, so that no model file has to."""

import warnings
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..arrays import Array, Params, Sparse
from ..data import Corpus, aligned_counts, as_counts, vocab_of
from ..errors import InputError
from ..evaluation import (
    Evaluation,
    Likelihood,
    Retrieval,
    classification_accuracy,
    nearest_rows,
    npmi_coherence,
    perplexity,
    precision_recall,
    top,
    unit_rows,
)
from ..training import Diverged, Moment, Record, Task, hold_out, shuffled_batches
from .checkpoints import Checkpoint
from .counts import by_chunks, lengths_of, log_unigram, weighted_sums, word_totals
from .estimator import Estimator
from .options import check, check_how, one_of, whole
from .pipelines import OUTPUTS, as_output, transformer_tags

Self = TypeVar("Self", bound="TopicModel")


@dataclass(eq=False, kw_only=True)
class TopicModel(Estimator):
    """`X` is always a `Corpus`, a SciPy sparse matrix or an array of counts, documents by words."""

    why_no_likelihood: ClassVar[str] = ""  # for a model that has none to give

    word_counts: Array = field(init=False, repr=False)  # of the training data, for the baseline

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        *,
        validation: Any = None,
        checkpoint: Checkpoint | None = None,
    ) -> Self:
        """Train from the start. `y` is ignored.

        The best epoch is chosen on `validation`, or else on a random `validation_fraction` of X.
        """
        self._check_options()
        counts, vocab = self._as_modelled(as_counts(X)), vocab_of(X)
        rows = np.flatnonzero(np.diff(counts.indptr))
        if not len(rows):
            raise InputError("nothing to train on: no document has a word in the vocabulary")
        held = counts[:0]
        if validation is not None:
            held = self._as_modelled(aligned_counts(validation, vocab))

        rng = self._first_rng(checkpoint, counts, held)
        seen = word_counts = word_totals(counts)
        if validation is None:
            rows, held_rows = hold_out(rows, self.options["validation_fraction"], rng)
            held = counts[held_rows]
            seen = word_counts - word_totals(held)

        self.vocab, self.word_counts = vocab, word_counts
        self._begin(log_unigram(seen), counts, rows, rng)
        self._train(self._task(counts, rows, held), rng, checkpoint)
        return self

    def partial_fit(self: Self, X: Any, y: Any = None) -> Self:
        """Learn from the next piece of a stream: one pass, at the present `learning_rate`.

        The first piece sets the vocabulary, and should be a fair sample. A trained model carries
        on from its weights. Nothing is held out, and nothing is pretrained.
        """
        self._check_options()
        counts = self._counts(X) if self.params else self._as_modelled(as_counts(X))
        rows = np.flatnonzero(np.diff(counts.indptr))
        if not len(rows):
            return self
        done = len(self.history) if self.params else 0
        rng = np.random.default_rng(
            None if self.random_state is None else [self.random_state, done]
        )
        before = deepcopy(self.params), getattr(self, "word_counts", np.zeros(0))
        if self.params:
            self._carry_on(counts, rows, rng)
            self.word_counts = self.word_counts + word_totals(counts)
        else:
            self.vocab, self.word_counts = vocab_of(X), word_totals(counts)
            self._begin(log_unigram(self.word_counts), counts, rows, rng)
        try:
            self._train(self._stream(counts, rows), rng, epochs=1, label=None)
        except Diverged:  # one bad piece must not cost the whole stream
            self.params, self.word_counts = before
            vars(self).pop("_descent", None)
            raise
        if self.history:
            self.history[-1]["epoch"] = done + 1
        return self

    def transform(self, X: Any) -> Array:
        """Each document's features, (documents, n_components). An empty one keeps its row."""
        return as_output(self._all_features(self._counts(X)), X, self)

    def fit_transform(self, X: Any, y: Any = None, **how: Any) -> Array:
        return self.fit(X, **how).transform(X)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus log perplexity, so that higher is better: what `GridSearchCV` maximises."""
        return -float(np.log(self.perplexity(X)))

    def log_likelihood(self, X: Any, **how: Any) -> Array:
        """Nats for each document's word sequence, or the model's bound on that.

        `how` goes to the model's estimator; the model's own docstring lists the choices.
        """
        return self._checked_likelihood(self._counts(X), how).values

    def perplexity(self, X: Any, **how: Any) -> float:
        """exp(-mean(log_likelihood / length)), over the documents that are not empty."""
        return self.evaluate(X, **how).perplexity

    def evaluate(self, X: Any, **how: Any) -> Evaluation:
        """Both perplexities, what kind of figure they are, and the unigram's beside them."""
        counts = self._counts(X)
        unigram = weighted_sums(counts, log_unigram(self.word_counts))
        return Evaluation.of(self._checked_likelihood(counts, how), unigram, lengths_of(counts))

    def topics(self, n_words: int = 10) -> list[list[str]]:
        """For each latent unit, the words that it favours most."""
        check("n_words", n_words, whole(1))
        return [[self.vocab[w] for w in row] for row in top(self.components, n_words)]

    def nearest_words(self, word: str, n_words: int = 10) -> list[str]:
        """The words whose columns of `components` are closest to this one's, by cosine."""
        check("n_words", n_words, whole(1))
        vectors = unit_rows(self.components.T)
        if word not in self.vocab:
            raise InputError(f"{word!r} is not in the model's vocabulary")
        own = self.vocab.index(word)
        nearest = top(vectors @ vectors[own], n_words + 1)
        return [self.vocab[w] for w in nearest if w != own][:n_words]

    def similar_documents(self, queries: Any, collection: Any, n: int = 10) -> tuple[Array, Array]:
        """The rows of `collection` nearest to each query, and their cosines. Both: (queries, n)

        A document with no known word has features from the biases alone. So it is no one's
        neighbour, and as a query it has none: its rows are -1, and its cosines NaN.
        """
        check("n", n, whole(1))
        queries, collection = self._counts(queries), self._counts(collection)
        empty, filled = lengths_of(queries) == 0, np.flatnonzero(lengths_of(collection))
        if collection.shape[0] and not len(filled):
            raise InputError("no document of the collection has a word in the vocabulary")
        searched = self._all_features(collection)[filled]
        nearest, cosines = nearest_rows(self._all_features(queries), searched, n)
        rows = filled[nearest]
        rows[empty], cosines[empty] = -1, np.nan
        if empty.any():
            cause = "have no known words, and so no neighbours"
            warnings.warn(f"{empty.sum():,} of {len(empty):,} queries {cause}", stacklevel=2)
        return rows, cosines

    def retrieval(self, queries: Corpus, collection: Corpus) -> Retrieval:
        """Precision and recall, where documents of the query's own label are the relevant ones.

        Documents with no known word are left out on both sides.
        """
        queries, collection = (_with_words(_require_labels(X)) for X in (queries, collection))
        return precision_recall(
            *self._labelled(queries), *self._labelled(collection), queries.lengths
        )

    def classification_accuracy(self, train: Corpus, test: Corpus) -> float:
        """The share of `test` that logistic regression on the features of `train` gets right."""
        return classification_accuracy(*self._labelled(train), *self._labelled(test))

    def coherence(self, X: Any, n_words: int = 10) -> Array:
        """For each topic, the mean NPMI of its top words over the documents X. From -1 to 1."""
        check("n_words", n_words, whole(2))
        return npmi_coherence(top(self.components, n_words), self._counts(X))

    @property
    def components(self) -> Array:
        """(K, V): how much each latent unit favours each word."""
        self._require_fitted()
        return self._components()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([f"{self.name}{k}" for k in range(len(self.components))], object)

    def set_output(self: Self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" frame, or by "default" an array."""
        if transform is not None:
            check("transform", transform, one_of(*OUTPUTS))
            self._sklearn_output_config = {"transform": transform}  # which `clone` copies
        return self

    @property
    def n_features_in_(self) -> int:
        if not self.params:
            raise AttributeError("n_features_in_ is known only after fit")
        return len(self.vocab)

    @property
    def feature_names_in_(self) -> Array:
        if not self.params or not self.vocab.named:
            raise AttributeError("feature_names_in_ is known only after a fit on named columns")
        return np.array(self.vocab, object)

    def __sklearn_tags__(self) -> Any:
        return transformer_tags()

    # What a model file supplies. Each is given checked CSR counts.

    def _as_modelled(self, counts: Sparse) -> Sparse:
        """The counts that the model is a model of, if they are not the document's own."""
        return counts

    def _initial_params(self, log_unigram: Array, rng: np.random.Generator) -> Params:
        raise NotImplementedError

    def _prepare(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        """Set up what training on these rows needs besides the parameters."""

    def _step(self, counts: Sparse, moment: Moment) -> Record:
        raise NotImplementedError

    def _features(self, counts: Sparse) -> Array:
        raise NotImplementedError

    def _likelihood(self, counts: Sparse) -> Likelihood:
        raise NotImplementedError

    def _validation_likelihood(self, counts: Sparse) -> Array:
        """Log likelihoods that are cheap enough to compute again and again in training."""
        return self._likelihood(counts).values

    def _components(self) -> Array:
        raise NotImplementedError

    # The rest is plumbing.

    def _begin(self, log_unigram: Array, counts: Sparse, rows: Array, rng: Any) -> None:
        self._start(self._initial_params(log_unigram, rng))
        try:
            self._prepare(counts, rows, rng)
        except BaseException:
            self.params = {}  # they are only the random start
            raise

    def _carry_on(self, counts: Sparse, rows: Array, rng: np.random.Generator) -> None:
        """Make ready for more data. A model that was loaded has no optimiser yet."""
        if not hasattr(self, "_descent"):
            self._prepare(counts, rows, rng)

    def _stream(self, counts: Sparse, rows: Array) -> Task:
        """A stream has no end to schedule by, so each step is taken as if at the end of a run
        whose rate is constant."""
        task, passes = self._task(counts, rows, counts[:0]), len(self.history)
        if hasattr(self, "_descent"):
            self._descent.rate, self._descent.schedule = self.options["learning_rate"], "constant"
        return task._replace(step=lambda some, at: task.step(some, Moment(passes, 1.0, at.rng)))

    def _task(self, counts: Sparse, rows: Array, held: Sparse) -> Task:
        def validate() -> float:
            return perplexity(self._validation_likelihood(held), lengths_of(held))

        return Task(
            self.params,
            batches=lambda rng: shuffled_batches(rows, self.batch_size, rng),
            step=lambda batch, moment: self._step(self._ops.take_rows(counts, batch), moment),
            validate=validate if held.nnz else None,
        )

    def _counts(self, X: Any) -> Sparse:
        self._require_fitted()
        return self._as_modelled(aligned_counts(X, self.vocab))

    def _labelled(self, X: Any) -> tuple[Array, Array]:
        return self._all_features(self._counts(_require_labels(X))), X.labels

    def _all_features(self, counts: Sparse) -> Array:
        return by_chunks(self._features, counts, counts.shape[1])

    def _checked_likelihood(self, counts: Sparse, how: dict[str, Any]) -> Likelihood:
        if self.why_no_likelihood:
            raise InputError(
                f"{self.why_no_likelihood}. Try coherence, retrieval or classification_accuracy"
            )
        check_how(how, self._likelihood)
        likelihood = self._likelihood(counts, **how)
        likelihood.values[np.diff(counts.indptr) == 0] = 0  # the empty sequence is the only one
        if likelihood.doubt:
            warnings.warn(likelihood.doubt, stacklevel=3)
        return likelihood

    def _arrays(self) -> Params:
        return super()._arrays() | {"word_counts": self.word_counts}

    def _restore(self, arrays: Params) -> None:
        super()._restore(arrays)
        self.word_counts = arrays["word_counts"]

    def _start_blank(self, rng: Any) -> None:
        self.word_counts = np.zeros(len(self.vocab), np.int64)
        self.params = self._blank(self._initial_params(log_unigram(self.word_counts), rng))


def _require_labels(X: Any) -> Corpus:
    if not isinstance(X, Corpus) or X.labels is None:
        raise InputError("this measure needs labels: give a Corpus(counts, vocab, labels)")
    return X


def _with_words(corpus: Corpus) -> Corpus:
    if not corpus.counts.nnz:
        raise InputError("no document has a word in the vocabulary")
    return corpus[corpus.lengths > 0]
