"""Hashes of names. A change to any of them would break stored link tables."""

import string
from collections.abc import Iterable

import numpy as np
import regex
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from entitype.common.names.keys import Keys, fold

# `C++` and `C#` are not `C`.
_GAPS = regex.compile(r"[^\p{L}\p{N}\p{M}+#]")
_ASCII_GAPS = bytes(code for code in range(128) if _GAPS.match(chr(code)))
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())


def link_keys(names: Iterable[str]) -> Keys:
    """Each name's hash, ignoring case, accents, punctuation and spaces: `N.C.` is `nc`."""
    return np.fromiter(map(xxh3_64_intdigest, map(_letters, names)), np.uint64)


def label_keys(labels: Iterable[str]) -> NDArray[np.uint32]:
    return link_keys(labels).astype(np.uint32)


def spellings_of(names: Iterable[str]) -> NDArray[np.uint16]:
    """A short hash of each name's exact spelling, to tell apart names with the same key."""
    hashes = (xxh3_64_intdigest(name.encode(errors="replace")) for name in names)
    return np.fromiter(hashes, np.uint64).astype(np.uint16)


def _letters(name: str) -> bytes:
    if name.isascii():
        letters = name.encode().translate(_LOWER, _ASCII_GAPS)
    else:
        letters = _GAPS.sub("", fold(name)).encode()
    return letters.lstrip(b"#") or name.encode(errors="replace")
