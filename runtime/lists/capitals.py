"""Where capital letters are no evidence for a listed name. Corpora follow the same rules."""

from collections.abc import Container, Sequence
from functools import cached_property

from entitype.common.abbreviations.table import load_table

_LONGEST_SMALL_WORD = 4  # a headline leaves such words as `with` in lower case


class SentenceCapitals:
    """`words` are those of the sentence's document, and `edges` the ends of listed names in it."""

    def __init__(self, tokens: Sequence[str], words: Container[str], edges: Container[int]) -> None:
        self._tokens, self._words, self._edges = tokens, words, edges
        self._opening = next((at for at, one in enumerate(tokens) if one[:1].isalnum()), 0)

    def are_misleading(self, first: int, last: int) -> bool:
        return self._is_ordinary(first, last) or self._is_part(first, last)

    def _is_ordinary(self, first: int, last: int) -> bool:
        """Whether it is a word like `Water`, capitalised only because it starts the sentence."""
        word = self._tokens[first]
        if (first, last) != (self._opening, self._opening + 1) or not word.istitle():
            return False
        return word.lower() in self._words or self._is_function_word(word)

    def _is_part(self, first: int, last: int) -> bool:
        """Whether it is part of a longer name, as in `Oslo Accords` and `New York`."""
        follows = last - first == 1 and first - 1 > self._opening and self._joins(first - 1)
        goes_on = self._tokens[last - 1][-1:].isalnum() and self._joins(last)
        return (follows or goes_on) and not self._is_headline

    def _joins(self, place: int) -> bool:
        word = "".join(self._tokens[place : place + 1])
        is_capitalised = word.isalpha() and word.istitle() and len(word) > 1
        return is_capitalised and place not in self._edges and not self._is_function_word(word)

    @cached_property
    def _is_headline(self) -> bool:
        lower = [token for token in self._tokens if token.islower()]
        capitalised = sum(map(str.istitle, self._tokens))
        return capitalised > 2 * len(lower) and all(len(w) <= _LONGEST_SMALL_WORD for w in lower)

    def _is_function_word(self, word: str) -> bool:
        return not self._languages.isdisjoint(load_table().function_words.get(word.lower(), ()))

    @cached_property
    def _languages(self) -> set[str]:
        return load_table().languages_of(self._tokens)
