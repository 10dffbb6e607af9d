"""What the words of a name say about its type: `Orla River`, `Rain (film)`, `Ada Berg`."""

import re
from functools import lru_cache

from entitype.common.names.spelling import split_qualifier
from entitype.pipeline.mentions.patterns import UPPER
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.types.maps import PERSON_TYPE

_MOST_NAME_PARTS = 4
_LONGEST_ENDING = 4
_ROMAN = frozenset("IVX")
_NAME_DOT = "·"  # separates the parts of a foreign name in Chinese
_REGNAL_NUMBER = re.compile(r"X{0,2}(?:I[XV]|V?I{1,3}|V)|X{1,2}").fullmatch
_INITIAL = re.compile(rf"{UPPER}\.").fullmatch


class NameForms:
    def __init__(self, word_lists: WordLists) -> None:
        self._word_lists = word_lists
        self._connectors = frozenset(phrase.split()[0] for phrase in word_lists.connectors)
        self._particles = frozenset(
            word for phrase in word_lists.particles for word in phrase.split()
        )
        self._first, self._last = word_lists.first_word_types, word_lists.last_word_types
        self._no_surnames = word_lists.not_names.union(
            self._last, self._first, word_lists.countries
        )
        self._informative = word_lists.given_names.union(self._first, self._last)
        self.of_name = lru_cache(1 << 14)(self._of_name)
        self.name_parts = lru_cache(1 << 14)(self._name_parts)

    def of_title(self, title: str) -> str | None:
        name, qualifier = split_qualifier(title)
        nouns = self._word_lists.noun_types
        for word in qualifier.split()[::-1]:
            if word in nouns:
                return nouns[word]
        if not self._word_lists.spaced:
            return self._of_ending(name)
        name = name.partition(", ")[0]
        first, _, rest = name.partition(" ")
        label = self.of_name(name) if rest else None
        if (
            label is None
            and first in self._word_lists.honorifics
            and self._is_full_name(rest.split())
        ):
            return PERSON_TYPE
        # A qualifier that is no known noun often marks a work named after something.
        return None if qualifier and label == PERSON_TYPE and not qualifier.islower() else label

    def could_be_person(self, words: list[str]) -> bool:
        """Whether these words have the form of a personal name."""
        return (
            0 < len(words) <= _MOST_NAME_PARTS
            and words[-1][0].isupper()
            and not words[-1].isupper()
            and all(map(self._is_name_part, words))
        )

    def _name_parts(self, name: str) -> tuple[str, ...]:
        """Split a person's name, without `Sir`, `Jr.`, `VIII`, `of Hesse` or `, Duke of York`."""
        word_lists, parts = self._word_lists, list[str]()
        for word in name.partition(",")[0].replace(_NAME_DOT, " ").split():
            if word.islower() and word not in word_lists.particles:
                break
            if word in word_lists.name_suffixes or _ROMAN.issuperset(word):
                continue
            if parts or word not in word_lists.honorifics:
                parts.append(word)
        return tuple(parts)

    def _is_name_part(self, word: str) -> bool:
        if word in self._particles:
            return True
        return word[0].isupper() and not word[-1].isdigit() and word not in self._no_surnames

    def _of_ending(self, name: str) -> str | None:
        """Type a name by its ending. Two characters must precede that: `城市` (city) is no name."""
        endings = (name[start:] for start in range(max(2, len(name) - _LONGEST_ENDING), len(name)))
        return next((self._last[ending] for ending in endings if ending in self._last), None)

    def _of_name(self, name: str) -> str | None:
        words = name.split()
        if self._informative.isdisjoint(words) and "." not in name and "-" not in name:
            return None
        if len(words) < 2 or words[0].lower() in self._word_lists.function_words:
            return None
        if not words[-1][0].isupper():
            return None
        head = []
        for word in words:
            if word in self._connectors:
                break
            if word[0].islower() and word not in self._particles:
                return None
            head.append(word)
        if not head:
            return None
        if label := self._last.get(head[-1]) or self._first.get(head[0]):
            return label
        regnal = len(head) == 2 and _REGNAL_NUMBER(head[1])
        return PERSON_TYPE if self._is_full_name(head if regnal else words) else None

    def _is_full_name(self, words: list[str]) -> bool:
        """Whether these are a known given name, or initials, and a surname or a regnal number."""
        if not words:
            return False
        known = words[0].partition("-")[0] in self._word_lists.given_names
        if len(words) > 1 and _REGNAL_NUMBER(words[-1]):
            return known and self.could_be_person(words[:-1])
        initials = len(words) > 2 and _INITIAL(words[-2]) and not words[-1].endswith("s")
        return bool(known or initials) and self.could_be_person(words)
