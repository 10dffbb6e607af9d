"""Phrases whose head ends a word, as in German and Chinese: `Regisseur` in `Filmregisseur`."""

from itertools import takewhile

from entitype.pipeline.open_labels.phrases import Label, PhraseParser, is_word

_SHORTEST_END = 4  # in bytes, so that two Chinese characters are enough
_SHORTEST_START = 3


class CompoundParser(PhraseParser):
    def of_words(self, words: list[str]) -> Label | None:
        """Return a phrase's label. A noun that is not listed is recognised only by its capital."""
        word = words[-1].rpartition("-")[2]
        if not self.capitalises_nouns:
            known = self._known_end(word, 0)
            return Label(known) if known else None
        if not (word.istitle() and is_word(word)) or word in self.rules.not_heads:
            return None
        if word not in self.nouns and self._not_head(word):
            return None
        if len(words) > 1:
            stem = words[-2].rstrip(self.rules.inflections).lower()
            for compound in self._compounds:
                adjective, _, noun = compound.rpartition(" ")
                if noun == word and adjective.rstrip(self.rules.inflections) == stem:
                    return Label(word, compound)
        known = None if word in self.nouns else self._known_end(word, _SHORTEST_START)
        return Label(known, word) if known else Label(word)

    def _head(self, words: list[str]) -> str:
        return words[-1]

    def _listed(self, head: str) -> str:
        *modifiers, noun = head.split(" ")
        return " ".join([*modifiers, self.as_noun(noun)])

    def _of_name(self, name: str) -> Label | None:
        """Restore the capitals first, since an infobox's name comes in lower case."""
        return super()._of_name(name.title() if name.islower() else name)

    def _read_category(self, words: list[str]) -> Label | None:
        """Accept only a known noun, since no plural tells a kind of thing from a topic here."""
        labels = self._read_description(words)
        is_kind = labels and self._is_noun(labels[0].head)
        return (
            labels[0] if is_kind and labels[0].head not in self.rules.not_category_heads else None
        )

    def _read_description(self, words: list[str]) -> list[Label]:
        phrase = takewhile(lambda word: word not in self._stops, words)
        labels = list[Label]()
        for part in filter(None, map(str.split, self._and(" ".join(phrase).rstrip(",")))):
            label = self.of_words(part)
            if label and (not labels or self._is_noun(label.head)):
                labels.append(label)
        return labels

    def _known_end(self, word: str, earliest: int) -> str | None:
        ends = (self.as_noun(word[start:]) for start in range(earliest, len(word)))
        known = (end for end in ends if end in self.nouns and len(end.encode()) >= _SHORTEST_END)
        return next(known, None)
