"""The type that a phrase names by its head noun: "Rivers of Peru", "Danish film director"."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from entitype.pipeline.types.maps import by_name

_LONGEST_TERM_WORDS = 4
_LONGEST_PHRASE = 200
_SHORTEST_COMPOUND_END = 4  # in bytes, so that two Chinese characters are enough


class HeadNouns:
    """Reads phrases by the `[types]` part of a language's table."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        self._singular = by_name(rules.get("heads", {}))
        self._in_categories = {
            plural(term, rules.get("plurals", {})): type_ for term, type_ in self._singular.items()
        }
        terms = *self._singular, *self._in_categories
        self._words = frozenset(word for term in terms for word in term.split())
        self._head_first = rules.get("head") == "first"
        self._compounds = rules.get("compounds", False)
        self._end = re.compile(rules.get("phrase_end", r" \("))
        self._and = re.compile(rules.get("conjunction", ", "))
        self.of_category = lru_cache(maxsize=50_000)(self._of_category)

    def _of_category(self, category: str) -> str | None:
        """Return a category's type.

        Where a language has plurals, only they count: "Nile" is a topic, but "Rivers" is a kind.
        """
        return self._lookup(self._phrase(category), self._in_categories)

    def of_description(self, description: str) -> list[str]:
        parts = self._and.split(self._phrase(description))
        return [type_ for part in parts if (type_ := self._lookup(part, self._singular))]

    def _phrase(self, text: str) -> str:
        return str(self._end.split(text[:_LONGEST_PHRASE].lower(), maxsplit=1)[0])

    def _lookup(self, phrase: str, terms: dict[str, str]) -> str | None:
        """Return the type of the longest term at the phrase's head. A type of "" means none."""
        words = phrase.split()
        if not self._compounds and self._words.isdisjoint(words):
            return None
        return next((terms[term] for term in self._candidates(words) if term in terms), None)

    def _candidates(self, words: list[str]) -> Iterator[str]:
        for length in range(min(len(words), _LONGEST_TERM_WORDS), 0, -1):
            yield " ".join(words[:length] if self._head_first else words[-length:])
        if self._compounds and words:
            head = words[0 if self._head_first else -1]
            ends = (head[start:] for start in range(1, len(head)))
            yield from (end for end in ends if len(end.encode()) >= _SHORTEST_COMPOUND_END)


def plural(term: str, endings: Mapping[str, str]) -> str:
    for ending in sorted(endings, key=len, reverse=True):
        if term.endswith(ending):
            return term.removesuffix(ending) + endings[ending]
    return term
