"""Word vectors as a folder of our own, which is memory-mapped rather than parsed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import orjson
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.errors import InputError
from entitype.common.files import write_bytes
from entitype.common.manifest import Format
from entitype.runtime.features.numbering import zero_digits

_WORDS_FILE, _MATRIX_FILE = "words.json", "vectors.safetensors"

VECTORS = Format(
    "vectors", version=1, made_by="entitype train", checked=(_WORDS_FILE, _MATRIX_FILE)
)
MISSING = -1


@dataclass(frozen=True)
class VectorTable:
    """Several words may share a row of the matrix."""

    rows: dict[str, int]
    matrix: NDArray[np.float32]
    fingerprint: str

    @classmethod
    def load(cls, folder: Path, manifest: Mapping[str, Any]) -> "VectorTable":
        try:
            rows = orjson.loads((folder / _WORDS_FILE).read_bytes())
            matrix = _mapped(folder / _MATRIX_FILE)
        except (KeyError, OSError, ValueError) as error:
            raise InputError(f"The vectors at {folder} are damaged ({error}).") from None
        return cls(rows, matrix, manifest["fingerprint"])

    def write_files(self, folder: Path) -> dict[str, Any]:
        """Write the words and the matrix, and return the manifest's body."""
        from safetensors.numpy import save

        write_bytes(folder / _WORDS_FILE, orjson.dumps(self.rows))
        write_bytes(folder / _MATRIX_FILE, save({"vectors": self.matrix}))
        return {"fingerprint": self.fingerprint}

    @property
    def width(self) -> int:
        return int(self.matrix.shape[1])

    def find(self, words: Iterable[str]) -> Integers:
        """Each word's row: by its exact form, then in lower case, then with its digits as 0.

        Failing those, a token of several words, such as `Banco_de_España`, takes its first word's.
        """
        return np.array([self._row(word) for word in words], dtype=np.int64)

    def vectors(self, rows: Integers) -> NDArray[np.float32]:
        """(rows, width), with zeros for MISSING."""
        found = self.matrix[rows]
        found[rows == MISSING] = 0
        return found

    def coverage(self, tokens: Iterable[str]) -> float:
        """The percentage of the tokens that have a vector."""
        rows = self.find(tokens)
        return 100 * float(np.mean(rows != MISSING)) if len(rows) else 0.0

    def _row(self, word: str) -> int:
        if (row := self.rows.get(word)) is not None:
            return row
        composed = normalize("NFC", word)
        forms = (composed, composed.lower(), zero_digits(composed.lower()))
        row = next((self.rows[form] for form in forms if form in self.rows), MISSING)
        first = word.replace(" ", "_").partition("_")[0]
        return self._row(first) if row == MISSING and first not in ("", word) else row


def _mapped(path: Path) -> NDArray[np.float32]:
    """Memory-map the one matrix of a safetensors file, which the library does only for torch.

    The matrix follows the header's size and the header's JSON.
    """
    with path.open("rb") as file:
        header = orjson.loads(file.read(int.from_bytes(file.read(8), "little")))
        return np.asarray(
            np.memmap(file, "<f4", "r", file.tell(), tuple(header["vectors"]["shape"]))
        )
