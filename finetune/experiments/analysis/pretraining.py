"""The surface forms of the labelled mentions in a pretraining corpus."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from entitype.common.cache import cache_folder, cached
from entitype.common.files import atomic
from entitype.common.manifest import Format
from entitype.common.progress import progress
from entitype.common.shards import Corpus
from entitype.finetune.experiments.analysis.breakdowns import without_spaces

_MENTIONS_A_PASS = 5_000_000
_HASHES_FILE = "hashes.npy"
_CACHE = Format("mention-cache", version=1, made_by="entitype compare", checked=(_HASHES_FILE,))


class CorpusMentions:
    """A set of surface forms, cached as sorted hashes since Wikipedia has too many for text."""

    def __init__(self, folder: Path) -> None:
        corpus = Corpus.open(folder)
        cache = cache_folder() / "mentions" / corpus.fingerprint
        cached(cache, _CACHE, lambda _: _save_hashes(corpus, cache / _HASHES_FILE))
        self._known = np.asarray(np.load(cache / _HASHES_FILE, mmap_mode="r"))

    def __contains__(self, form: object) -> bool:
        wanted = np.uint64(_hash(str(form)))
        place = self._known.searchsorted(wanted)
        return bool(place < len(self._known) and self._known[place] == wanted)


def _save_hashes(corpus: Corpus, path: Path) -> dict[str, int]:
    hashes, known = _hashes(corpus), np.empty(0, np.uint64)
    while len(some := np.fromiter(islice(hashes, _MENTIONS_A_PASS), np.uint64)):
        known = np.union1d(known, some)
    with atomic(path) as draft, draft.open("wb") as file:
        np.save(file, known)
    return {"mentions": len(known)}


def _hashes(corpus: Corpus) -> Iterator[int]:
    rows = corpus.total("rows")
    with progress("Pretraining mentions", rows) as advance:
        for row in corpus.rows(
            ["text", "mentions.list.element.start", "mentions.list.element.end"], ["train"]
        ):
            for mention in row["mentions"]:
                yield _hash(without_spaces(row["text"][mention["start"] : mention["end"]]))
            advance()


def _hash(form: str) -> int:
    return xxh3_64_intdigest(form.encode(errors="replace"))
