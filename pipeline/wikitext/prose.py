"""Tells prose from what only looks like a paragraph: list entries, labels and broken markup."""

import re

from entitype.pipeline.columns.characters import Codes
from entitype.pipeline.kernels import kernel
from entitype.pipeline.wikitext.codes import has, signs
from entitype.pipeline.wikitext.marks import FORMULA, without_marks

_ENDS = ".!?。！？।؟۔։።"
_CLOSERS = "\"'”’“«»)）」』 "
_END_SIGNS = signs(_ENDS)
_END_WITHIN = 60
_LETTER = re.compile(r"[^\W\d_]")
_MARKUP = re.compile(
    r"""
      \|\| | \|\s*+[\w -]{1,30}= | \w="[^"]{0,200}+"\ *+[|>]  # cells, arguments and attributes
    | \|(?:thumb|\d{1,4}px)
    | </?ref\b | \bref>
    | \w\|[\w ]{1,80}+\] | \[[\w -]{1,80}+\|\w  # a link that lacks a bracket
    """,
    re.VERBOSE,
)
_REFERENCE_OR_HATNOTE = re.compile(r"\s*+(?:\[//|\[?https?://|''[^'].*''[.\s]{0,3}$)")
# An address, a work's title in italics or quotes, "Berg, A.", or a year as a citation gives it.
_CITING = re.compile(
    r"""//|www\.|^(?:.{0,60}[.,:)] )?(?:''|["“„«《『])"""
    r"|^(?:\[\[)?[\w'-]+, \w+\.|\(\d{4}\)[.,:] ''|[,.] \d{4}\W*$"
)
_SHORTEST_ITEM = 30
_SHORTEST_UNFINISHED = 60
_MANY_FORMULAS = 3


@kernel
def may_end_sentence(codes: Codes, start: int, end: int) -> bool:
    """A quick look at a list item's wikitext, which spares most of them from being parsed."""
    found = False
    for at in range(max(start, end - _END_WITHIN), end):
        found |= bool(has(_END_SIGNS, codes[at]))
    return found and end - start >= _SHORTEST_ITEM


def is_citation_or_hatnote(item: str) -> bool:
    cites = "ISBN" in item or " pp. " in item or "doi:" in item
    return cites or _REFERENCE_OR_HATNOTE.match(item) is not None


def is_running_text(wikitext: str) -> bool:
    """Whether a paragraph is sentences that cite nothing, where a list of sources may stand."""
    text = without_marks(wikitext).strip()
    if is_citation_or_hatnote(text) or _CITING.search(text) or not _LETTER.search(text):
        return False
    words = text.split()
    capitals = sum(word.lstrip("[(")[:1].isupper() for word in words)
    return (
        _is_sentence(text)
        and len(text.encode()) >= _SHORTEST_ITEM
        and capitals * 3 < len(words) * 2
    )


def is_prose(text: str, section: str, is_item: bool) -> bool:
    """List items must be sentences. So must short paragraphs, except in the lead."""
    if not (text[:1].isalpha() or _LETTER.search(text)):
        return False
    if is_item:
        return _is_sentence(text) and len(text.encode()) >= _SHORTEST_ITEM
    if len(text) >= _SHORTEST_UNFINISHED or not section:
        return True
    return _is_sentence(text) or len(text.encode()) >= _SHORTEST_UNFINISHED


def _is_sentence(text: str) -> bool:
    return text.rstrip(_CLOSERS)[-1] in _ENDS


def rests_on_formulas(text: str, wikitext: str) -> bool:
    """Whether text with maths makes no sense without it, as in "where ␣ is the mean of ␣"."""
    return text[0].islower() or wikitext.count(FORMULA) >= _MANY_FORMULAS


def holds_markup(text: str) -> bool:
    """Whether the rest of a table, template or tag that an editor broke shows in the text."""
    return ("|" in text or "<" in text or ">" in text) and bool(_MARKUP.search(text))
