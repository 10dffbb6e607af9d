"""Spans from tags as files write them."""

from entitype.formats.tags import find_spans, parse_tag


def tags_to_spans(tags):
    return find_spans([parse_tag(tag) for tag in tags])
