"""Turns a plain document into the articles that the later steps read."""

import re
import unicodedata
from collections.abc import Iterator

from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.documents.reading import Document
from entitype.pipeline.records import Article, Paragraph

LONGEST_ARTICLE = 30_000  # characters
_LONGEST_NAME = 60
_WRAPPED = range(50, 101)  # the lengths of lines that an editor has broken
_STOPS = tuple(".!?:。！？")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ud800-\udfff]")
_CUTS = ". ", "。", " "


def articles_of(document: Document) -> Iterator[Article]:
    """Yield the document as one article, or as several if it is long, to bound the work on each."""
    held, size = list[str](), 0
    for text in (part for whole in _paragraphs(document.text) for part in _parts(whole)):
        if size + len(text) > LONGEST_ARTICLE:
            yield _article(document.name, held)
            held, size = [], 0
        held.append(text)
        size += len(text)
    if held:
        yield _article(document.name, held)


def _article(name: str, texts: list[str]) -> Article:
    """Make an article. Its title ends in a hash of its text, since titles must be unique."""
    name = (_tidy(name) or texts[0])[:_LONGEST_NAME].rstrip()
    digest = key_of("\n".join(texts))
    return Article(f"{name} #{digest:016x}", list(map(Paragraph, texts)))


def _paragraphs(text: str) -> Iterator[str]:
    """Yield each line as a paragraph, unless it continues the sentence of the line before."""
    held: list[str] = []
    for line in map(_tidy, text.splitlines()):
        if held and not _goes_on(held[-1], line):
            yield " ".join(held)
            held = []
        if line:
            held.append(line)
    if held:
        yield " ".join(held)


def _goes_on(before: str, line: str) -> bool:
    is_open = bool(line) and not before.endswith(_STOPS) and not line.startswith(("- ", "* ", "#"))
    return is_open and (len(before) in _WRAPPED or line[0].islower())


def _parts(text: str) -> Iterator[str]:
    start = 0
    while (limit := start + LONGEST_ARTICLE) < len(text):
        cuts = (text.rfind(sign, start + LONGEST_ARTICLE // 2, limit) + 1 for sign in _CUTS)
        end = next(filter(None, cuts), limit)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text)).split())
