"""Rules that run before the learned models: invisible characters, and sure sentence ends."""

import re
from collections.abc import Iterator

import numpy as np
import regex
from numpy.typing import NDArray

from entitype.common.text import INVISIBLE
from entitype.common.words import ends_abbreviation

# A joiner spells something only after a letter or emoji of the scripts that use it.
_UNSEEN = re.compile(rf"[{INVISIBLE}]|[\u200c\u200d](?<![^\s\0-\u024f\u200b-\u200f].)")
_PARTS_WORDS = regex.compile(r"(?<=\p{L})\u200b++(?=[\p{Lu}\p{Lo}])")

_NOTE = (
    r"(?: ?\[\^?\d[\d,;–\- ]{0,20}\](?::\s?\d[\d–-]*)?|\[[^\[\]]{1,30}\]|[⁰¹²³⁴-⁹†‡*][⁰¹²³⁴-⁹,]*)"
)
NOTES = re.compile(rf"(?:{_NOTE})++\s*")
_STOPS = ".!?…。！？।؟۔"
_CLOSERS, _OPENERS = r"""["'”’»)」』]*+""", r"""["'“‘«„(¿¡「]*+"""
_END = regex.compile(
    rf"""
      [{_STOPS}] {_CLOSERS} (?-x:{_NOTE})++ (?= \s*+ {_OPENERS} [\p{{Lu}}\p{{Lo}}] | \s++ \d )
    | (?<=\p{{Ll}}{{4}}|[)%]) [.!?] {_CLOSERS} (?: \d{{1,3}} (?:[,–-]\d{{1,3}})*+ | \(\d{{1,3}}\) )
      (?= \s++ {_OPENERS} \p{{Lu}} )                       # as text from a PDF file has its notes
    | (?<=(?:^|\s) [^\s./@_=\\]*? (?:\p{{L}}{{2}}|[\d)%"”’])) [.!?] [”’»)]*+
      (?= ["“«„]? (?: (?!(?:Com|Net|Org|Js)\b) (?:Mc|D[ei])? \p{{Lu}} \p{{Ll}}++ | [AI] )
          (?: [\s,:;'’-] | [.!?]?(?:$|["”»]) ) )
    | [;|]                                                 # typed for Greek's ? and Hindi's danda
    """,
    regex.X,
)
# `re` finds the few stops that may be such an end far faster.
_CANDIDATE = re.compile(
    rf"[{_STOPS};|](?:(?<=[.!?])(?=\S)|(?<![;|])(?={_CLOSERS}{_NOTE})"
    r"|(?<=[ά-ώ];)(?= [Ά-Ω])|(?:(?<=[ऀ-৿]\|)|(?<=[ऀ-৿] \|))(?! ?\|))"
)
_LONGEST_WORD = 100


def without_invisible(line: str) -> tuple[str, NDArray[np.intp] | None]:
    """The line without invisible characters, and the others' offsets if any were removed."""
    if line.isprintable() or not _UNSEEN.search(line):
        return line, None
    line = _PARTS_WORDS.sub(lambda spaces: " " * len(spaces[0]), line)
    unseen = [match.start() for match in _UNSEEN.finditer(line)]
    return _UNSEEN.sub("", line), np.delete(np.arange(len(line)), unseen)


def passages(line: str) -> Iterator[tuple[int, int]]:
    """The line, cut after footnote marks and at a full stop whose space was lost.

    No corpus of tokens can teach either, since it shows neither spaces nor such marks.
    """
    start = 0
    for stop in _CANDIDATE.finditer(line):
        first = max(0, stop.start() - _LONGEST_WORD)
        end = _END.match(line[first : stop.end() + 2 * _LONGEST_WORD], stop.start() - first)
        if end and stop.start() >= start and not ends_abbreviation(line, stop.end()):
            last = first + end.end()
            closes = line.startswith('"', last) and line.count('"', start, last) % 2
            yield start, (start := last + closes)
    yield start, len(line)
