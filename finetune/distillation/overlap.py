"""Finding the unlabelled sentences that a labelled file also has, however each was split."""

import re
from collections import defaultdict
from collections.abc import Iterable

from entitype.formats.sentences import Sentence

# A shorter sentence could be part of another by chance, so it must match a whole one.
_LEAST_CHARACTERS = 16
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


class LabelledText:
    """Contains a sentence if its letters and digits occur in the labelled text, from a word on."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        by_sentence = [[_NON_ALPHANUMERIC.sub("", token) for token in s.tokens] for s in sentences]
        self._whole = set(map("".join, by_sentence))
        words = [word for own in by_sentence for word in own if word]
        self._letters, self._places = "".join(words), defaultdict[str, list[int]](list)
        place = 0
        for word in words:
            self._places[self._letters[place : place + _LEAST_CHARACTERS]].append(place)
            place += len(word)

    def __contains__(self, sentence: Sentence) -> bool:
        letters = _NON_ALPHANUMERIC.sub("", "".join(sentence.tokens))
        if len(letters) < _LEAST_CHARACTERS or letters in self._whole:
            return letters in self._whole
        places = self._places.get(letters[:_LEAST_CHARACTERS], ())
        return any(self._letters.startswith(letters, place) for place in places)
