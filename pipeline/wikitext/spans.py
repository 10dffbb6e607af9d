"""Reads the spans of links and bold text off their marks."""

from itertools import repeat

from entitype.pipeline.columns.characters import Codes
from entitype.pipeline.kernels import kernel
from entitype.pipeline.records import Link, Paragraph
from entitype.pipeline.wikitext.codes import Rows, decode_all, has, rows, signs
from entitype.pipeline.wikitext.marks import BOLD, END, LINK
from entitype.pipeline.wikitext.tidy import FILLER

_END, _LINK, _BOLD, _SPACE = f"{END}{LINK}{BOLD} ".encode()
_FILLER = signs(FILLER)
_CLOSED = -1


def to_paragraphs(codes: Codes, targets: list[str], sections: list[str]) -> list[Paragraph]:
    """Take the marks out of tidy text. Spans start and end on characters that are not spaces."""
    link_rows, bold_rows = rows(len(targets), 3), rows(len(codes) // 3, 2)
    counts = rows(len(sections), 2)
    length, link_count, bold_count = _take_marks(codes, link_rows, bold_rows, counts)
    starts, ends, numbers = link_rows[:link_count].T.tolist()
    fields = zip(starts, ends, map(targets.__getitem__, numbers), strict=True)
    links = list(map(tuple.__new__, repeat(Link), fields))  # twice as fast as calling Link
    bold = list(map(tuple, bold_rows[:bold_count].tolist()))
    paragraphs = []
    first_link = first_bold = 0
    for text, section, (last_link, last_bold) in zip(
        decode_all(codes[:length]), sections, counts[:-1].tolist(), strict=True
    ):
        paragraphs.append(
            Paragraph(text, section, links[first_link:last_link], bold[first_bold:last_bold])
        )
        first_link, first_bold = last_link, last_bold
    return paragraphs


@kernel
def _take_marks(codes: Codes, links: Rows, bold: Rows, counts: Rows) -> tuple[int, int, int]:
    """Leave only the words in `codes`, with single spaces and no filler at a paragraph's start.

    A row of `links` is a span and the link's number, since a link without words gets none.
    `counts` says for each paragraph how many rows of either kind there are by its end.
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
                links[link_count, 2] = links_seen
                link_count += _note_span(codes, first, link_start, length, links, link_count)
                link_start, links_seen = _CLOSED, links_seen + 1
            elif bold_start == _CLOSED:
                bold_start = length
            else:
                bold_count += _note_span(codes, first, bold_start, length, bold, bold_count)
                bold_start = _CLOSED
        length -= length > first and previous == _SPACE
        codes[length] = _END
        counts[number, 0], counts[number, 1] = link_count, bold_count
        at, length, number = at + 1, length + 1, number + 1
    return length, link_count, bold_count


@kernel
def _note_span(codes: Codes, first: int, start: int, end: int, spans: Rows, row: int) -> bool:
    """Write a span without its outer spaces, counted from `first`. False if it is empty."""
    if start < end:
        start, end = start + (codes[start] == _SPACE), end - (codes[end - 1] == _SPACE)
    spans[row, 0], spans[row, 1] = start - first, end - first
    return start < end
