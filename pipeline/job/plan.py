"""A job's plan: its inputs checked and cut into splits, and the stamp of every task.

A stamp is a hash of all that a task's result depends on: its input, its settings, the stamps of
the tasks that it reads, and the code and rule tables that do the work.
"""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.pieces import WordPieces
from entitype.pipeline import storage
from entitype.pipeline.documents.files import (
    assign_splits,
    is_document,
    open_inputs,
    stem_and_format,
    with_encoding,
)
from entitype.pipeline.documents.reading import read_documents
from entitype.pipeline.dump.errors import TruncatedError
from entitype.pipeline.dump.header import Header, is_index, read_header
from entitype.pipeline.dump.lines import check_wikidata
from entitype.pipeline.dump.sources import InputFile, find_files, open_source
from entitype.pipeline.dump.splits import PACKING_RATIO, Split, cut
from entitype.pipeline.job.stamps import DEPENDENCIES, code_fingerprint
from entitype.pipeline.records import Site
from entitype.pipeline.settings import CorpusSettings
from entitype.pipeline.wikitext import Wiki

KEEP_WHOLE_PAGES = "To use the pages that are whole, add --keep-whole-pages."

# Intermediate products, each with the final product after which it is deleted.
FINAL_PRODUCTS = {
    **dict.fromkeys(("redirects", "facts", "entities", "links"), "catalog"),
    **dict.fromkeys(("candidates", "candidate-index", "holders"), "terms"),
    **dict.fromkeys(("names", "phrases", "plain", "counts"), "name-table"),
    **dict.fromkeys(("link-names", "link-ranges"), "link-table"),
}

# A range of keys then holds about 3 million facts. A small job still gets a few ranges, to keep its
# workers busy.
_PACKED_BYTES_A_RANGE, _FEWEST_RANGES = 128 << 20, 4
# Per compressed byte, a type table gives several times a dump's facts, and Wikidata far fewer.
_WEIGHT_OF_TABLES, _WEIGHT_OF_WIKIDATA = 8, 0.01


class Task(NamedTuple):
    """One unit of work. It makes one `part` of a `product`, such as the pages of one split."""

    product: str
    part: int
    stamp: str


@dataclass(frozen=True)
class OpenedDump:
    source: InputFile
    header: Header


class CorpusPlan(BaseModel):
    settings: CorpusSettings
    site: Site
    dumps: list[OpenedDump]
    documents: list[InputFile] = []  # in place of dumps
    tables: list[tuple[str, str]]  # name and identity
    table_bytes: int
    wikidata: list[InputFile]
    code: dict[str, str]  # a fingerprint for each product
    tokenizer: str | None = None  # its fingerprint, unless it is to be trained

    @cached_property
    def page_splits(self) -> list[tuple[Split, Header]]:
        size = self.settings.split_bytes
        return [(split, dump.header) for dump in self.dumps for split in cut(dump.source, size)]

    @cached_property
    def document_splits(self) -> list[list[Split]]:
        return assign_splits(self.documents, self.settings.split_bytes)

    @property
    def sources(self) -> list[InputFile]:
        return self.documents or [dump.source for dump in self.dumps]

    @cached_property
    def item_splits(self) -> list[Split]:
        size = self.settings.split_bytes
        return [split for source in self.wikidata for split in cut(source, size)]

    @cached_property
    def ranges(self) -> int:
        """The number of key ranges in each merge. It does not affect the results."""
        size = (
            sum(one.size / (PACKING_RATIO if one.packing == "plain" else 1) for one in self.sources)
            + _WEIGHT_OF_TABLES * self.table_bytes
            + _WEIGHT_OF_WIKIDATA * sum(one.size for one in self.wikidata)
        )
        splits = len(self.document_splits or self.page_splits)
        return max(min(splits, _FEWEST_RANGES), math.ceil(size / _PACKED_BYTES_A_RANGE))

    @cached_property
    def fact_sources(self) -> list[Task]:
        return [task for product in ("tables", "wikidata", "pages") for task in self.tasks[product]]

    @cached_property
    def tasks(self) -> dict[str, list[Task]]:
        """The tasks of each product. The list is empty for a product that is not needed."""
        settings, tasks = self.settings, {}

        def product(name: str, parts: list[Any], *shared: Any) -> list[str]:
            common = fingerprint(name, self.code[name], *shared)
            stamps = [fingerprint(common, part) for part in parts]
            tasks[name] = [Task(name, index, stamp) for index, stamp in enumerate(stamps)]
            return stamps

        reading = asdict(self.site), settings.language, settings.namespaces, bool(self.documents)
        shares = [
            [(split.identity, stem_and_format(split.source.name)) for split in splits]
            for splits in self.document_splits
        ]
        pages = product(
            "pages",
            shares or [split.identity for split, _ in self.page_splits],
            *(reading, settings.keep_whole_pages, settings.dump_types, settings.text_field),
            settings.encoding,
        )
        tables = product(
            "tables",
            [(rank, one[1]) for rank, one in enumerate(self.tables)],
            reading,
            settings.read.for_lists().model_dump(),
        )
        items = product("items", [split.identity for split in self.item_splits], reading)
        wikidata = product("wikidata", [items] if items else [], len(tables), reading)
        ranges = list(range(self.ranges))
        redirects = product("redirects", [pages])
        facts = product("facts", list(enumerate(tables + wikidata + pages)), redirects, ranges)
        links = product("links", product("entities", ranges, facts))
        catalog = product("catalog", [links])
        training = self.tokenizer or (settings.vocabulary_size, settings.vocabulary_articles)
        sample = product("sample", [pages], training, settings.validation.model_dump())
        product("titles", [catalog], sample)
        labelling = settings.model_dump(include={"max_pieces", "mentions", "masking", "seed"})
        index = product("candidate-index", [product("candidates", ranges, catalog, ranges)])
        terms = product("terms", [product("holders", list(enumerate(pages)), index)])
        shards = product("shards", list(enumerate(pages)), catalog, terms, sample, labelling)
        product("open-labels", [shards])
        phrases = product("phrases", ranges, product("names", shards, len(shards)))
        product("name-table", [product("counts", ranges, product("plain", shards, phrases))])
        named = product("link-names", list(enumerate(pages)), catalog, ranges)
        product("link-table", [product("link-ranges", ranges, named)])
        return tasks

    @property
    def stamp(self) -> str:
        last = "titles", "open-labels", "name-table", "link-table"
        return fingerprint([self.tasks[product][0].stamp for product in last])

    @property
    def database(self) -> str:
        """The wiki's name in Wikidata. A header with the wrong language has the wrong name too."""
        language = self.settings.language or self.site.language or self.wiki().language
        if self.site.database and self.site.language in (language, None):
            return self.site.database
        return f"{language.replace('-', '_')}wiki"

    def with_vocabulary(self, vocabulary: WordPieces) -> "CorpusPlan":
        return CorpusPlan(**dict(self) | {"tokenizer": fingerprint(vocabulary.serialized)})

    def wiki(self) -> Wiki:
        return Wiki(self.site, self.settings.language, self.settings.namespaces)


