import bz2
import gzip
import lzma
import struct

import numpy as np
import pytest

from scratchtopics import InputError
from scratchtopics.data import read_vectors

TEXT = "the 1 -2.5\ncafé 0 1e1\n".encode()
THE, CAFE = b"the " + struct.pack("<2f", 1, -2.5), "café ".encode() + struct.pack("<2f", 0, 10)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "vectors").write_bytes(content)
        words, vectors = read_vectors(tmp_path / "vectors", **options)
        assert vectors.dtype == np.float32
        return list(zip(words, vectors.tolist(), strict=True))

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        b"2 2\n" + TEXT,
        b"\xef\xbb\xbf2 2\r\n" + TEXT.replace(b"\n", b" \r\n\r\n"),
        b"2 2\n" + THE + CAFE,
        b"2 2\n" + THE + b"\n" + CAFE + b"\n",
    ],
)
def test_every_format_gives_the_same_vectors(read, content, pack):
    assert read(pack(content)) == [("the", [1, -2.5]), ("café", [0, 10])]


def test_packed_numbers_may_look_like_separators(read):
    packed = b"\n \n\xbf"
    assert read(b"1 1\na " + packed) == [("a", list(struct.unpack("<f", packed)))]


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
def test_a_word_may_hold_spaces(read, header):
    content = header + b". . . 1 -2\nthe 3 4\nat name@domain.com .5 6e0\n"
    assert read(content) == [(". . .", [1, -2]), ("the", [3, 4]), ("at name@domain.com", [0.5, 6])]


def test_which_rows_are_taken(read):
    content = b"Apple 1\nUS 2\nUs 3\nb 4\nb 5\nleft 6\napple 7\nRare 8\n"
    expected = [("apple", [7]), ("us", [2]), ("b", [4]), ("rare", [8])]
    assert read(content, max_words=5, keep=["rare", "absent"]) == expected
    assert read(content, max_words=0) == []


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "no vectors"),
        (TEXT + b"a 1\n", "line 3: expected a word and 2 numbers"),
        (TEXT + b"a 1 2 3\n", "line 3: expected a word and 2 numbers"),
        (TEXT + b"a nan 2 3\n", "line 3: expected a word and 2 numbers"),
        (TEXT + b"a 1 2 b 3 4\n", "line 3: expected a word and 2 numbers"),
        (TEXT + b". . . 1\n", "line 3: expected a word and 2 numbers"),
        (struct.pack("<3i", 793712314, 12, 300), r"fastText \.bin model; use the \.vec"),
        (b"2 3\n" + TEXT, "line 2: expected a word and 3 numbers"),
        (TEXT + b"a 1 x\n", "line 3: expected a word and then only numbers"),
        (TEXT + b"a 1 nan\n", "line 3: a value is not finite"),
        (TEXT + b"a 1 1e99\n", "line 3: a value is not finite"),
        (b"1 1\na " + struct.pack("<f", np.inf), "entry 1: a value is not finite"),
        (b"3 2\n" + TEXT, "line 3: the file ends after 2 of the 3"),
        (b"1 2\n" + THE + CAFE, "entry 2: more words"),
        (b"2 2\n" + THE + CAFE[:-1], "entry 2: the file ends early"),
        (gzip.compress(TEXT, mtime=0)[:-9], "cut short"),
        (b"PK\x03\x04", "zip archive"),
    ],
)
def test_bad_files(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("binary, header", [(True, True), (False, True), (False, False)])
def test_what_gensim_writes(tmp_path, binary, header):
    models = pytest.importorskip("gensim.models")
    words = [f"wörd{i}" for i in range(500)]
    vectors = np.random.default_rng(0).standard_normal((500, 7), np.float32)
    written = models.KeyedVectors(7)
    written.add_vectors(words, vectors)
    written.save_word2vec_format(str(tmp_path / "v.gz"), binary=binary, write_header=header)
    found = read_vectors(tmp_path / "v.gz")
    assert found[0] == words and np.array_equal(found[1], vectors)


def test_glove(benchmark_data):
    words, vectors = read_vectors(benchmark_data / "vectors" / "glove.6B.50d.subset.txt.gz")
    assert vectors.shape == (len(set(words)), 50) and len(words) > 52_600
    assert vectors[words.index("the"), :2] == pytest.approx([0.418, 0.24968])
