"""Finding and typing the mentions of an article. See docs/labelling.md."""

from entitype.pipeline.mentions.annotator import Annotator
from entitype.pipeline.mentions.settings import MentionSettings

__all__ = ["Annotator", "MentionSettings"]
