"""The label that a noun phrase gives: "Danish film directors" gives `director`, `film director`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from entitype.common.settings import check_settings
from entitype.pipeline.catalog.facts import SEPARATOR
from entitype.pipeline.open_labels.rules import LabelRules
from entitype.pipeline.types.maps import by_name

_LONGEST_PHRASE, _CACHED_PHRASES = 200, 50_000
_CLAUSE_END = re.compile(r"[(;:—\"“（；：。]|\.(?: |$)(?<!\b\w\. )| – ")
is_word = re.compile(r"[^\W\d_]+(?:[-·][^\W\d_]+)?").fullmatch


class Label(NamedTuple):
    """A head noun in the singular, and the same with its modifier, or "".

    A category's first word always has a capital, so it may be a name. Such a word is `unproven`,
    and counts only if the article also writes it in lower case.
    """

    head: str
    modified: str = ""
    unproven: str = ""

    @property
    def joined(self) -> str:
        """The head and its modified form joined by a tab, as the catalog stores labels."""
        return f"{self.head}{SEPARATOR}{self.modified}" if self.modified else self.head


class PhraseParser(ABC):
    """Parses noun phrases by a language's table. Each subclass handles one word order.

    `types` maps a label to its FIGER type, where the table gives one.
    """

    def __init__(self, table: Mapping[str, Any]) -> None:
        types, mentions = table.get("types", {}), table.get("mentions", {})
        self.rules = rules = check_settings(LabelRules, table.get("labels", {}), source="[labels]")
        self.capitalises_nouns: bool = mentions.get("capitalises_nouns", False)
        self.plurals: Mapping[str, str] = rules.plurals or types.get("plurals", {})
        self._endings = sorted(rules.singulars, key=len, reverse=True)
        self._not_plural = re.compile(rules.not_plural).search
        self._maintenance = re.compile(rules.maintenance_category).search
        self._not_head = re.compile(rules.not_head).search
        self._agent_noun = re.compile(rules.agent_noun).search
        prepositions = "|".join(map(re.escape, sorted(rules.prepositions))) or "(?!)"
        self._cut_at_preposition = re.compile(f" (?:{prepositions}) ").split
        self._and = re.compile(rules.conjunction).split
        self.singular = lru_cache(_CACHED_PHRASES)(self._singular)
        self.of_category = lru_cache(_CACHED_PHRASES)(self._of_category)
        self._of_category_start = lru_cache(_CACHED_PHRASES)(self._read_category_start)
        self.of_name = lru_cache(_CACHED_PHRASES)(self._of_name)

        heads = {self._listed(head): one for head, one in by_name(types.get("heads", {})).items()}
        self.types = by_name(mentions.get("nouns", {})) | heads
        known = rules.nouns.union(self.types, rules.compounds, rules.term_heads)
        self._compounds = frozenset(phrase for phrase in known if " " in phrase)
        self.nouns = frozenset(self._head(phrase.split(" ")) for phrase in known if phrase) - {""}
        function_words = by_name({"": mentions.get("function_words", "")})
        self._stops = rules.stops.union(function_words) - rules.not_modifiers

    @abstractmethod
    def of_words(self, words: list[str]) -> Label | None:
        """Return the label of one whole noun phrase in the singular."""

    @abstractmethod
    def _read_category(self, words: list[str]) -> Label | None: ...

    @abstractmethod
    def _read_description(self, words: list[str]) -> list[Label]: ...

    @abstractmethod
    def _head(self, words: list[str]) -> str: ...

    def _listed(self, head: str) -> str:
        """The label for an entry of `[types.heads]`."""
        return head

    def of_description(self, text: str) -> list[Label]:
        """Return the labels of singular phrases, such as "actor, singer and film director"."""
        return self._read_description(_first_clause(text))

    def of_head(self, noun: str, before: str) -> Label:
        """Return the label of a name's head word. `before` counts only in a known compound."""
        compound = noun if " " in noun else f"{before} {noun}"
        label = self.of_words(compound.split()) if compound in self._compounds else None
        return label or Label(noun)

    def of_term(self, title: str) -> str:
        """The label of a title such as "Genetic algorithm", or ""."""
        head = self._head(words := title.lower().split(" "))
        return head if len(words) > 1 and head in self.rules.term_heads else ""

    def as_noun(self, word: str) -> str:
        """Put a word in the case that this language's labels have."""
        return word.capitalize() if self.capitalises_nouns else word.lower()

    def names_a_type(self, text: str) -> bool:
        """Whether this is a label, such as `algorithm`, and so cannot be a term."""
        return text in self.types or text in self.rules.nouns

    def _of_category(self, category: str) -> Label | None:
        """Return a category's label. Its start is cached too, since many categories share it."""
        label = self._of_category_start(self._cut_at_preposition(category, 1)[0])
        return None if label is None or self._maintenance(category) else label

    def _read_category_start(self, text: str) -> Label | None:
        words = _first_clause(text)
        return self._read_category(words) if words else None

    def _of_name(self, name: str) -> Label | None:
        """Return the label of a qualifier or an infobox's name, if its head is a known noun."""
        label = next(iter(self.of_description(name)), None)
        return label if label and self._is_noun(label.head) else None

    def _is_noun(self, word: str) -> bool:
        return word in self.nouns or word in self._compounds or bool(self._agent_noun(word))

    def _singular(self, word: str) -> str | None:
        """Return a plural's singular, or None. An ending with a leading space is a whole word."""
        if self._not_plural(word):
            return None
        spaced = f" {word}"
        ending = next(filter(spaced.endswith, self._endings), None)
        return ending and (spaced.removesuffix(ending) + self.rules.singulars[ending]).lstrip()


def _first_clause(text: str) -> list[str]:
    return _CLAUSE_END.split(text[:_LONGEST_PHRASE], maxsplit=1)[0].split()
