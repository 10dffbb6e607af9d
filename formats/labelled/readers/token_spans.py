"""Spans in records with tokens: whether they count tokens, and whether ends are inclusive."""

from collections.abc import Sequence
from unicodedata import category

from entitype.common.records.file import quote_value
from entitype.formats.labelled.overlaps import flatten
from entitype.formats.labelled.readers.offset_units import (
    AFTER_A_NAME,
    RawSpan,
    RawText,
    same_words,
)
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Span

# Among more spans than this, inclusive ends show themselves by an entity of one token.
_FEW_SPANS = 50


def token_spans(
    marked: list[RawSpan], tokens: list[str], source: SentenceFile, line: int
) -> list[Span]:
    inclusive = source.options.inclusive_ends
    spans = [span._replace(end=span.end + 1) if inclusive else span for span, _ in marked]
    for start, end, _ in spans:
        if start == end:
            hint = "If an end is the last position inside, pass --inclusive-ends."
            raise source.error(line, f"{start} to {end} is no span. {hint}")
        if end > len(tokens):
            message = f"the span {start} to {end} ends after the {len(tokens)} tokens."
            hint = "If spans count characters, pass --offsets characters."
            raise source.error(line, f"{message} {hint}")
    return flatten(spans, source, line, lambda span: " ".join(tokens[span.start : span.end]))


def count_characters(sample: Sequence[RawText], source: SentenceFile) -> bool:
    """Whether the spans of records with both tokens and a text count the text's characters."""
    doubt, on_edges = None, True
    for record in sample:
        edges = surface_of(record.tokens, record.text).offsets if on_edges else []
        starts, ends = {start for start, _ in edges}, {end for _, end in edges}
        for (start, end, _), quoted in record.marked:
            end += source.options.inclusive_ends
            words, letters = " ".join(record.tokens[start:end]), record.text[start:end]
            if end > len(record.tokens):
                return True
            if quoted and same_words(letters, quoted) != same_words(words, quoted):
                return same_words(letters, quoted)
            on_edges = on_edges and start in starts and end in ends
            if not doubt and not same_words(words, letters):
                message = (
                    f"the span {start} to {end} is {quote_value(letters)} or {quote_value(words)}."
                )
                hint = "Pass --offsets characters or --offsets tokens."
                doubt = source.error(record.line, f"{message} {hint}")
    if doubt and on_edges:
        raise doubt
    return False


def refuse_doubtful_ends(sample: Sequence[RawText], source: SentenceFile, *, usual: bool) -> None:
    """Refuse token spans that seem to end one token short, since their ends may be inclusive.

    `usual` means that the file's keys are those of a tool that writes inclusive ends.
    """
    spans = [(record, *mark) for record in sample for mark in record.marked]
    if not spans or any(span.end >= len(record.tokens) for record, span, _ in spans):
        return
    short = 0
    for record, (start, end, _), quoted in spans:
        after, longer = record.tokens[end], " ".join(record.tokens[start : end + 1])
        in_name = after.isalpha() and after[0].isupper() and len(after) > 1
        short += same_words(longer, quoted) if quoted else in_name
    is_short = 2 * short > len(spans) or _stop_short_of_punctuation(sample)
    if is_short or (usual and len(spans) < _FEW_SPANS):
        record, (start, end, _), _ = spans[0]
        raise source.error(
            record.line,
            f"the span {start} to {end} may be "
            f"{quote_value(' '.join(record.tokens[start : end + 1]))}. "
            "If so, pass --inclusive-ends; if it stops before the last of these, --offsets tokens.",
        )


def _stop_short_of_punctuation(sample: Sequence[RawText]) -> bool:
    """Whether spans in a script without capitals, such as Chinese, end one character short."""
    following = [
        record.tokens[span.end : span.end + 2]
        for record in sample
        for span, quoted in record.marked
        if not quoted
    ]
    before_a_mark = sum(not after.isalnum() for after, *_ in following)
    one_short = sum(
        len(after) == 1
        and category(after) == "Lo"
        and bool(AFTER_A_NAME.match(after + "".join(rest), 1))
        for after, *rest in following
    )
    return one_short > 4 * before_a_mark and one_short >= min(2, len(following) / 3)
