"""Count files in the SVMlight format: a document a line, `label id:count id:count ...`."""

import warnings

from ..arrays import Array, Sparse
from ..errors import InputError
from .files import TextFile
from .id_counts import Documents, read_id_counts
from .vocabulary import Vocabulary

DECLARED_FIRST_ID = {  # the header that scikit-learn writes
    "# Column indices are zero-based": 0,
    "# Column indices are one-based": 1,
}


def read_svmlight(
    file: TextFile, vocab: Vocabulary | None, first_id: int | None
) -> tuple[Sparse, Vocabulary, list[str] | None]:
    """The counts, the vocabulary (which now knows its first id) and the labels, if any."""
    if first_id is None and vocab is not None:
        first_id = vocab.first_id
    for line in file.head:
        first_id = DECLARED_FIRST_ID.get(line, first_id)

    documents = _with_empty_rows(file, read_id_counts(file))
    labels, ids = documents.leads, documents.ids
    if any(labels) and (n_blank := labels.count("")):
        number = documents.line_numbers[labels.index("")]
        file.warn(number, f"no label; {n_blank:,} such line(s) are kept, with the label ''")
    if not ids.size and vocab is None:
        raise InputError(f"{file.path}: there are no `id:count` pairs in the file")

    if first_id is None:
        first_id = guess_first_id(ids, None if vocab is None else len(vocab), str(file.path))
    if vocab is None:
        vocab = Vocabulary.unnamed(max(int(ids.max()) + 1 - first_id, 1), first_id)
    else:  # a copy, to leave the caller's as it was
        vocab = Vocabulary(vocab, named=vocab.named, first_id=first_id, tokeniser=vocab.tokeniser)
    return documents.matrix(file, first_id, len(vocab)), vocab, labels if any(labels) else None


def _with_empty_rows(file: TextFile, documents: Documents) -> Documents:
    """In multilabel data, scikit-learn writes a row with no labels and no words as one space."""
    if not documents.lone_spaces:
        return documents
    if any(not label or "," in label for label in documents.leads):
        return documents.with_lone_spaces()
    file.warn(
        documents.lone_spaces[0],
        f"{len(documents.lone_spaces):,} line(s) of one space are skipped; to keep one as a "
        "document with no labels and no words, write `qid:0` on it",
    )
    return documents


def guess_first_id(ids: Array, n_words: int | None, source: str) -> int:
    """0 if id 0 is in use, and otherwise 1, the format's convention."""
    if not ids.all():
        return 0
    if n_words is not None and ids.size and ids.max() < n_words:  # both readings fit
        warnings.warn(
            f"{source} uses neither id 0 nor id {n_words}, so id 1 is taken to be the first word; "
            "to settle it, give read_corpus the vocabulary and first_id=0 or 1 (--first-id)",
            stacklevel=4,
        )
    return 1
