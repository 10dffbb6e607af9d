"""The records that pass between the pipeline's steps. Offsets count characters of a paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Site:
    """What a dump's header says about its wiki. A dump may have no header."""

    database: str | None = None
    language: str | None = None
    capitalises_titles: bool = True
    namespaces: dict[int, str] = field(default_factory=dict)
    host: str | None = None


@dataclass(frozen=True, slots=True)
class Page:
    """A page's newest revision. `namespace` and `redirect` are None where the XML has none."""

    title: str
    namespace: int | None
    redirect: str | None
    text: str
    model: str = "wikitext"  # or another content model, such as "json"


class Link(NamedTuple):
    """Linked text, trail included. `target` is a normalised title, and may be a redirect."""

    start: int
    end: int
    target: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    """Clean prose without line breaks. The lead has no `section`."""

    text: str
    section: str = ""
    links: list[Link] = field(default_factory=list)
    bold: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Article:
    """All that later steps need of a page, so that its wikitext is parsed only once."""

    title: str
    paragraphs: Sequence[Paragraph]
    infoboxes: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    description: str = ""
    disambiguation: bool = False

    @property
    def has_prose(self) -> bool:
        return bool(self.paragraphs) and not self.disambiguation


class CatalogEntity(NamedTuple):
    """The entity that a title resolves to, with any types, the most reliable first."""

    id: int
    title: str
    types: tuple[str, ...]
