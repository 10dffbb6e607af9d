"""The size of the data cache on disk."""

import math

from entitype.pretrain.settings import PretrainSettings

# `python -m benchmarks.recipe_rates` measures these: rows with fresh masks, rows with stored masks,
# selected sentences, and selected sentences as words for a transformer.
_BYTES_A_TOKEN = {"fresh": 6.42, "stored": 8.24, "sentences": 9.03, "words": 12.2}


def cache_bytes(settings: PretrainSettings, pieces: float | None, read: float) -> float | None:
    """Estimate the size for a run of `read` tokens. `pieces` is the corpus's size, if known."""
    tokens, kind = pieces, "fresh" if settings.masking.fresh else "stored"
    if epochs := settings.selection.epochs:
        tokens = min(read / epochs, tokens or math.inf)
        kind = "words" if settings.backbone else "sentences"
    return tokens and tokens * _BYTES_A_TOKEN[kind]
