"""NER taggers: features, a sentence encoder and a CRF."""

from typing import TYPE_CHECKING

from entitype.common.lazy import lazy_imports
from entitype.formats.results import Entity, ScoredSpan, TaggedText
from entitype.formats.sentences import Sentence, Span

if TYPE_CHECKING:
    from entitype.finetune.api import Tagger

__all__ = ["Entity", "ScoredSpan", "Sentence", "Span", "TaggedText", "Tagger"]

__getattr__ = lazy_imports(__name__, Tagger="api")
