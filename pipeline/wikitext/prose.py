"""Tells prose from what only looks like a paragraph: list entries, labels and broken markup."""

import re

from entitype.pipeline.wikitext.blocks import Block
from entitype.pipeline.wikitext.marks import FORMULA

_ENDS = tuple(".!?。！？।؟۔։።")
_CLOSERS = "\"'”’“«»)）」』 "
_END = re.compile(f"[{''.join(_ENDS)}]")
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
_REFERENCE = re.compile(r"\s*+(?:\[//|\[?https?://)")
_CITATION_SIGNS = ("ISBN", " pp. ", "doi:")
_HATNOTE = re.compile(r"\s*+''[^'].*''[.\s]{0,3}$")
_SHORTEST_ITEM = 30
_SHORTEST_UNFINISHED = 60
_MANY_FORMULAS = 3


def may_be_prose(item: str) -> bool:
    """A quick look at a list item's wikitext, which spares most of them from being parsed."""
    return (
        len(item) >= _SHORTEST_ITEM
        and _END.search(item, len(item) - _END_WITHIN) is not None
        and not _REFERENCE.match(item)
        and not any(map(item.__contains__, _CITATION_SIGNS))
        and not _HATNOTE.match(item)
    )


def is_prose(text: str, block: Block) -> bool:
    """List items must be sentences. So must short paragraphs, except in the lead."""
    if not (text[:1].isalpha() or _LETTER.search(text)):
        return False
    is_sentence = text.rstrip(_CLOSERS).endswith(_ENDS)
    if block.item:
        return is_sentence and len(text.encode()) >= _SHORTEST_ITEM
    return is_sentence or not block.section or len(text.encode()) >= _SHORTEST_UNFINISHED


def rests_on_formulas(text: str, block: Block) -> bool:
    """Whether a block with maths makes no sense without it, as in "where ␣ is the mean of ␣"."""
    return text[0].islower() or block.text.count(FORMULA) >= _MANY_FORMULAS


def holds_markup(text: str) -> bool:
    """Whether the rest of a table, template or tag that an editor broke shows in the text."""
    return ("|" in text or "<" in text or ">" in text) and bool(_MARKUP.search(text))
