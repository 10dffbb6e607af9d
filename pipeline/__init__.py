"""From a Wikipedia dump to masked, typed paragraph shards, with Apache Beam."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from entitype.pipeline.records import Article, Link, Paragraph

if TYPE_CHECKING:
    from entitype.pipeline.job.build import build_corpus
    from entitype.pipeline.job.read_articles import ReadArticles
    from entitype.pipeline.settings import CorpusSettings

__all__ = ["Article", "CorpusSettings", "Link", "Paragraph", "ReadArticles", "build_corpus"]

_MODULES = {
    "CorpusSettings": "settings",
    "ReadArticles": "job.read_articles",
    "build_corpus": "job.build",
}


def __getattr__(name: str) -> Any:
    """Import Beam and numba only when a name that needs them is used."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
