"""Semantic MediaWiki's `[[property::value]]`, which shows its value."""

import re

from entitype.pipeline.records import Site
from entitype.pipeline.wikitext.marks import GAP

_ANNOTATION = re.compile(r"\[\[((?:[^\[\]|:\n]{1,100}+::)++)([^\[\]|\n]*+)(\|[^\[\]\n]*+)?\]\]")
# Dates, quantities, addresses and truth values.
_NO_PAGE = re.compile(r"[-+−$€£]?\d|\w++://|[^\s@]++@\S++$|(?i:true|false|yes|no)$")
_WIKIMEDIA = re.compile(r"(.+?)wik(?:i|tionary|i[a-z]+)")


class SemanticLinks:
    """Turns annotations into ordinary links.

    Wikimedia's wikis lack the extension, and `[[Code::Blocks]]` is a title there. So on those, and
    where the wiki is not known, only a property of several words counts.
    """

    def __init__(self, site: Site, languages: list[str]) -> None:
        named = _WIKIMEDIA.fullmatch(site.database or "enwiki")
        is_wikimedia = named and named[1].replace("_", "-") in languages
        self._any_property = not is_wikimedia or "Property" in site.namespaces.values()

    def to_links(self, text: str) -> str:
        return _ANNOTATION.sub(self._link, text) if "::" in text else text

    def _link(self, annotation: re.Match[str]) -> str:
        properties, value, label = annotation[1], annotation[2].strip(), annotation[3]
        if not (self._any_property or " " in properties.strip()):
            return annotation[0]
        words = label[1:] if label else value
        if not words.strip():
            return GAP
        return words if _NO_PAGE.match(value) else f"[[{value}{label or ''}]]"
