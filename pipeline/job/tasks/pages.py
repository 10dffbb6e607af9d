"""Parses one split of a dump, or of the documents, into articles and facts for the catalog."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from entitype.common.errors import InputError
from entitype.common.records.options import RecordOptions
from entitype.pipeline.catalog.facts import FACTS, FACTS_PER_BATCH, OWN_ARTICLE_RANK, Facts
from entitype.pipeline.catalog.link_facts import LinkFacts
from entitype.pipeline.documents.articles import articles_of
from entitype.pipeline.documents.reading import read_documents
from entitype.pipeline.dump.errors import TruncatedError
from entitype.pipeline.dump.header import Header
from entitype.pipeline.dump.pages import MAX_PAGE_LENGTH, read_pages
from entitype.pipeline.dump.splits import Split
from entitype.pipeline.job.articles import ARTICLES, ArticleBatch
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import KEEP_WHOLE_PAGES, Task
from entitype.pipeline.job.tasks.skips import Skips
from entitype.pipeline.job.workspace import FAST_COMPRESSION, task_file
from entitype.pipeline.open_labels.articles import article_labels
from entitype.pipeline.records import Article, Page
from entitype.pipeline.types.articles import article_types
from entitype.pipeline.wikitext import PageSkipped, Wiki

_ARTICLE_BYTES_PER_BATCH = 2 << 20
_WIKITEXT_MODELS = ("wikitext", "proofread-page")

# Each page counts in `pages` and in one of the next four. The last two are articles without rows.
PAGE_COUNTS = (
    "pages",
    "articles",
    "redirects",
    "other_namespaces",
    "empty_pages",
    "disambiguation_pages",
    "articles_without_prose",
)


class Redirect(NamedTuple):
    title: str
    target: str


class PageReader:
    """Reads the pages of one split, and counts what becomes of them."""

    def __init__(self, wiki: Wiki, keep_whole_pages: bool) -> None:
        self._wiki, self._keep_whole_pages = wiki, keep_whole_pages
        self.counts, self.skips = dict.fromkeys(PAGE_COUNTS, 0), Skips()
        self.dropped_templates: Counter[str] = Counter()
        self.cut_short: list[str] = []

    def read(self, split: Split, header: Header) -> Iterator[Article | Redirect]:
        try:
            for page in read_pages(split, header):
                self.counts["pages"] += 1
                found = None
                with self.skips.guarding(page.title, "parsing"):
                    found = self._classify(page)
                if found:
                    yield found
        except TruncatedError as error:
            if not self._keep_whole_pages:
                raise InputError(f"{error} {KEEP_WHOLE_PAGES}") from None
            self.cut_short = [split.source.identity]

    def read_plain(self, splits: list[Split], options: RecordOptions) -> Iterator[Article]:
        """Yield plain documents as articles. A long document counts as several pages."""
        for document in (one for split in splits for one in read_documents(split, options)):
            articles = list(articles_of(document))
            self.counts["pages"] += max(1, len(articles))
            self.counts["articles"] += len(articles)
            self.counts["empty_pages"] += not articles
            yield from articles

    def _classify(self, page: Page) -> Article | Redirect | None:
        if self._wiki.namespace(page) not in self._wiki.namespaces:
            self.counts["other_namespaces"] += 1
        elif (target := self._wiki.redirect(page)) is not None:
            self.counts["redirects"] += 1
            return Redirect(self._wiki.normalise(page.title), target) if target else None
        elif not page.text or page.text.isspace():
            self.counts["empty_pages"] += 1
        else:
            self.counts["articles"] += 1
            return self._parse(page)
        return None

    def _parse(self, page: Page) -> Article:
        if not page.title:
            raise PageSkipped("no title")
        if page.model not in _WIKITEXT_MODELS:
            raise PageSkipped("not wikitext")
        if len(page.text) > MAX_PAGE_LENGTH:
            raise PageSkipped("larger than 2 MiB")
        article = self._wiki.parse(page, self.dropped_templates)
        if not article.has_prose:
            why = "disambiguation_pages" if article.disambiguation else "articles_without_prose"
            self.counts[why] += 1
        return article


def extract_pages(worker: Worker, task: Task) -> None:
    plan, workspace, wiki = worker.plan, worker.workspace, worker.once(_open_wiki)
    settings, facts, links = plan.settings, Facts(), LinkFacts()
    reader, batch = PageReader(wiki, settings.keep_whole_pages), ArticleBatch()
    pages = (
        reader.read_plain(plan.document_splits[task.part], settings.read)
        if plan.documents
        else reader.read(*plan.page_splits[task.part])
    )
    with (
        workspace.table_writer(
            task_file(task, "articles"), ARTICLES, **FAST_COMPRESSION
        ) as articles,
        workspace.table_writer(task_file(task, "facts"), FACTS, **FAST_COMPRESSION) as fact_file,
    ):
        for found in pages:
            if isinstance(found, Redirect):
                facts.add_redirect(*found)
            elif plan.documents:
                batch.add(found)  # its title names no entity
            else:
                with reader.skips.guarding(found.title, "parsing"):
                    types = article_types(found, wiki.language)
                    labels = article_labels(found, types, wiki.language)
                    if found.has_prose:
                        batch.add(found)
                    links.add(found)
                    facts.add_open_labels(found.title, labels, OWN_ARTICLE_RANK)
                    if settings.dump_types:
                        facts.add_types(found.title, types, OWN_ARTICLE_RANK)
            if len(facts) + len(links) >= FACTS_PER_BATCH:
                fact_file.write_table(pa.concat_tables([facts.take(), links.take()]))
            if batch.size >= _ARTICLE_BYTES_PER_BATCH:
                articles.write_table(batch.take())
        fact_file.write_table(pa.concat_tables([facts.take(), links.take()]))
        articles.write_table(batch.take())
    record = {
        "counts": reader.counts,
        "dropped_templates": reader.dropped_templates,
        "cut_short": reader.cut_short,
    }
    files = task_file(task, "articles"), task_file(task, "facts")
    workspace.complete(task, files, record | reader.skips.record())


def _open_wiki(worker: Worker) -> Wiki:
    return worker.plan.wiki()
