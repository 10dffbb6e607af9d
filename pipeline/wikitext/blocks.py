"""Groups lines into paragraphs, and removes headings and back matter such as references."""

import re
from typing import NamedTuple

from entitype.pipeline.columns.characters import Codes, codes_of
from entitype.pipeline.kernels import kernel
from entitype.pipeline.wikitext.codes import SPACES, Rows, has, rows, signs
from entitype.pipeline.wikitext.marks import (
    FORMULA,
    GAP,
    HOLE,
    MARKS,
    UNKNOWN_END,
    UNKNOWN_START,
    without_marks,
)
from entitype.pipeline.wikitext.prose import (
    is_citation_or_hatnote,
    is_running_text,
    may_end_sentence,
)
from entitype.pipeline.wikitext.titles import decode_references, fold

_HEADING_MARKUP = re.compile(r"\[\[(?:[^\[\]|]*+\|)?|\]\]|''+")
_LONGEST_HEADING = 200

_NOTHING, _PROSE, _ITEM, _HEADING = range(4)
_LINE_FEED, _SPACE, _EQUALS, _COLON, _HYPHEN, _BRACE, _BAR = b"\n =:-{|"
_GAP, _UNKNOWN_START, _UNKNOWN_END = (GAP + UNKNOWN_START + UNKNOWN_END).encode()
_SILENT = signs(f" \t{GAP}{HOLE}{FORMULA}{UNKNOWN_START}")
_BLANK = signs(SPACES + MARKS)
_NO_PROSE = signs("|!\n")
_BULLETS = signs("*#:;")


class Blocks(NamedTuple):
    """Each paragraph's wikitext and section, and whether it is an item: listed or indented."""

    texts: list[str]
    sections: list[str]
    items: list[bool]


def split_blocks(text: str, back_matter: frozenset[str], doubtful: frozenset[str]) -> Blocks:
    """Return the paragraphs, and the list items that may be prose.

    Sections in `back_matter` are dropped with their subsections. A `doubtful` section, such as a
    river's "Source", keeps only the paragraphs that read as running text.
    """
    runs = rows(len(text) // 2, 3)
    count = _find_runs(codes_of(f"{text}\n"), runs)
    texts, sections, items = blocks = Blocks([], [], [])
    section = ""
    skipped_level = doubted_level = 0
    for kind, start, end in runs[:count].tolist():
        if kind == _HEADING:
            level, section = _heading(text[start:end])
            name = fold(section).rstrip(":")
            if level <= skipped_level or not skipped_level:
                skipped_level = level if name in back_matter else 0
            if level <= doubted_level or not doubted_level:
                doubted_level = level if name in doubtful else 0
        elif not skipped_level:
            block, is_item = text[start:end].replace("\n", " "), kind == _ITEM
            if is_item and (doubted_level or is_citation_or_hatnote(block)):
                continue
            if not doubted_level or is_running_text(block):
                texts.append(block)
                sections.append(section)
                items.append(is_item)
    return blocks


@kernel
def _find_runs(codes: Codes, runs: Rows) -> int:
    """Write to `runs` the kind, start and end of each heading, item and paragraph; count them."""
    count = start = 0
    previous = _NOTHING
    while start < len(codes):
        end = start
        while codes[end] != _LINE_FEED:
            end += 1
        kind, first = (_HEADING, start) if _is_heading(codes, start, end) else _kind(codes, start)
        if kind == previous == _PROSE:
            runs[count - 1, 2] = end
        elif kind != _NOTHING and (kind != _ITEM or may_end_sentence(codes, first, end)):
            runs[count, 0], runs[count, 1], runs[count, 2] = kind, first, end
            count += 1
        previous, start = kind, end + 1
    return count


@kernel
def _is_heading(codes: Codes, start: int, end: int) -> bool:
    while codes[start] == _GAP:
        start += 1
    if codes[start] != _EQUALS:
        return False
    while has(_BLANK, codes[end]):
        if codes[end] == _UNKNOWN_END:
            while codes[end] != _UNKNOWN_START:
                end -= 1
        end -= 1
    return bool(codes[end] == _EQUALS)


@kernel
def _kind(codes: Codes, start: int) -> tuple[int, int]:
    """Return a line's kind and where its words begin. Rules and table rows are `_NOTHING`."""
    first = at = _after_silence(codes, start)
    while codes[at] == _HYPHEN:
        at += 1
    if has(_NO_PROSE, codes[first]) or at - first >= len("----"):
        return _NOTHING, start
    at = first
    while codes[at] == _COLON:
        at += 1
    at = _after_silence(codes, at)
    if codes[at] == _BRACE and codes[at + 1] == _BAR:
        return _NOTHING, start
    at = first
    while has(_BULLETS, codes[at]):
        at += 1
    if at > first:
        return _ITEM, at
    return _ITEM if codes[start] == _SPACE else _PROSE, start


@kernel
def _after_silence(codes: Codes, at: int) -> int:
    while has(_SILENT, codes[at]):
        if codes[at] == _UNKNOWN_START:
            while codes[at] != _UNKNOWN_END:
                at += 1
        at += 1
    return at


def _heading(line: str) -> tuple[int, str]:
    line = without_marks(line).strip()
    words = line.strip("=")
    level = min(line.find(words), len(line) - len(line.rstrip("="))) if words else len(line)
    words = words[:_LONGEST_HEADING]
    if "[" in words or "]" in words or "'" in words:
        words = _HEADING_MARKUP.sub("", words)
    return level, " ".join(decode_references(words).split())
