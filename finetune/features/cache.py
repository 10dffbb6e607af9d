"""Frozen layers, computed once for a text and then memory-mapped in half precision."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from entitype.common.cache import cache_folder, cached
from entitype.common.files import atomic, fingerprint
from entitype.common.manifest import Format
from entitype.common.progress import note, progress
from entitype.runtime.features.contexts import Document, words_by_document
from entitype.runtime.features.text import Text

Layers = NDArray[np.float16]
Embed = Callable[[Sequence[Document]], Tensor]
"""Documents -> (words, layers, width)."""

_LAYERS_FILE = "layers.npy"
_CACHE = Format("feature-cache", version=2, made_by="entitype train", checked=(_LAYERS_FILE,))
_WORDS_A_CALL = 20_000


def frozen_layers(text: Text, embed: Embed, *, weights: str, shape: tuple[int, int]) -> Layers:
    """Return (tokens, layers, width). The cache key is `weights` and the whole text."""
    contexts = words_by_document(text.sentences)
    full_shape = (len(text.form_of), *shape)
    if not text.reused:
        return np.concatenate([np.empty((0, *shape), np.float16), *_compute(contexts, embed)])

    def fill(folder: Path) -> dict[str, Any]:
        note(f"Caching {2 * np.prod(full_shape) / 1e6:,.1f} MB of features in {folder}")
        # This writes without a memory map, through which a full disk would kill the process.
        with (
            atomic(folder / _LAYERS_FILE) as draft,
            draft.open("wb") as file,
            progress("Features", full_shape[0]) as advance,
        ):
            header = {"descr": "<f2", "fortran_order": False, "shape": full_shape}
            np.lib.format.write_array_header_1_0(file, header)
            for layers in _compute(contexts, embed):
                file.write(layers.tobytes())
                advance(len(layers))
        return {}

    folder = cache_folder() / "features" / fingerprint(_CACHE.version, weights, contexts)
    cached(folder, _CACHE, fill)
    return np.asarray(np.load(folder / _LAYERS_FILE, mmap_mode="r"))


def _compute(contexts: list[Document], embed: Embed) -> Iterator[Layers]:
    start = words = 0
    for end, context in enumerate(contexts, 1):
        words += sum(map(len, context))
        if words and (words >= _WORDS_A_CALL or end == len(contexts)):
            yield embed(contexts[start:end]).half().cpu().numpy()
            start, words = end, 0
