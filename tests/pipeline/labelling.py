"""Articles and mentions as records, to and from the columns that the pipeline works on."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from entitype.common.shards import SCHEMA
from entitype.pipeline.columns.records import MentionColumns
from entitype.pipeline.job.articles import ArticleBatch, unpack

DETAILS = pa.struct(list(SCHEMA.field("mentions").type.value_type)[4:])


class Mention(NamedTuple):
    """Offsets count the characters of a paragraph."""

    start: int
    end: int
    kind: str
    source: str
    type: str | None
    label: int | None = None
    candidates: tuple[str, ...] = ()
    entity: str | None = None
    primary: bool = False


def as_columns(articles):
    batch = ArticleBatch()
    for article in articles:
        batch.add(article)
    return unpack(batch.take())


def annotate(annotator, *articles, listing=None):
    """The mentions of each of the articles' paragraphs."""
    columns = as_columns(articles)
    found = annotator.annotate(columns, listing.find(columns) if listing else ())
    origins = columns.paragraph_starts.tolist()
    paragraphs = [[] for _ in origins[1:]]
    spans = found.starts.tolist(), found.ends.tolist(), found.details.to_pylist()
    for start, end, details in zip(*spans, strict=True):
        at = bisect_right(origins, start) - 1
        details["candidates"] = tuple(details["candidates"])
        paragraphs[at].append(Mention(start - origins[at], end - origins[at], **details))
    return paragraphs


def mention_columns(columns, paragraphs):
    """The reverse of `annotate`."""
    origins = columns.paragraph_starts[:-1].repeat(list(map(len, paragraphs)))
    mentions = [mention for found in paragraphs for mention in found]
    starts, ends = (origins + np.array([one[at] for one in mentions], int) for at in (0, 1))
    return MentionColumns(starts, ends, pa.array([one._asdict() for one in mentions], DETAILS))
