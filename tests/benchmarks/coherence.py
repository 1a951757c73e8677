"""How readable each model's 20 topics are, beside tomotopy's LDA and scikit-learn's NMF.

python tests/benchmarks/coherence.py [CORPUS...]        names in CORPORA, or files of text

Each cell is the NPMI of the top 10 words over the whole corpus, and the share of the top 25 that
are distinct: the mean and the spread over seeds. The first seed's topics go to standard error.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np

import scratchtopics as st
from scratchtopics.evaluation import npmi_coherence, top, topic_diversity
from scratchtopics.reproduce.markdown import table

K, SEEDS = 20, 2
DBLP = Path(os.environ.get("SCRATCHTOPICS_DATA", ""), "dblp", "train.tsv.gz")
CORPORA = {
    "20 Newsgroups": lambda: some(st.datasets.newsgroups()[0], 5000),
    "State of the Union": lambda: some(st.datasets.state_of_the_union()[0], 5000),
    "DBLP": lambda: some(st.read_corpus(DBLP), 10_000),
}


def some(corpus, n_documents):
    return corpus[np.random.default_rng(0).permutation(len(corpus))[:n_documents]]


def ours(kind, corpus, seed):
    model = kind(K, random_state=seed, verbose=False).fit(corpus)
    found = {f"{kind.__name__}, rotated": model.explore(corpus).weights}
    return found if kind is st.TiedNVDM else {kind.__name__: model.components} | found


def lda(corpus, seed):
    import tomotopy

    model = tomotopy.LDAModel(k=K, seed=seed)
    for row in corpus[corpus.lengths > 0].counts:
        model.add_doc(np.repeat(row.indices, row.data).astype(str).tolist())
    model.train(300, workers=1)
    weights = np.zeros((K, len(corpus.vocab)))
    weights[:, list(map(int, model.used_vocabs))] = [model.get_topic_word_dist(k) for k in range(K)]
    return {"tomotopy's LDA": weights}


def nmf(corpus, seed):
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfTransformer

    model = NMF(K, random_state=seed, max_iter=400)
    return {
        "scikit-learn's NMF": model.fit(TfidfTransformer().fit_transform(corpus.counts)).components_
    }


def cells(corpus):
    figures = {}
    for train in (
        *(partial(ours, m) for m in (st.TiedNVDM, st.NVDM, st.ReplicatedSoftmax)),
        lda,
        nmf,
    ):
        for seed in range(SEEDS):
            for name, weights in train(corpus, seed).items():
                npmi = npmi_coherence(top(weights, 10), corpus.counts).mean()
                figures.setdefault(name, []).append((npmi, topic_diversity(top(weights, 25))))
                words = (" ".join(corpus.vocab[w] for w in row) for row in top(weights, 8))
                print(
                    name, figures[name], *(words if seed == 0 else ()), sep="\n  ", file=sys.stderr
                )
    return {
        name: f"{npmi.mean():.2f} ± {npmi.std(ddof=1):.2f} / {diversity.mean():.2f}"
        for name, runs in figures.items()
        for npmi, diversity in [np.transpose(runs)]
    }


if __name__ == "__main__":
    names = sys.argv[1:] or list(CORPORA)
    columns = [cells(CORPORA.get(name, partial(st.read_corpus, name))()) for name in names]
    print(table(["Model", *names], ([row, *(c[row] for c in columns)] for row in columns[0])))
