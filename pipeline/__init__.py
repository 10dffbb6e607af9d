"""From a Wikipedia dump to masked, typed paragraph shards, with Apache Beam."""

from typing import TYPE_CHECKING

from entitype.common.lazy import lazy_imports
from entitype.pipeline.records import Article, Link, Paragraph

if TYPE_CHECKING:
    from entitype.pipeline.job.build import build_corpus
    from entitype.pipeline.job.read_articles import ReadArticles
    from entitype.pipeline.settings import CorpusSettings

__all__ = ["Article", "CorpusSettings", "Link", "Paragraph", "ReadArticles", "build_corpus"]

__getattr__ = lazy_imports(
    __name__, CorpusSettings="settings", ReadArticles="job.read_articles", build_corpus="job.build"
)
