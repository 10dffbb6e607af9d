"""Types that a file spells in two ways, such as `LOC` and `loc.`."""

import re
from unicodedata import normalize

from entitype.common.records.file import quote_value
from entitype.common.records.findings import Findings


class TypeSpellings:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._first, self._seen = findings, dict[str, str](), set[str]()

    def add(self, kind: str, place: str) -> None:
        if kind in self._seen:
            return
        self._seen.add(kind)
        plain = re.sub(r"\W", "", normalize("NFKC", kind)).casefold()
        if (other := self._first.setdefault(plain, kind)) != kind:
            both = f"{quote_value(kind)} and {quote_value(other)}"
            detail = f"{both} count as two types. Spell them alike."
            self._findings.add("types that differ only in spelling", place, detail)
