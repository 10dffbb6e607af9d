"""Parses wikitext into clean paragraphs with links and bold spans, and the evidence of a type."""

from entitype.pipeline.wikitext.limits import PageSkipped
from entitype.pipeline.wikitext.wiki import Wiki

__all__ = ["PageSkipped", "Wiki"]
