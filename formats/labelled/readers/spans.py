"""Spans in the many shapes that tools give them."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from entitype.common.records.fields import key_for
from entitype.common.records.file import quote_value
from entitype.formats.labelled.readers.offset_units import RawSpan
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Span
from entitype.formats.tags import as_number

_ROLES = ("start", "end", "length", "type", "range")


class WrittenSpan(NamedTuple):
    """A span as a file has it. A missing offset is -1, and a missing (not null) label is `...`."""

    item: Any
    start: int = -1
    end: int = -1
    label: Any = ...
    quoted: str | None = None


def marked_spans(value: Any, text: str, source: SentenceFile, line: int) -> Iterator[RawSpan]:
    """A record's spans, with offsets as the file has them. A null label gives an empty type."""
    labels = source.options.labels
    for item, start, end, label, quoted in written_spans(value, text):
        if label is ... and source.default_type:
            label = source.default_type
        if not 0 <= start <= end or label is ...:
            message = f"{quote_value(item)} is no span. Give it a start, a later end and a label."
            raise source.error(line, message)
        for kind in label or [None] if isinstance(label, list) else [label]:
            kind = labels[kind] if isinstance(kind, int) and 0 <= kind < len(labels) else kind
            if not isinstance(kind, str | None):
                message = (
                    f"the label {quote_value(kind)} is no name. Name numbered labels with --labels."
                )
                raise source.error(line, message)
            yield RawSpan(Span(start, end, (kind or "").strip()).with_id(_id(item, quoted)), quoted)


def _id(item: Any, quoted: str | None) -> str | None:
    """The id of a span's entity, as spaCy and `tag` write it; not an annotation's own number."""
    match item:
        case {"kb_id": str() as known} | {"ent_id": str() as known} if known:
            return known
        case {"id": str() as known, "start": _, "end": _}:
            return known or None
        case [int(), int(), str(), str() as known] if quoted is None and " " not in known:
            return known or None
    return None


def written_spans(
    item: Any, text: str = "", label: Any = ..., quoted: str | None = None
) -> Iterator[WrittenSpan]:
    """Find spans in any nesting. Keys may give label and words: `{"PER": {"Ada": [[0, 3]]}}`."""
    match item:
        case None:
            pass
        case dict() if isinstance(item.get(key_for("start", *item)), list):  # as `datasets` has it
            columns = {key: value for key, value in item.items() if isinstance(value, list)}
            for row in zip_longest(*columns.values()):
                yield from _in_object(dict(zip(columns, row, strict=True)), text, label, quoted)
        case dict():
            yield from _in_object(item, text, label, quoted)
        case [[start, end], str() as kind] | [str() as kind, [start, end]]:
            yield WrittenSpan(item, as_number(start), as_number(end), kind)
        case list() if all(isinstance(part, list | dict | None) for part in item):
            for part in item:
                yield from written_spans(part, text, label, quoted)
        case list():
            yield _in_list(item, text, label, quoted)
        case _:
            yield WrittenSpan(item)


def _in_object(
    item: dict[str, Any], text: str, label: Any, quoted: str | None
) -> Iterator[WrittenSpan]:
    found = {role: item[key] for role in _ROLES if (key := key_for(role, *item))}
    if (start := as_number(found.get("start"))) >= 0:
        length = as_number(found.get("length"))
        end = as_number(found.get("end", start + length if length >= 0 else None))
        spans = [WrittenSpan(item, start, end, found.get("type", label), quoted)]
    elif "type" in found and "range" in found:
        spans = list(written_spans(found["range"], text, found["type"]))
    else:
        for key, inner in item.items():
            names = (label, key) if label is not ... else () if key_for("spans", key) else (key,)
            yield from written_spans(inner, text, *names)
        return
    taken = (key_for("type", *item), key_for("range", *item))
    words = item.get(key := key_for("quote", *(key for key in item if key not in taken)))
    for span in spans:
        is_sure = key == "text" and isinstance(words, str)
        quotes = is_sure or _may_quote(words, text, span.end - span.start)
        yield span._replace(item=item, quoted=words if quotes else span.quoted)


def _in_list(item: list[Any], text: str, label: Any, quoted: str | None) -> WrittenSpan:
    """A span from a list of two adjacent offsets, its label, and perhaps its words."""
    firsts = [at for at in range(len(item) - 1) if min(map(as_number, item[at : at + 2])) >= 0]
    if not firsts:
        return WrittenSpan(item)
    at = min(firsts, key=lambda at: isinstance(item[at], str))
    start, end = map(as_number, item[at : at + 2])
    others = [*item[:at], *item[at + 2 :]]
    if others[1:] and (quotes := [o for o in others if _may_quote(o, text, end - start)]):
        others.remove(quoted := quotes[-1])
    return WrittenSpan(item, start, end, others[0] if others else label, quoted)


def _may_quote(words: Any, text: str, size: int) -> bool:
    """Whether a value beside a span may be its words, and not an id or another spelling."""
    if not isinstance(words, str) or not words or words not in text:
        return False
    return min(abs(len(words) - size), abs(len(words.split()) - size)) <= 1
