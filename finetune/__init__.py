"""NER taggers: features, a sentence encoder and a CRF."""

from typing import TYPE_CHECKING, Any

from entitype.formats.results import Entity, ScoredSpan, TaggedText
from entitype.formats.sentences import Sentence, Span

if TYPE_CHECKING:
    from entitype.finetune.api import Tagger

__all__ = ["Entity", "ScoredSpan", "Sentence", "Span", "TaggedText", "Tagger"]


def __getattr__(name: str) -> Any:
    """Import NumPy only for those who ask for the tagger, so that `--help` is instant."""
    if name != "Tagger":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from entitype.finetune.api import Tagger

    return Tagger
