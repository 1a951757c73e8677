"""A document with no known word has features, from the biases, but they mean nothing."""

import numpy as np
import pytest
from scipy import sparse
from test_topic_models import TEST, TRAIN, every_model, fitted

import scratchtopics as st


def after_an_empty_one(corpus):
    counts = sparse.vstack([0 * corpus.counts[0], corpus.counts])
    return st.Corpus(counts, corpus.vocab, [corpus.labels[0], *corpus.labels])


@every_model
def test_it_has_no_neighbours_and_is_no_ones(name):
    model = fitted(name)
    rows, cosines = model.similar_documents(TEST, TRAIN, n=1000)
    with pytest.warns(UserWarning, match="1 of 11 queries have no known words"):
        found = model.similar_documents(*map(after_an_empty_one, (TEST, TRAIN)), n=1000)
    assert (found[0][0] == -1).all() and np.isnan(found[1][0]).all()
    assert np.array_equal(np.sort(found[0][1:]), np.sort(rows) + 1)
    assert np.allclose(found[1][1:], cosines)


def test_it_is_left_out_of_retrieval():
    model = fitted("lda")
    assert model.retrieval(*map(after_an_empty_one, (TEST, TRAIN))) == model.retrieval(TEST, TRAIN)


def test_a_collection_of_nothing_else_is_an_error():
    with pytest.raises(st.InputError, match="no document of the collection has a word"):
        fitted("lda").similar_documents(TEST, 0 * TRAIN.counts)
