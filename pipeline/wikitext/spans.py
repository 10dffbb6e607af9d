"""Turns the marks around links and bold text into spans."""

from entitype.pipeline.columns.characters import Codes
from entitype.pipeline.kernels import kernel
from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.wikitext.codes import Rows, decode_all, has, rows, signs
from entitype.pipeline.wikitext.marks import BOLD, END, LINK
from entitype.pipeline.wikitext.tidy import FILLER

_END, _LINK, _BOLD, _SPACE = f"{END}{LINK}{BOLD} ".encode()
_FILLER = signs(FILLER)
_CLOSED = -1


def to_paragraphs(codes: Codes, targets: list[str], sections: list[str]) -> Paragraphs:
    """Take the marks out of tidy text. Spans start and end on characters that are not spaces."""
    links, bold = rows(len(targets), 4), rows(len(codes) // 3, 3)
    length, link_count, bold_count = _take_marks(codes, links, bold)
    if link_count < len(targets):
        targets = [targets[number] for number in links[:link_count, 3].tolist()]
    texts = decode_all(codes[:length])
    return Paragraphs(texts, sections, links[:link_count, :3], targets, bold[:bold_count].copy())


@kernel
def _take_marks(codes: Codes, links: Rows, bold: Rows) -> tuple[int, int, int]:
    """Remove marks, double spaces and each paragraph's leading punctuation from `codes`, in place.

    A row of `links` or `bold` gets a paragraph's number, a start and an end. In `links` the link's
    own number follows, since a link without words gets no row. Returns the text's new length and
    both counts of rows.
    """
    at = length = number = links_seen = link_count = bold_count = 0
    while at < len(codes):
        while has(_FILLER, codes[at]):
            at += 1
        first, previous = length, _SPACE
        link_start = bold_start = _CLOSED
        while codes[at] != _END:
            code, at = codes[at], at + 1
            if code > _BOLD:
                codes[length] = code
                length += (code != _SPACE) | (previous != _SPACE)
                previous = code
            elif code == _LINK and link_start == _CLOSED:
                link_start = length
            elif code == _LINK:
                links[link_count, 0], links[link_count, 3] = number, links_seen
                link_count += _note_span(codes, first, link_start, length, links, link_count)
                link_start, links_seen = _CLOSED, links_seen + 1
            elif bold_start == _CLOSED:
                bold_start = length
            else:
                bold[bold_count, 0] = number
                bold_count += _note_span(codes, first, bold_start, length, bold, bold_count)
                bold_start = _CLOSED
        length -= length > first and previous == _SPACE
        codes[length] = _END
        at, length, number = at + 1, length + 1, number + 1
    return length, link_count, bold_count


@kernel
def _note_span(codes: Codes, first: int, start: int, end: int, spans: Rows, row: int) -> bool:
    """Write a span without its outer spaces, counted from `first`. False if it is empty."""
    if start < end:
        start, end = start + (codes[start] == _SPACE), end - (codes[end - 1] == _SPACE)
    spans[row, 1], spans[row, 2] = start - first, end - first
    return start < end
