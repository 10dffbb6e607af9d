"""Phrases whose head comes last, and is in the plural in a category, as in English."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from entitype.pipeline.open_labels.phrases import Label, PhraseParser, is_word

_LONGEST_COMPOUND_WORDS, _SHORTEST_HEAD = 3, 3
_CACHED_WORDS = 50_000


class HeadLastParser(PhraseParser):
    def __init__(self, table: Mapping[str, Any]) -> None:
        super().__init__(table)
        self._participle = lru_cache(_CACHED_WORDS)(re.compile(self.rules.participle).search)
        self._not_modifier = re.compile(self.rules.not_modifier).search
        self._is_head = lru_cache(_CACHED_WORDS)(self._may_be_head)
        self._is_modifier = lru_cache(_CACHED_WORDS)(self._may_be_modifier)

    def of_words(self, words: list[str]) -> Label | None:
        head = words[-1]
        for size in range(min(len(words), _LONGEST_COMPOUND_WORDS), 1, -1):
            if (compound := " ".join(words[-size:]).lower()) in self._compounds and head.islower():
                return Label(compound) if head in self.rules.not_heads else Label(head, compound)
        if not self._is_head(head):
            return None
        ends_compound = len(words) > 2 and " ".join(words[-3:-1]).lower() in self._compounds
        if len(words) > 1 and not ends_compound and self._is_modifier(words[-2]):
            return Label(head, f"{words[-2]} {head}")
        return Label(head)

    def of_term(self, title: str) -> str:
        head = super().of_term(title)
        return head if head and self._stops.isdisjoint(title.split(" ")) else ""

    def _head(self, words: list[str]) -> str:
        """Return the last word, or "" for "body of water", which is a label only as a whole."""
        return words[-1] if self.rules.prepositions.isdisjoint(words[1:-1]) else ""

    def _read_category(self, words: list[str]) -> Label | None:
        """Accept only a plural head: "Nile" is a topic, but "Rivers" says what its pages are."""
        words = self._noun_phrase([words[0].lower(), *words[1:]])
        # "Towns and villages" are read by their first part, and "Folk and jazz bands" by all.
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

    def _read_description(self, words: list[str]) -> list[Label]:
        phrase = self._noun_phrase(words)
        labels, rest = list(self._coordinated(phrase)), words[len(phrase) :]
        if not phrase or len(rest) < 2:
            return labels
        if (whole := f"{phrase[-1]} {rest[0]} {rest[1].rstrip(',')}") in self._compounds:
            return [Label(whole)]
        if f"{phrase[-1]} {rest[0]}" not in self.rules.kinds_of:
            return labels
        *modifiers, head = self._noun_phrase(rest[1:]) or [""]
        ranks = [label for label in labels if label.head in self.types]  # such as `species`
        return [*self._coordinated([*modifiers, self.singular(head) or head]), *ranks]

    def _noun_phrase(self, words: list[str]) -> list[str]:
        """The words before the first preposition, relative pronoun or participle."""
        stops, nouns = self._stops, self.nouns
        for at, word in enumerate(words):
            if word in stops:
                return words[:at]
            if at and self._participle(word) and word not in nouns:
                before, after = words[at - 1].rstrip(","), "".join(words[at + 1 : at + 2])
                follows_noun = before in nouns or self.singular(before) in nouns
                precedes_noun = after in nouns or self.singular(after) in nouns
                is_last = not after.islower() or after in stops
                if (follows_noun and not precedes_noun) or (is_last and before.islower()):
                    return words[:at]
        return words

    def _coordinated(self, phrase: list[str]) -> Iterator[Label]:
        """Yield a label for each conjunct with a noun: only one in "large, flightless bird"."""
        texts = self._and(" ".join(phrase).rstrip(","))
        parts, found = list(filter(None, map(str.split, texts))), False
        for words in parts:
            may_be_new = words is parts[-1] and not found and not self.singular(words[-1])
            if (may_be_new or self._is_noun(words[-1])) and (label := self.of_words(words)):
                found = True
                yield label

    def _may_be_head(self, word: str) -> bool:
        if not (word.islower() and is_word(word)) or word in self.rules.not_heads:
            return False
        is_other = self._participle(word) or self._not_head(word) or len(word) < _SHORTEST_HEAD
        return word in self.nouns or not (is_other or word in self.rules.not_modifiers)

    def _may_be_modifier(self, word: str) -> bool:
        is_listed = word in self.rules.not_modifiers or word in self._stops
        return bool(
            word.islower() and is_word(word) and not (is_listed or self._not_modifier(word))
        )
