"""The room that the data cache takes."""

import math

from entitype.pretrain.settings import PretrainSettings

# As `python -m benchmarks.recipe_rates` measures them: rows with fresh masks and with stored ones,
# chosen sentences, and those as words for a transformer.
_BYTES_A_TOKEN = {"fresh": 6.42, "stored": 8.24, "sentences": 9.03, "words": 12.2}


def cache_bytes(settings: PretrainSettings, pieces: float | None, read: float) -> float | None:
    """For a run that reads so many tokens. `pieces` is the corpus's size, if that is known."""
    tokens, kind = pieces, "fresh" if settings.masking.fresh else "stored"
    if epochs := settings.selection.epochs:
        tokens = min(read / epochs, tokens or math.inf)
        kind = "words" if settings.backbone else "sentences"
    return tokens and tokens * _BYTES_A_TOKEN[kind]
