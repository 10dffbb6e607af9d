"""Each language's abbreviations and function words. They are spaCy's, under its MIT licence."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

TABLE_FILE = Path(__file__).with_name("languages.json")


class AbbreviationTable(NamedTuple):
    """Each field maps a word to the languages that have it. Abbreviations lack their full stop."""

    abbreviations: dict[str, set[str]]
    function_words: dict[str, set[str]]

    def languages_of(self, words: Iterable[str]) -> set[str]:
        """The languages with the most function words among `words`.

        One match may be an accident, so English counts too if it has just one fewer, and wins a
        tie.
        """
        distinct = {word.lower() for word in words if len(word) > 1}  # no initials
        known = (self.function_words.get(word, ()) for word in distinct)
        counts = Counter(chain.from_iterable(known))
        most, english = max(counts.values(), default=0), counts["en"]
        ahead = {code for code in counts if english < counts[code] == most}
        return ahead | {"en"} if most - english <= 1 else ahead


@cache
def load_table() -> AbbreviationTable:
    lists: dict[str, dict[str, set[str]]] = {
        name: defaultdict(set) for name in AbbreviationTable._fields
    }
    for code, entry in json.loads(TABLE_FILE.read_bytes())["languages"].items():
        for name, words in entry.items():
            for word in words.split():
                lists[name][word].add(code)
    return AbbreviationTable(*map(dict, lists.values()))
