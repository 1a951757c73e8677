"""A sparse matrix of counts, as `scipy.sparse.save_npz` writes it. Nothing is unpickled."""

import io
import os

from scipy import sparse

from ...arrays import Sparse
from ...errors import InputError
from .. import limits
from ..matrices import canonical_counts
from ..vocabulary import Vocabulary
from .coordinates import check_shape
from .files import FilePath, open_bytes


def read_npz(path: FilePath, vocab: Vocabulary | None) -> tuple[Sparse, Vocabulary]:
    """The rows are the documents."""
    matrix = _load(path)
    n_documents, n_words = matrix.shape
    check_shape(str(path), n_documents, n_words, vocab)
    try:
        counts = canonical_counts(matrix, overwrite=True)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    vocab = Vocabulary.unnamed(n_words) if vocab is None else vocab
    counts.resize(n_documents, len(vocab))
    return counts, vocab


def _load(path: FilePath) -> Sparse:
    import zipfile  # here, because it is slow to import

    expected = "expected a CSR, CSC or COO matrix that scipy.sparse.save_npz wrote"
    with open_bytes(path) as raw:
        file = raw if raw.seekable() else io.BytesIO(raw.read())  # compressed, or a pipe
        try:
            with zipfile.ZipFile(file) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
            if sum(sizes.values()) > (limit := limits.max_unpacked(os.path.getsize(path))):
                raise InputError(f"{path}: this unpacks to over {limit:,} bytes, its limit")
            if "format.npy" not in sizes:
                kind = "a model file" if "header.npy" in sizes else "not a sparse matrix"
                raise InputError(f"{path}: this is {kind}; {expected}")
            file.seek(0)
            matrix = sparse.load_npz(file)
        except InputError:
            raise
        except Exception as error:  # zipfile, NumPy and SciPy raise a dozen kinds between them
            raise InputError(f"{path}: cut short or damaged ({error}); {expected}") from None
    if matrix.format not in ("csr", "csc", "coo") or matrix.ndim != 2:
        raise InputError(f"{path}: this is a {matrix.ndim}-D {matrix.format} matrix; {expected}")
    return matrix
