"""Making entities flat, since a tagger gives each word one tag."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise

from entitype.common.records.file import quote_value
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Span
from entitype.formats.tags import NO_TYPES


def flatten(
    spans: Sequence[Span],
    source: SentenceFile,
    line: int,
    words: Callable[[Span], str],
    default: str = "longest",
) -> list[Span]:
    """Keep the longest, or the shortest, of typed entities that overlap, and report the others."""
    for span in spans:
        if span.type in NO_TYPES:
            detail = f"{quote_value(words(span))} is marked, but with no type; left out."
            source.report("spans without a type", line, detail)
    spans = [span for span in spans if span.type not in NO_TYPES]
    ordered = sorted(spans)
    if all(left.end <= right.start for left, right in pairwise(ordered)):
        return ordered
    keep = source.options.nested or default
    sign = 1 if keep == "shortest" else -1
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: sign * (span.end - span.start)):
        at = bisect_left(kept, span)
        neighbours = kept[max(0, at - 1) : at + 1]
        rivals = [
            other for other in neighbours if other.start < span.end and span.start < other.end
        ]
        if not rivals:
            kept.insert(at, span)
            continue
        entity = f"{quote_value(words(span))} ({span.type})"
        if span in rivals:
            source.report("entities listed twice", line, f"{entity} is listed twice; one is kept.")
        else:
            source.report(
                "overlapping entities",
                line,
                f"{entity} is left out: it overlaps {quote_value(words(rivals[0]))} "
                f"({rivals[0].type}), and the {keep} is kept (see --nested).",
            )
    return kept
