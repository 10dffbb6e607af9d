"""The label that a noun phrase gives: "Danish film directors" gives `director`, `film director`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from entitype.pipeline.catalog.facts import SEPARATOR
from entitype.pipeline.languages.rules import load_table
from entitype.pipeline.open_labels.rules import label_rules
from entitype.pipeline.types.maps import by_name

_LONGEST_PHRASE, _LONGEST_COMPOUND_WORDS, _SHORTEST_HEAD = 200, 3, 3
_CACHED_PHRASES = 50_000
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?").fullmatch
_CLAUSE_END = re.compile(r"[(;:—\"“]|\.(?: |$)(?<!\b\w\. )| – ")
_OF = " of "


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
        """As the catalog stores labels."""
        return f"{self.head}{SEPARATOR}{self.modified}" if self.modified else self.head


class Phrases:
    """Reads phrases by the `[labels]` and `[types]` parts of a language's table."""

    def __init__(self, language: str) -> None:
        table = load_table(language)
        types, mentions = table.get("types", {}), table.get("mentions", {})
        self.rules = rules = label_rules(language)
        self.types = by_name(mentions.get("nouns", {})) | by_name(types.get("heads", {}))
        known = rules.nouns.union(self.types, rules.compounds, rules.term_heads)
        self._compounds = frozenset(phrase for phrase in known if " " in phrase)
        self.nouns = frozenset(phrase.rpartition(" ")[2] for phrase in known if _OF not in phrase)
        function_words = by_name({"": mentions.get("function_words", "")})
        self._stops = rules.stops.union(function_words) - rules.not_modifiers
        self._endings = sorted(rules.singulars, key=len, reverse=True)
        self._and = re.compile(rules.conjunction).split
        self._maintenance = re.compile(rules.maintenance_category).search
        self._not_plural = re.compile(rules.not_plural).search
        self._participle = re.compile(rules.participle).search
        self._adjective = re.compile(rules.adjective).search
        self._agent_noun = re.compile(rules.agent_noun).search
        self._not_modifier = re.compile(rules.not_modifier).search
        self.of_category = lru_cache(_CACHED_PHRASES)(self._of_category)
        self.of_name = lru_cache(_CACHED_PHRASES)(self._of_name)
        self.singular = lru_cache(_CACHED_PHRASES)(self._singular)

    def _of_category(self, category: str) -> Label | None:
        """Only a plural counts: "Nile" is a topic, and "Rivers" says what its pages are."""
        if self._maintenance(category):
            return None
        first, *rest = _CLAUSE_END.split(category, maxsplit=1)[0].split() or [""]
        words = self._noun_phrase([first.lower(), *rest])
        # "Towns and villages" are read by their first part, and "Rock and roll bands" by all.
        if words and self.singular((part := self._and(" ".join(words))[0].split() or words)[-1]):
            words = part
        if not words or not (head := self.singular(words[-1])):
            return None
        label = self.of_words([*words[:-1], head])
        if head in self.rules.not_category_heads:
            return label if label and label.modified in self._compounds else None
        if label and len(words) == 1 and head not in self.nouns:
            return label._replace(unproven=head)
        if label and len(words) == 2 and label.modified and label.modified not in self._compounds:
            return label._replace(unproven=words[0])
        return label

    def _of_name(self, name: str) -> Label | None:
        """Of a title's qualifier or an infobox's name, whose head must be a known noun."""
        label = next(iter(self.of_description(name)), None)
        return label if label and self._is_noun(label.head) else None

    def of_description(self, text: str) -> list[Label]:
        """Of a phrase in the singular, or of several: "actor, singer and film director"."""
        words = _CLAUSE_END.split(text[:_LONGEST_PHRASE], maxsplit=1)[0].split()
        phrase = self._noun_phrase(words)
        labels = list(self._coordinated(" ".join(phrase)))
        rest = words[len(phrase) :]
        if phrase and len(rest) > 1:
            whole = f"{phrase[-1]} {rest[0]} {rest[1].rstrip(',')}"
            if whole in self._compounds:
                return [Label(whole)]
            if f"{phrase[-1]} {rest[0]}" in self.rules.kinds_of:
                *modifiers, head = self._noun_phrase(rest[1:]) or [""]
                kind = " ".join([*modifiers, self.singular(head) or head])
                return [
                    *self._coordinated(kind),
                    *(one for one in labels if one.head in self.types),
                ]
        return labels

    def of_head(self, noun: str, before: str) -> Label:
        """Of a name's head word. The word before it counts only in a known compound."""
        compound = noun if " " in noun else f"{before} {noun}"
        return (self.of_words(compound.split()) if compound in self._compounds else None) or Label(
            noun
        )

    def of_term(self, title: str) -> str:
        """The joined labels of a title such as "Genetic algorithm", or ""."""
        before, _, head = title.rpartition(" ")
        is_plain = (
            before and head in self.rules.term_heads and self._stops.isdisjoint(before.split())
        )
        return head if is_plain else ""

    def names_a_type(self, text: str) -> bool:
        """As `algorithm` and `record label` do, which are labels and so no terms."""
        return text in self.types or text in self.rules.nouns

    def _noun_phrase(self, words: list[str]) -> list[str]:
        """The words before the first preposition, relative pronoun or participle."""
        stops, nouns, end = self._stops, self.nouns, len(words)
        for at, word in enumerate(words):
            if word in stops:
                end = at
                break
            if at and self._participle(word) and word not in nouns:
                before, after = words[at - 1].rstrip(","), "".join(words[at + 1 : at + 2])
                follows_noun = before in nouns or self.singular(before) in nouns
                is_last = not after.islower() or after in stops
                heads_on = after in nouns or self.singular(after) in nouns
                if (follows_noun and not heads_on) or (is_last and before.islower()):
                    end = at
                    break
        return words[:end]

    def _coordinated(self, phrase: str) -> Iterator[Label]:
        """In "large, flightless bird" only the last part has a noun."""
        parts = [words for part in self._and(phrase.rstrip(",")) if (words := part.split())]
        found = False
        for words in parts:
            may_be_new = words is parts[-1] and not found and not self.singular(words[-1])
            if (may_be_new or self._is_noun(words[-1])) and (label := self.of_words(words)):
                found = True
                yield label

    def of_words(self, words: list[str]) -> Label | None:
        head = words[-1]
        for size in range(min(len(words), _LONGEST_COMPOUND_WORDS), 1, -1):
            if (compound := " ".join(words[-size:]).lower()) in self._compounds and head.islower():
                return Label(compound) if head in self.rules.not_heads else Label(head, compound)
        if not (head.islower() and _WORD(head)) or head in self.rules.not_heads:
            return None
        if head not in self.nouns and not self._may_be_noun(head):
            return None
        ends_compound = len(words) > 2 and " ".join(words[-3:-1]).lower() in self._compounds
        if len(words) > 1 and not ends_compound and self._is_modifier(words[-2]):
            return Label(head, f"{words[-2]} {head}")
        return Label(head)

    def _may_be_noun(self, word: str) -> bool:
        is_other = self._participle(word) or self._adjective(word)
        return len(word) >= _SHORTEST_HEAD and not is_other and word not in self.rules.not_modifiers

    def _is_modifier(self, word: str) -> bool:
        is_word = word.islower() and _WORD(word) and word not in self.rules.not_modifiers
        return bool(is_word and word not in self._stops and not self._not_modifier(word))

    def _is_noun(self, word: str) -> bool:
        return word in self.nouns or word in self._compounds or bool(self._agent_noun(word))

    def _singular(self, word: str) -> str | None:
        """None for a word that is no plural."""
        if not self._not_plural(word):
            for ending in self._endings:
                if f" {word}".endswith(ending):
                    return (f" {word}".removesuffix(ending) + self.rules.singulars[ending]).lstrip()
        return None


phrases_of = cache(Phrases)
