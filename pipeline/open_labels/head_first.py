"""Phrases whose head comes first, as in Spanish, Catalan and French: `director de cine`."""

from itertools import dropwhile, takewhile

from entitype.pipeline.open_labels.phrases import Label, PhraseParser, is_word

_LONGEST_COMPOUND_WORDS, _SHORTEST_HEAD = 4, 3


class HeadFirstParser(PhraseParser):
    def of_words(self, words: list[str]) -> Label | None:
        """Return a phrase's label.

        An adjective counts only in a known compound, since most are nationalities.
        """
        words = list(dropwhile(self.rules.not_modifiers.__contains__, words))
        if not words:
            return None
        head = words[0]
        for size in range(min(len(words), _LONGEST_COMPOUND_WORDS), 1, -1):
            if (compound := " ".join(words[:size])) in self._compounds:
                return Label(compound) if head in self.rules.not_heads else Label(head, compound)
        if not (head in self.nouns or self._is_plain(head)) or head in self.rules.not_heads:
            return None
        if len(words) > 2 and words[1] in self.rules.links and self._is_plain(words[2]):
            return Label(head, " ".join(words[:3]))
        return Label(head)

    def _head(self, words: list[str]) -> str:
        return words[0]

    def _listed(self, head: str) -> str:
        return " ".join(self._in_singular(head.split(" ")))

    def _read_category(self, words: list[str]) -> Label | None:
        """Accept only a plural head or, in a language without plurals, only a known noun."""
        first = words[0].lower()
        if self.rules.singulars and not self.singular(first):
            return None
        label = self.of_words(self._in_singular([first, *words[1:]]))
        if not label or label.head in self.rules.not_category_heads:
            return None
        if self._is_noun(label.head):
            return label
        return Label(label.head, unproven=label.head) if self.rules.singulars else None

    def _read_description(self, words: list[str]) -> list[Label]:
        if " ".join(words[:2]) in self.rules.kinds_of:
            words = self._in_singular(words[2:])
        phrase = takewhile(lambda word: word in self.rules.links or word not in self._stops, words)
        parts = map(str.split, self._and(" ".join(phrase).rstrip(",")))
        first, *others = (self.of_words(part) for part in parts)
        known = [label for label in others if label and self._is_noun(label.head)]
        return [first, *known] if first else []

    def _in_singular(self, words: list[str]) -> list[str]:
        """Make the head and its adjectives singular, up to a word such as `de`."""
        own = list(takewhile(lambda word: word not in self.rules.links, words))
        return [*(self.singular(word) or word for word in own), *words[len(own) :]]

    def _is_plain(self, word: str) -> bool:
        is_long = len(word) >= _SHORTEST_HEAD
        return bool(is_long and word.islower() and is_word(word) and word not in self._stops)
