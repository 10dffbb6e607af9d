"""One self-contained HTML page of rows, with their mentions highlighted."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from entitype.common.shards import Corpus
from entitype.common.templates import template
from entitype.pipeline.inspection.export import coarse_type
from entitype.pipeline.inspection.samples import Row
from entitype.pipeline.inspection.stats import summary

# The colours, by coarse type. The rest is "other".
_COLOURS = {
    "PER": "person",
    "LOC": "place",
    "ORG": "organisation",
    "DATE": "date",
    "NUMBER": "number",
}
_LEGEND = ("person", "place", "organisation", "other", "date", "number", "untyped", "term")


class TextSegment(NamedTuple):
    """A piece of a row's text: a mention if it has a `colour`, and plain text otherwise."""

    text: str
    colour: str = ""
    source: str = ""
    label: str = ""
    details: str = ""
    primary: bool = False
    open_label: str = ""


def render(corpus: Corpus, rows: Sequence[Row]) -> str:
    samples = [(row, _segments(row)) for row in rows]
    marked = [segment for _, segments in samples for segment in segments if segment.colour]
    colours = Counter(segment.colour for segment in marked)
    return template(__file__, "page.html").render(
        name=corpus.folder.resolve().name,
        language=corpus.manifest.get("language", ""),
        counts=summary(corpus),
        legend=[(colour, colours[colour]) for colour in _LEGEND],
        sources=Counter(segment.source for segment in marked).most_common(),
        samples=samples,
    )


def _segments(row: Row) -> list[TextSegment]:
    text, place, segments = row["text"], 0, list[TextSegment]()
    spans = {span["start"]: span for span in (*row["mentions"], *row["untyped"])}
    open_mentions = {span["start"]: span for span in row["open_mentions"]}
    for start, span in sorted((open_mentions | spans).items()):
        words = text[start : span["end"]]
        segment = _mention(words, span) if start in spans else _term(words, span)
        segments += (
            TextSegment(text[place:start]),
            _with_open_labels(segment, open_mentions.get(start)),
        )
        place = span["end"]
    return [*segments, TextSegment(text[place:])]


def _term(text: str, span: Row) -> TextSegment:
    details = "\n".join(filter(None, (span["entity"], span["type"], "term")))
    return TextSegment(text, "term", "term", _in_words(span["type"] or ""), details)


def _with_open_labels(segment: TextSegment, span: Row | None) -> TextSegment:
    """Add open labels: the first is shown beside the type, and all of them in the tooltip."""
    if not span or not span["labels"]:
        return segment
    details = f"{segment.details}\nopen labels: {', '.join(span['labels'])}"
    return segment._replace(details=details, open_label=span["labels"][0])


def _in_words(type_: str) -> str:
    return type_.rpartition("/")[2].replace("_", " ")


def _mention(text: str, span: Row) -> TextSegment:
    if "type" not in span:
        return TextSegment(text, "untyped", "untyped", details="A name that got no type")
    label = span["type"]
    others = " ".join(each for each in span["candidates"] if each != label)
    details = (
        span["entity"],
        label,
        f"{span['kind']}, found by: {span['source']}",
        others and f"also listed as: {others}",
    )
    return TextSegment(
        text,
        colour=_COLOURS.get(coarse_type(label), "other"),
        source=span["source"],
        label=_in_words(label),
        details="\n".join(filter(None, details)),
        primary=span["primary"],
    )