def make_plan(settings: CorpusSettings) -> CorpusPlan:
    """Check all inputs, as far as their first and last bytes allow, before any work starts."""
    if not settings.dumps:
        raise InputError("No dump was given. Name a MediaWiki XML dump, or plain documents.")
    sources, documents = list[InputFile](), list[InputFile]()
    for source in open_inputs(settings.dumps):
        (documents if is_document(source) else sources).append(source)
    sources = [source for source in sources if not is_index(source)] or sources
    dumps = [_open_dump(source, settings) for source in sources]
    _refuse_copies(dumps)
    if dumps:
        _refuse_mixture(dumps, documents)
        documents = []
    else:
        documents = [with_encoding(source, settings.encoding) for source in documents]
        _check_documents(documents, settings)
    site = _common_site(dumps, settings.language)
    wikidata = [
        open_source(name) for name in find_files([settings.wikidata] if settings.wikidata else [])
    ]
    for source in wikidata:
        check_wikidata(source)
    tables = find_files(list(settings.types))
    language = Wiki(site, settings.language, settings.namespaces).language  # checks them too
    return CorpusPlan(
        settings=settings,
        site=site,
        dumps=dumps,
        documents=documents,
        tables=[(name, storage.identity(name)) for name in tables],
        table_bytes=sum(map(storage.size, tables)),
        wikidata=wikidata,
        code={product: code_fingerprint(uses, language) for product, uses in DEPENDENCIES.items()},
    )


def _open_dump(source: InputFile, settings: CorpusSettings) -> OpenedDump:
    header = read_header(source)
    if not settings.keep_whole_pages:
        try:
            source.check_end()
        except TruncatedError as error:
            raise InputError(f"{error} {KEEP_WHOLE_PAGES}") from None
    return OpenedDump(source, header)


def _check_documents(documents: list[InputFile], settings: CorpusSettings) -> None:
    filled = [source for source in documents if source.size]
    if not filled:
        raise InputError(f"{documents[0].name} is empty. Give documents that hold text.")
    for source in filled:
        source.check_end()
    next(read_documents(Split(filled[0], 0, filled[0].size), settings.read), None)


def _refuse_mixture(dumps: list[OpenedDump], documents: list[InputFile]) -> None:
    if plain := next((source for source in documents if not is_index(source)), None):
        raise InputError(
            f"{dumps[0].source.name} is a wiki's dump, and {plain.name} holds plain documents. "
            "Build a corpus of each."
        )


def _refuse_copies(dumps: list[OpenedDump]) -> None:
    first: dict[str, str] = {}
    for source in (dump.source for dump in dumps):
        if (name := first.setdefault(source.identity, source.name)) != source.name:
            raise InputError(f"{name} and {source.name} are the same dump. Give it once.")


def _common_site(dumps: list[OpenedDump], language: str | None) -> Site:
    """Return the wiki's site information, from the first dump that has a header."""
    spoken = {dump.header.language: dump.source.name for dump in dumps if dump.header.language}
    if len(spoken) > 1 and not language:
        found = " and ".join(f"{name} is in {code!r}" for code, name in spoken.items())
        raise InputError(
            f"The dumps are of different wikis: {found}. Build a corpus of each, or give "
            "--language if a header is wrong."
        )
    site = next((dump.header.site for dump in dumps if dump.header.site), Site())
    return replace(site, language=site.language or next(iter(spoken), None))
