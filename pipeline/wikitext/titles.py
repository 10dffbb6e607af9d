"""MediaWiki's rules for titles, and what a link to one does."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from entitype.common.errors import InputError
from entitype.pipeline.records import Site
from entitype.pipeline.wikitext.marks import without_marks

SPECIAL, FILE, TEMPLATE, CATEGORY = -1, 6, 10, 14

_UNUSUAL = re.compile(r"[^ -\"$'-9;-^`-~]|  ")  # all that `normalise` may have to change
_DIRECTION = re.compile("[\u200e\u200f\u202a-\u202e]")
_SPACES = re.compile(r"[\s_\u180e]+")
_REFERENCE = re.compile(r"&#?\w{1,32};")
_IN_MY_LANGUAGE = re.compile(r"(?i)\s*mylanguage/(.{1,255})$")
_LONGEST = 255


class Titles:
    """One wiki's case rule and prefixes. Its articles are in the `content` namespaces."""

    def __init__(
        self,
        site: Site,
        language: str,
        table: Mapping[str, Any],
        content: Iterable[int | str] = (0,),
    ) -> None:
        self._capitalises = site.capitalises_titles
        self._namespaces = {
            fold(name): int(number)
            for number, names in table["namespaces"].items()
            for name in names
        }
        self._namespaces |= {fold(name): number for number, name in site.namespaces.items() if name}
        self.content = frozenset(self._number(namespace, site) for namespace in content)
        self._content_prefixes = {
            name: site.namespaces.get(number) or self.names_of(number)[0].capitalize()
            for name, number in self._namespaces.items()
            if number in self.content
        }
        self._categories = self.names_of(CATEGORY)
        self._own = {language, "w"}
        self._languages = frozenset(table["interwiki"]["languages"].split()) - self._own
        self._projects = frozenset(table["interwiki"]["projects"].split())
        self._elsewhere = {*self._namespaces, *self._languages, *self._projects}
        self.article = lru_cache(maxsize=100_000)(self._article)

    def _number(self, namespace: int | str, site: Site) -> int:
        name = fold(str(namespace))
        number = int(name) if name.isdecimal() else self._namespaces.get(name)
        if number is None or (number and site.namespaces and number not in site.namespaces):
            known = (f"{key} ({name or 'articles'})" for key, name in site.namespaces.items())
            raise InputError(
                f"The wiki has no namespace {namespace!r}. Give --namespace a number"
                + (f" or name of these: {', '.join(known)}." if site.namespaces else ".")
            )
        return number

    def names_of(self, namespace: int) -> list[str]:
        return [name for name, number in self._namespaces.items() if number == namespace]

    def normalise(self, title: str) -> str:
        if _UNUSUAL.search(title):
            title = decode_references(unquote(title))
            title = _DIRECTION.sub("", unicodedata.normalize("NFC", title))
            title = _SPACES.sub(" ", title).lstrip().removeprefix(":").partition("#")[0]
        title = title.strip()
        if self._content_prefixes and ":" in title:
            prefix, _, rest = title.partition(":")
            if name := self._content_prefixes.get(fold(prefix)):
                return f"{name}:{self._capitalised(rest.strip())}"
        return self._capitalised(title)

    def _capitalised(self, title: str) -> str:
        if self._capitalises and title:
            # Title case leaves Georgian alone, as MediaWiki does. ß would become two letters.
            first = title[0].title()
            if first != title[0] and len(first) == 1:
                return first + title[1:]
        return title

    def namespace(self, title: str) -> int:
        prefix, colon, _ = title.partition(":")
        return self._namespaces.get(fold(prefix), 0) if colon else 0

    def is_language(self, prefix: str) -> bool:
        return fold(prefix) in self._languages

    def may_mean_category(self, prefix: str) -> bool:
        """Whether a prefix such as `CAT` may be a wiki's own short form, which no dump lists."""
        key = fold(prefix)
        is_free = bool(key) and key not in self._elsewhere and key not in self._own
        return is_free and any(name.startswith(key) for name in self._categories)

    def _article(self, target: str) -> str | None:
        """The article of this wiki that a link leads to, if it leads to one."""
        title = self.normalise(without_marks(target))
        if ":" in title:
            prefix, _, rest = title.partition(":")
            if fold(prefix) in self._own:
                title = self.normalise(rest)
                prefix = title.partition(":")[0] if ":" in title else ""
            key = fold(prefix)
            if self._namespaces.get(key) == SPECIAL and (page := _IN_MY_LANGUAGE.match(rest)):
                return self._article(page[1])
            if key in self._elsewhere and key not in self._content_prefixes:
                return None
        return title if 0 < len(title) <= _LONGEST else None


def fold(name: str) -> str:
    """The form in which the names of templates, namespaces and sections are compared."""
    return " ".join(name.replace("_", " ").lower().split())


def decode_references(text: str) -> str:
    """Decode `&amp;` and its kind. Unlike HTML, MediaWiki needs the semicolon."""
    return _REFERENCE.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text
