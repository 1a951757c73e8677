"""LDA-C, UCI, Matrix Market and .npz, and what gensim, scikit-learn and SciPy write."""

import gzip
import tracemalloc

import numpy as np
import pytest
from scipy import io, sparse

import scratchtopics as st
from scratchtopics.data import aligned_counts, limits, read_corpus
from scratchtopics.data.formats import decoding
from scratchtopics.errors import InputError

WORDS = ["ant", "bee", "cow"]
DENSE = [[2, 0, 1], [0, 0, 0], [0, 3, 0], [0, 0, 0]]
BANNER = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIC, ARRAY = BANNER.replace("general", "symmetric"), BANNER.replace("coordinate", "array")
FILES = {  # unsorted, with a repeat and empty documents
    "a.feat": "1 qid:7 3:1 1:2\n1\n1 2:1 2:2.0\n1",
    "a.ldac": "2 2:1.0 0:2.0\n0\n2 1:1 1:2e0\n0",
    "docword.a.txt": "4\n3\n4\n3 2 1\n1 3 1\n3 2 2\n1 1 2",
    "a.mm": BANNER + "% note\n\n4 3 4   \n3 2 1.0\n1  3\t1\n\n3 2 2E0\n1 1 2.000e+00",
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def rows(corpus):
    return corpus.counts.toarray().tolist()


def random_counts(n_documents, n_words, per_document):
    rng, size = np.random.default_rng(0), n_documents * per_document
    places = rng.integers(n_documents, size=size), rng.integers(n_words, size=size)
    return sparse.csr_matrix((rng.geometric(0.5, size), places), shape=(n_documents, n_words))


@pytest.mark.filterwarnings("ignore:.*read as LDA-C")
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_counts(write, name, monkeypatch):
    assert rows(read_corpus(write(name, FILES[name]))) == DENSE
    assert rows(read_corpus(write("unnamed", FILES[name]), WORDS)) == DENSE
    packed = gzip.compress(FILES[name].replace("\n", "\r\n").encode("utf-16"))
    assert rows(read_corpus(write(f"{name.upper()}.GZ", packed))) == DENSE
    monkeypatch.setattr(decoding, "BLOCK", 3)  # a block is then about a line
    assert rows(read_corpus(write(name, FILES[name]))) == DENSE


def test_a_guess_at_ldac_is_announced(write):
    path = write("ap.dat", "2 0:1.0 4:2.0")
    with pytest.warns(UserWarning, match="read as LDA-C"):
        corpus = read_corpus(path)
    assert (rows(corpus), corpus.labels) == ([[1, 0, 0, 0, 2]], None)
    assert read_corpus(path, format="svmlight").labels.tolist() == [2]


@pytest.mark.filterwarnings("ignore:.*taken to be unused")
@pytest.mark.parametrize("train", FILES)
@pytest.mark.parametrize(
    ("name", "content"),
    [("b.ldac", "1 1:5"), ("b.uci", "1\n2\n1\n1 2 5"), ("b.mm", BANNER + "1 2 1\n1 2 5")],
)
def test_a_test_file_without_the_first_or_last_word(write, train, name, content):
    vocab, test = read_corpus(write(train, FILES[train])).vocab, write(name, content)
    assert rows(read_corpus(test, vocab)) == [[0, 5, 0]]
    assert aligned_counts(read_corpus(test), vocab).toarray().tolist() == [[0, 5, 0]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ldac", "1 0:1\n3 0:1 1:1", "line 2: .* pairs, here 2"),
        ("a.ldac", "1 0:0.5", "line 1: .*counts are needed"),
        ("a.ldac", "1 99999999999:1", "line 1: the id .* too large"),
        ("a.ldac", "2 0:2147483647 0:1", "document 1 is too large"),
        ("a.uci", "1 1 2\n1 2 1", "line 1: the size header is missing"),
        ("a.txt", "1 1 2\n1 2 1", "line 1: the size header is missing"),
        ("a.uci", "2\n2\n3\n1 1 2", "declares 3 entries, but the file has 1"),
        ("a.uci", "2\n2\n1\n1 1 2\n2 2 1", "declares 1 entries, but the file has 2"),
        ("a.uci", "2\n2\n2\n1 1 2\n2 0 1", "line 5: .* outside"),
        ("a.uci", "2\n2\n2\n1 1\n2 2 1 1", "line 4: expected `document word count`"),
        ("a.uci", "2\n2\n1\n1 1 " + "9" * 30, "line 4: the count .* too large"),
        ("a.uci", "99999999999\n2\n1\n1 1 1", "documents are too many"),
        ("a.uci", "2\n99999999999\n1\n1 1 1", "words are too many"),
        ("a.mm", BANNER, "expected the size header"),
        ("a.mm", BANNER + "1 1 2\n1 2 1", "line 3: .*size header wrong or missing"),
        ("a.mm", BANNER + "2 2 2\n1 1 2", "declares 2 entries, but the file has 1"),
        ("a.mm", BANNER + "2 2 1\n1 1 0.25", "line 3: .*counts are needed"),
        ("a.mm", BANNER + "2 2 1\n1 1 -1", "line 3: .*negative"),
        ("a.mm", SYMMETRIC + "2 2 2\n2 1 1\n1 2 1", "line 2: .*both sides of the diagonal"),
        ("a.mm", SYMMETRIC + "2 3 1\n2 1 1", "line 2: a symmetric matrix is square"),
        ("a.mm", BANNER.replace("general", "skew-symmetric"), "line 1: expected the header"),
        ("a.mm", BANNER.replace("real", "pattern") + "2 2 1\n2 1 5", "line 3: .*`document word`"),
        ("a.mm", ARRAY + "2 2\n1\n2\n3", "declares 4 entries, but the file has 3"),
        ("a.mm", ARRAY + "1 1\n1\n2\n3", "declares 1 entries, but the file has 3"),
        ("a.mm", ARRAY + "2 2\n1 2\n3 4", "line 3: expected one count a line"),
        ("a.mm", ARRAY + "1 2\n1\n0.5", "line 4: .*counts are needed"),
        ("a.mm", ARRAY + "1 1\n9999999999", "line 3: .*too large"),
        ("a.mm", "2 2 1\n2 1 1", "line 1: expected the header"),
        ("a.npz", "1 1:1", "damaged"),
    ],
)
def test_a_bad_file_is_refused(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_corpus(write(name, content))


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_what_scipy_writes(tmp_path, kind, dtype):
    X = kind(np.array(DENSE, dtype))
    sparse.save_npz(tmp_path / "a.npz", X)
    io.mmwrite(tmp_path / "a.mtx", X)
    for name in "a.npz", "a.mtx":
        assert rows(read_corpus(tmp_path / name, WORDS)) == DENSE


@pytest.mark.parametrize("block", [4, decoding.BLOCK])
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
@pytest.mark.parametrize("dense", [DENSE, [[1, 20, 0], [20, 0, 3], [0, 3, 4]]])
def test_every_form_of_matrix_market(tmp_path, monkeypatch, dense, dtype, block):
    monkeypatch.setattr(decoding, "BLOCK", block)
    X, path = np.array(dense, dtype), tmp_path / "a.mtx"
    for matrix in X, sparse.coo_matrix(X):
        io.mmwrite(path, matrix)
        assert ("symmetric" in path.read_text()) == (dense is not DENSE)
        assert rows(read_corpus(path)) == dense
    io.mmwrite(path, sparse.coo_matrix(X), field="pattern")
    assert rows(read_corpus(path)) == np.sign(dense).tolist()


@pytest.mark.filterwarnings("ignore:.*taken to be unused")
def test_npz_files_that_are_not_counts(tmp_path, monkeypatch):
    path, X = tmp_path / "a.npz", sparse.csr_matrix(DENSE)
    parts = {"format": "csc", "shape": (2, 2), "data": [1], "indices": [0]}
    for save, cause in [
        (lambda: sparse.save_npz(path, X.tocsc() / 2), "row 2, column 1: .*counts are needed"),
        (lambda: sparse.save_npz(path, X.T), "the rows must be the documents"),
        (lambda: np.savez(path, DENSE), "not a sparse matrix"),
        (lambda: np.savez(path, **parts, indptr=[0, 9, 0]), "damaged"),
        (lambda: np.savez(path, **parts, indptr=np.array([0, 1, 1], object)), "damaged"),
        (lambda: st.Unigram(verbose=False).fit(X).save(path), "a model file"),
    ]:
        save()
        with pytest.raises(InputError, match=cause):
            read_corpus(path, WORDS)
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    np.savez_compressed(path, format=np.zeros(10**6))
    with pytest.raises(InputError, match="unpacks to over"):
        read_corpus(path)


@pytest.mark.parametrize("count", [int, float])
@pytest.mark.parametrize("writer", ["SvmLight", "Blei", "Uci", "Mm"])
def test_what_gensim_writes(tmp_path, writer, count):
    corpora, X = pytest.importorskip("gensim.corpora"), random_counts(40, 12, 3)
    assert 0 in X.getnnz(axis=1)
    bags = [[(int(w), count(n)) for w, n in zip(row.indices, row.data)] for row in X]
    words, path = [f"w{i}" for i in range(12)], tmp_path / "corpus"
    getattr(corpora, f"{writer}Corpus").serialize(str(path), bags, id2word=dict(enumerate(words)))
    corpus = read_corpus(path, f"{path}.vocab" if writer in ("Blei", "Uci") else words)
    assert (rows(corpus), corpus.vocab) == (X.toarray().tolist(), words)


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("more", [{}, {"comment": "note"}, {"query_id": np.arange(40)}])
def test_what_scikit_learn_writes(tmp_path, zero_based, more):
    dump = pytest.importorskip("sklearn.datasets").dump_svmlight_file
    X, labels, path = random_counts(40, 12, 3), np.arange(40) % 3 - 1.0, str(tmp_path / "corpus")
    dump(X, labels, path, zero_based=zero_based, **more)
    corpus = read_corpus(path)
    assert (rows(corpus), corpus.labels.tolist()) == (X.toarray().tolist(), labels.tolist())
    weights = pytest.importorskip("sklearn.feature_extraction.text").TfidfTransformer()
    dump(weights.fit_transform(X), labels, path, zero_based=zero_based, **more)
    with pytest.raises(InputError, match="counts are needed"):
        read_corpus(path)


@pytest.mark.parametrize("name", ["a.svm", "unnamed"])
@pytest.mark.parametrize("more", [{}, {"query_id": np.arange(6)}])
def test_what_scikit_learn_writes_for_multilabel_data(tmp_path, name, more):
    dump = pytest.importorskip("sklearn.datasets").dump_svmlight_file
    X = [[0, 0, 0], [1, 4, 2], [0, 3, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0]]
    y = [[0, 0], [1, 1], [0, 0], [0, 1], [0, 0], [0, 0]]
    dump(np.array(X), np.array(y), str(tmp_path / name), multilabel=True, **more)
    with pytest.warns(UserWarning, match="line 1: no label; 4 such"):
        corpus = read_corpus(tmp_path / name, format="svmlight" if more else None)
    assert (rows(corpus), corpus.labels.tolist()) == (X, ["", "0,1", "", "1", "", ""])


@pytest.mark.parametrize("name", ["a.feat", "a.mtx"])
def test_an_entry_takes_few_bytes(write, tmp_path, monkeypatch, name):
    """At 16 bytes each, 60 million entries fit in 1 GB."""
    monkeypatch.setattr(decoding, "BLOCK", 2**13)  # whose cost does not grow with the file
    X = random_counts(1500, 1000, 75)
    if name == "a.mtx":
        io.mmwrite(tmp_path / name, X)
    else:
        pairs = ([f"{w}:{n}" for w, n in zip(*row)] for row in zip(X.tolil().rows, X.tolil().data))
        write(name, "\n".join(map(" ".join, pairs)))
    tracemalloc.start()
    try:
        corpus = read_corpus(tmp_path / name)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (corpus.counts != X).nnz == 0
    assert peak < 16 * X.nnz
