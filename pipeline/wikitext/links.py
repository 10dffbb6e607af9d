"""Marks the links of a page's paragraphs.

Nearly all paragraphs are *plain*: their only markup is `[[title]]` and `[[title|words]]`. A kernel
reads those, and leaves the others to the tokenizer in `inline.py`.
"""

import html
import re
from functools import cache
from html.entities import entitydefs

import numpy as np
import regex

from entitype.pipeline.columns.characters import Codes, codes_of
from entitype.pipeline.kernels import kernel
from entitype.pipeline.wikitext.codes import Rows, Signs, decode, has, replace, rows, signs
from entitype.pipeline.wikitext.inline import Inline
from entitype.pipeline.wikitext.marks import BOLD, END, GAP, LINK
from entitype.pipeline.wikitext.titles import REFERENCE, Titles

_OPEN, _CLOSE, _BAR, _COLON, _SLASH, _SPACE, _GREATER = b"[]|:/ >"
_END, _LINK, _BOLD, _GAP = (END + LINK + BOLD + GAP).encode()
_MARKUP = signs(END + "[]{}")
_SHORTEST_LINK = len("[[a]]")
_NOT_PLAIN = "{"
_CASED_PLANES = 0x20000  # the code points beyond are ideographs, or no letters


class LinkMarker:
    def __init__(self, titles: Titles, link_trail: str) -> None:
        self._titles, self._link_trail = titles, link_trail
        self._inline = Inline(titles, link_trail)

    def mark(self, paragraphs: list[str]) -> tuple[Codes, list[str]]:
        """The paragraphs' words with each link marked and an END each, and the links' targets."""
        texts = [REFERENCE.sub(_character, text) if "&" in text else text for text in paragraphs]
        codes = codes_of(END.join([*texts, ""]))
        marked = np.empty_like(codes)
        links, others = rows(len(codes) // _SHORTEST_LINK, 4), rows(len(texts), 3)
        trail = _trail_signs(self._link_trail)
        length, link_count, other_count = _mark_plain(codes, trail, marked, links, others)

        targets = self._titles.articles(codes, links[:link_count])
        if None in targets:
            marked[links[[n for n, one in enumerate(targets) if one is None], 2:]] = _GAP
        changes = []
        for number, position, links_before in reversed(others[:other_count].tolist()):
            words, targets[links_before:links_before] = self._inline.read(paragraphs[number])
            changes.append((position, position, words))
        marked = replace(decode(marked[:length]), reversed(changes)) if changes else marked[:length]
        return marked, list(filter(None, targets))


def _character(reference: re.Match[str]) -> str:
    """What a reference stands for, unless that could be taken for markup."""
    written = reference[0]
    character = html.unescape(written)
    is_valid = len(character) == 1 and (written[1] == "#" or written[1:-1] in entitydefs)
    return GAP + character if is_valid and character not in "[]|:\ufffd" else _NOT_PLAIN


@cache
def _trail_signs(link_trail: str) -> Signs:
    characters = decode(np.arange(_CASED_PLANES, dtype=np.uint32))
    return signs("".join(regex.findall(link_trail, characters)) if link_trail else "")


@kernel
def _mark_plain(
    codes: Codes, trail: Signs, marked: Codes, links: Rows, others: Rows
) -> tuple[int, int, int]:
    """Write the plain paragraphs to `marked`, and only an END for each of the others.

    A row of `links` is a title's span in `codes`, and the places of its two marks. A row of
    `others` is a paragraph's number, its place in `marked`, and the count of links before it.
    """
    at = length = link_count = other_count = 0
    number = length_before = links_before = 0
    while at < len(codes):
        while not has(_MARKUP, codes[at]):
            marked[length] = codes[at]
            at, length = at + 1, length + 1
        bar, close, end = _plain_link(codes, at, trail)
        if end:
            links[link_count, 0], links[link_count, 1], links[link_count, 2] = at + 2, bar, length
            marked[length] = _LINK
            for shown in range(at + 2 if bar == close else bar + 1, end):
                if not close <= shown < close + 2:
                    length += 1
                    marked[length] = codes[shown]
            marked[length + 1], links[link_count, 3] = _LINK, length + 1
            at, length, link_count = end, length + 2, link_count + 1
            continue
        if codes[at] != _END:
            length, link_count = length_before, links_before
            others[other_count, 0], others[other_count, 1] = number, length
            others[other_count, 2] = link_count
            other_count += 1
            while codes[at] != _END:
                at += 1
        marked[length] = _END
        at, length = at + 1, length + 1
        number, length_before, links_before = number + 1, length, link_count
    return length, link_count, other_count


@kernel
def _plain_link(codes: Codes, start: int, trail: Signs) -> tuple[int, int, int]:
    """Where a link's title, its words and its trail end. Zeros if no plain link starts here."""
    if codes[start] != _OPEN or codes[start + 1] != _OPEN:
        return 0, 0, 0
    bar = first = start + 2
    if codes[first] == _COLON or codes[first] == _SLASH:
        return 0, 0, 0
    while not has(_MARKUP, codes[bar]) and codes[bar] != _BAR:
        if codes[bar] == _GREATER or _may_end_scheme(codes, bar):
            return 0, 0, 0
        bar += 1
    close, bolds = bar, 0
    while not has(_MARKUP, codes[close]):
        bolds += codes[close] == _BOLD
        close += 1
    if bar == first or close == bar + 1 or bolds % 2:
        return 0, 0, 0
    if codes[close] != _CLOSE or codes[close + 1] != _CLOSE:
        return 0, 0, 0
    end = close + 2
    while has(trail, codes[end]):
        end += 1
    return (0, 0, 0) if end > close + 2 and _may_end_scheme(codes, end) else (bar, close, end)


@kernel
def _may_end_scheme(codes: Codes, at: int) -> bool:
    """As in `https://` or `mailto:`, which make an external link."""
    return bool(codes[at] == _COLON and codes[at + 1] != _SPACE)
