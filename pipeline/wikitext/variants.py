"""The `-{…}-` markup of wikis that are read in several scripts, such as Chinese."""

import re
from collections.abc import Sequence

_MARKUP = re.compile(r"-\{(?:([A-Za-z;\- ]{1,40})\|)?([^{}]*+)\}-")
_CHOICE = re.compile(r"(?:^|;|=>)\s*+([a-z]{2,3}(?:-[a-zA-Z]{2,4})?)\s*+:([^;]*+)")
_HIDING_FLAGS = frozenset("HT-")


def choose_variants(text: str, preferred: Sequence[str]) -> str:
    """Keep the first of the `preferred` variants that is given, or else the first given."""

    def choose(markup: re.Match[str]) -> str:
        if _HIDING_FLAGS.intersection((markup[1] or "").split(";")):
            return ""
        choices = {code.lower(): words.strip() for code, words in _CHOICE.findall(markup[2])}
        known = [code for code in (*preferred, *choices) if code in choices]
        return str(choices[known[0]] if known else markup[2])

    return _MARKUP.sub(choose, text) if "{" in text else text
