"""Reads a dump's header: the XML before its first page."""

import re
from contextlib import closing
from dataclasses import dataclass
from typing import NoReturn
from xml.parsers import expat

from entitype.common.errors import InputError
from entitype.pipeline.dump.sources import InputFile
from entitype.pipeline.records import Site

_LONGEST_HEADER = 4 << 20
_REMEDY = "Give a MediaWiki XML dump, such as enwiki-latest-pages-articles-multistream.xml.bz2."
_DOCUMENTS = (
    "The name of a file of plain documents must end in .txt, .md, .jsonl, .csv or .parquet."
)
_HOST = re.compile(r"(?:https?:)?//([\w.-]+)")
_DATABASE = re.compile(r"([a-z]{2,3}(?:_[a-z]+)*)wik(?:i|tionary|i[a-z]+)")


@dataclass(frozen=True)
class Header:
    """`site` is None without a <siteinfo>. `parents` are the elements around the pages."""

    site: Site | None
    language: str | None
    parents: tuple[str, ...]
    page_tag: str


def read_header(source: InputFile) -> Header:
    _refuse_other_kinds(source)
    reader = _HeaderReader(source.name)
    seen = 0
    try:
        with closing(source.chunks()) as chunks:
            for _, content in chunks:
                reader.parser.Parse(content if seen else content.lstrip())
                seen += len(content)
                if seen > _LONGEST_HEADER:
                    break
    except _FirstPage as first:
        return reader.header(page_tag=str(first))
    except expat.ExpatError as error:
        raise InputError(f"{source.name} is not well-formed XML ({error}). {_REMEDY}") from None
    if reader.open and seen <= _LONGEST_HEADER:
        raise InputError(f"{source.name} is cut short before its first page. Download it again.")
    raise InputError(f"{source.name} has no pages. {_REMEDY}")


def is_index(source: InputFile) -> bool:
    """Whether this is a multistream index, which is not needed but often matches a dump's glob."""
    return bool(re.match(rb"\d+:\d+:", source.head()))


def local_name(tag: str) -> str:
    return tag.rpartition(":")[2]


def _refuse_other_kinds(source: InputFile) -> None:
    head = source.head().decode(errors="replace").lstrip("\ufeff \t\r\n")
    if is_index(source):
        what, remedy = "a multistream index", "Give the dump that it belongs to."
    elif head.startswith(("[", "{")):
        what, remedy = "JSON", f"A Wikidata dump goes after --wikidata. {_DOCUMENTS}"
    elif re.match(r"(?i)<(!doctype\s+)?html", head):
        what, remedy = "a web page", "If a download failed, fetch it again."
    elif not head.startswith("<"):
        what, remedy = "not XML", f"{_REMEDY} {_DOCUMENTS}"
    else:
        return
    raise InputError(f"{source.name} is {what}, so it is not a MediaWiki dump. {remedy}")


class _FirstPage(Exception):  # noqa: N818
    """Stops the parser. Its message is the page's tag."""


class _HeaderReader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.open: list[str] = []
        self.language: str | None = None
        self.fields: dict[str, str] = {}
        self.namespaces: dict[int, str] = {}
        self.text, self.key = "", ""
        self.parser = expat.ParserCreate("utf-8")
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.parser.EntityDeclHandler = self._refuse_entity

    def header(self, page_tag: str) -> Header:
        database = self.fields.get("dbname") or None
        named = _DATABASE.fullmatch(database or "")
        language = self.language or (named[1].replace("_", "-") if named else None)
        capitalises = self.fields.get("case") != "case-sensitive"
        host = _HOST.match(self.fields.get("base", "").lower())
        site = Site(database, language, capitalises, self.namespaces, host[1] if host else None)
        return Header(
            site if "siteinfo" in self.fields else None, language, tuple(self.open), page_tag
        )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if local_name(tag) == "page":
            raise _FirstPage(tag)
        if not self.open:
            self.language = attributes.get("xml:lang")
        self.open.append(tag)
        self.text, self.key = "", attributes.get("key", "")

    def _characters(self, text: str) -> None:
        self.text += text

    def _end(self, tag: str) -> None:
        self.open.pop()
        if local_name(tag) == "namespace" and re.fullmatch(r"-?[0-9]{1,9}", self.key):
            self.namespaces[int(self.key)] = self.text.strip()
        else:
            self.fields[local_name(tag)] = self.text.strip()

    def _refuse_entity(self, entity: str, *_: object) -> NoReturn:
        raise InputError(
            f"{self.name}, line {self.parser.CurrentLineNumber}: declares the XML entity "
            f"{entity!r}. Entities can expand without limit and no real dump has any, so they "
            "are refused. Remove the DOCTYPE."
        )
