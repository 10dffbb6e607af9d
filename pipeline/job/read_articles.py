"""A Beam transform that gives users clean articles for a pipeline of their own."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection

from entitype.common.errors import InputError
from entitype.pipeline.dump.header import Header
from entitype.pipeline.dump.splits import Split
from entitype.pipeline.job.plan import CorpusPlan, make_plan
from entitype.pipeline.job.tasks.pages import PageReader
from entitype.pipeline.records import Article
from entitype.pipeline.settings import load


class ReadArticles(beam.PTransform):  # type: ignore[type-arg]
    """Reads MediaWiki dumps into a PCollection of the `Article`s that have prose, in any order.

    The arguments are those of `entitype corpus build`, and the dumps are checked at once.
    """

    def __init__(
        self,
        dumps: str | Path | Sequence[str | Path],
        *,
        language: str | None = None,
        namespaces: Sequence[int | str] = (0,),
        keep_whole_pages: bool = False,
        split_bytes: int | None = None,
    ) -> None:
        super().__init__()
        flags = {
            "dumps": list(map(str, [dumps] if isinstance(dumps, str | Path) else dumps)),
            "language": language,
            "namespaces": namespaces,
            "keep_whole_pages": keep_whole_pages,
            "split_bytes": split_bytes,
        }
        self._plan = make_plan(load(flags=flags))
        if self._plan.documents:
            name = self._plan.documents[0].name
            raise InputError(f"{name} holds plain documents. Give a MediaWiki XML dump.")

    def expand(self, begin: Any) -> PCollection[Article]:
        return (  # type: ignore[no-any-return]
            begin
            | "List splits" >> beam.Create(enumerate(self._plan.page_splits), reshuffle=False)
            | "Spread" >> beam.GroupByKey()  # a `Reshuffle` whose keys never clash
            | "Drop the keys" >> beam.FlatMapTuple(lambda _, splits: splits)
            | "Parse pages" >> beam.ParDo(_ParseSplit(self._plan))
        )


class _ParseSplit(beam.DoFn):
    def __init__(self, plan: CorpusPlan) -> None:
        self.plan = plan

    def setup(self) -> None:
        self.wiki = self.plan.wiki()

    def process(self, element: tuple[Split, Header]) -> Iterable[Article]:
        reader = PageReader(self.wiki, self.plan.settings.keep_whole_pages)
        for found in reader.read(*element):
            if isinstance(found, Article) and found.has_prose:
                yield replace(found, paragraphs=list(found.paragraphs))
        for page in reader.skips.pages:
            logging.getLogger(__name__).warning("Skipped %(title)s: %(reason)s.", page)
