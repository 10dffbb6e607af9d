"""Words, character n-grams and entity types in one space, and a word's similarity to each type."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from entitype.common.errors import InputError
from entitype.common.manifest import Format
from entitype.finetune.features.stored import load_weights, save_weights

LS = Format("ls", version=1, made_by="entitype ls")
SHORTEST_NGRAM, LONGEST_NGRAM = 3, 6

_WEIGHTS = ("types", "words", "ngrams", "buckets")


class LsTable:
    """`description` has the `types`, `words`, `settings`, `corpus` and `fingerprint`.

    The weights `types` and `words` hold a vector for each type and word. `ngrams` holds one for
    each of `buckets`, which are the sorted hashes of the n-grams seen in training.
    """

    def __init__(self, description: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        self.description = description
        self.rows = {word: row for row, word in enumerate(description["words"])}
        self.weights = {name: weights[name] for name in _WEIGHTS}
        self.types: list[str] = description["types"]
        self.fingerprint: str = description["fingerprint"]

    @classmethod
    def load(cls, folder: Path) -> "LsTable":
        try:
            return cls(*load_weights(folder, LS))
        except KeyError as error:
            raise InputError(f"The LS vectors at {folder} lack {error}. Copy them again.") from None

    def save(self, folder: Path) -> None:
        save_weights(folder, LS, self.description, self.weights)

    def similarities(self, words: Sequence[str]) -> Tensor:
        """Return (words, types) cosines, rescaled so that each word's range from -1 to 1.

        A word that has no known n-gram gives zeros.
        """
        keys = [word.lower() for word in words]
        rows = torch.tensor([self.rows.get(key, -1) for key in keys], dtype=torch.int64)
        vectors = self.weights["words"][rows].float()
        for number in (rows < 0).nonzero().flatten().tolist():
            vectors[number] = self._spelled(keys[number])

        cosines = F.normalize(vectors) @ F.normalize(self.weights["types"].float()).T
        low, high = cosines.aminmax(dim=1, keepdim=True)
        return torch.where(high > low, (2 * cosines - high - low) / (high - low), cosines)

    def _spelled(self, word: str) -> Tensor:
        known = self.weights["buckets"].numpy()
        buckets = ngram_buckets(word, self.description["settings"]["buckets"])
        places = np.searchsorted(known, buckets).clip(max=len(known) - 1)
        return self.weights["ngrams"][places[known[places] == buckets]].float().sum(0)


def ngram_buckets(word: str, buckets: int) -> NDArray[np.int64]:
    """fastText's hashes of a word's character n-grams."""
    from gensim.models.fasttext import ft_ngram_hashes

    encodable = word.encode(errors="ignore").decode()
    return np.array(ft_ngram_hashes(encodable, SHORTEST_NGRAM, LONGEST_NGRAM, buckets), np.int64)
