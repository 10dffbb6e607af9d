"""Reading word vectors: GloVe, word2vec, fastText and SSKIP files, and spaCy pipelines."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from unicodedata import normalize

import numpy as np

from entitype.common.cache import cache_folder, cached
from entitype.common.errors import InputError
from entitype.common.files import file_fingerprint, fingerprint
from entitype.common.progress import progress, warn
from entitype.common.text import open_bytes
from entitype.finetune.features.vectors.text import HEADER, Entry, text_entries
from entitype.runtime.features.vector_table import VECTORS, VectorTable

_READER_VERSION = 3
_OTHER_KINDS = {
    rb"\xba\x16\x4f\x2f": "a whole fastText model. Give its .vec file",
    rb"PK\x03\x04": "a zip archive. Unpack it, and give the vector file in it",
    rb"\x80[\x02-\x05]": "a pickle, which is never read. Use gensim's `save_word2vec_format`",
}


def read_vectors(name: str | Path, encoding: str | None = None) -> VectorTable:
    """A file is parsed once, and then found in the cache by its content."""
    path = Path(name).expanduser()
    if (path / VECTORS.file_name).is_file():
        return VectorTable.load(path, VECTORS.verified(path))
    if path.is_dir() or (not path.exists() and str(name).isidentifier() and find_spec(str(name))):
        return _from_spacy(str(path))

    if path.is_fifo():
        raise InputError(f"{path} is a pipe. Give the file itself; it may be gzipped.")
    with open_bytes(path) as file:
        head = file.read(4096)
    for start, kind in _OTHER_KINDS.items():
        if re.match(start, head):
            raise InputError(f"{path} is {kind}.")
    key = fingerprint(file_fingerprint(path), encoding) if encoding else file_fingerprint(path)
    folder = cache_folder() / "vectors" / f"{key}-{_READER_VERSION}"
    read = _binary_entries if _is_binary(head) else partial(text_entries, encoding=encoding)
    manifest = cached(
        folder, VECTORS, lambda _: _collect(path, read(path), key).write_files(folder)
    )
    assert manifest
    return VectorTable.load(folder, manifest)


def _is_binary(head: bytes) -> bool:
    """Recognise word2vec's binary form: an ASCII header, then a word that no digits follow."""
    first_line, _, body = head.partition(b"\n")
    if not (header := HEADER.fullmatch(first_line.decode("latin-1"))):
        return False
    digits = rb'[ \t][-+\d.,eE \t"]{%d}' % min(2 * int(header[2]) - 1, 20)
    return not re.search(digits, body) and bool(re.search(rb"[\0-\x08\x80-\xff]", body))


def _collect(path: Path, entries: Iterable[Entry], key: str) -> VectorTable:
    rows: dict[str, int] = {}
    numbers = bytearray()
    repeated = 0
    with progress(f"Reading {path.name}", None) as advance:
        for word, vector in entries:
            if word in rows:
                repeated += 1
                continue
            rows[word] = len(rows)
            numbers += vector.tobytes()
            advance()
    if not rows:
        raise InputError(f"{path} holds no vectors. Each line needs a word, then its numbers.")
    if repeated:
        warn(f"{path} lists {repeated:,} words again. Each keeps its first vector.")
    matrix = np.frombuffer(numbers, np.float32).reshape(len(rows), -1)
    if len(broken := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        word = list(rows)[broken[0]]
        raise InputError(f"{path}: the vector of {word!r} is not finite. Fix or delete it.")
    # Some systems save an accent as a separate character, so add each word's composed form.
    for word, row in list(rows.items()):
        rows.setdefault(normalize("NFC", word), row)
    return VectorTable(rows, matrix, key)


def _binary_entries(path: Path) -> Iterator[Entry]:
    with open_bytes(path) as file:
        count, width = map(int, file.readline().split())
        for number in range(count):
            word = bytearray()
            while (byte := file.read(1)) not in (b" ", b""):
                word += byte
            if len(numbers := file.read(4 * width)) < 4 * width:
                raise InputError(
                    f"{path} is cut short, at vector {number + 1:,} of {count:,}. Copy it again."
                )
            yield word.decode(errors="replace").lstrip("\n"), np.frombuffer(numbers, "<f4")
        if file.read(64).strip():
            raise InputError(
                f"{path} goes on after the {count:,} vectors of {width} 32-bit numbers that its "
                "first line promises. Save it again, as text if need be."
            )


def _from_spacy(name: str) -> VectorTable:
    if not find_spec("spacy"):
        raise InputError(f"{name} is no file. To read a spaCy pipeline, install entitype[spacy].")
    import spacy

    try:
        folder = Path(name) if Path(name).is_dir() else spacy.util.get_package_path(name)
        [vectors] = [*folder.glob("vocab/vectors"), *folder.glob("*/vocab/vectors")]
    except ValueError:
        raise InputError(f"{name} is neither a vector file nor a spaCy pipeline.") from None
    vocab = spacy.vocab.Vocab().from_disk(vectors.parent)
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    if not rows:
        raise InputError(f"The spaCy pipeline {name} has no word vectors. Use an md or lg one.")
    key = fingerprint(file_fingerprint(vectors), len(rows))
    return VectorTable(rows, np.asarray(vocab.vectors.data, np.float32), key)
