"""Documents with their entities listed apart: i2b2's XML, brat's .ann files and PubTator."""

import re
from collections.abc import Iterator
from itertools import groupby
from xml.parsers import expat

from entitype.common.records.file import quote_value
from entitype.formats import limits
from entitype.formats.labelled.readers.offset_units import RawSpan, RawText
from entitype.formats.labelled.readers.offsets import text_sentences
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Sentence, Span
from entitype.formats.tags import as_number

BRAT_ENTITY = re.compile(
    r"T\w+\t(?P<type>\S+) (?P<offsets>\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(?P<text>.*))?"
)
PUBTATOR_TEXT = re.compile(r"(?P<id>[^\s|]+)\|(?P<part>[a-z])\|(?P<text>.*)")
_NO_ID = ("", "-", "-1")


def read_i2b2(source: SentenceFile) -> Iterator[Sentence]:
    """One note: its TEXT, and TAGS with `start`, `end` and `TYPE`."""
    source.layout.append("i2b2 XML")
    parser = expat.ParserCreate()
    path: list[str] = []
    texts: list[list[str]] = []
    marked: list[RawSpan] = []

    def enter(name: str, attributes: dict[str, str]) -> None:
        line = parser.CurrentLineNumber
        if len(path) >= limits.NESTING:
            message = f"XML is nested over {limits.NESTING} deep, which is the limit. Flatten it."
            raise source.error(line, message)
        if name.upper() == "TEXT":
            texts.append([])
        elif path[-1:] == ["TAGS"] and source.wants_labels:
            marked.extend(_tag(name, attributes, source, line))
        path.append(name.upper())

    def refuse_entities(*_: object) -> None:
        message = "XML that declares entities of its own is not read. Remove the DOCTYPE."
        raise source.error(parser.CurrentLineNumber, message)

    parser.StartElementHandler = enter
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: texts[-1].append(text) if "TEXT" in path else None
    parser.EntityDeclHandler = refuse_entities
    try:
        parser.Parse(source.whole_text("Give one note a file.").lstrip(), True)
    except expat.ExpatError as error:
        message = f"this is not valid XML ({expat.ErrorString(error.code)}). Export it again."
        raise source.error(error.lineno, message) from None
    if len(texts) != 1:
        message = f"the XML has {len(texts)} TEXT elements. Give i2b2's layout, one note a file."
        raise source.error(0, message)
    yield from _one_text("".join(texts[0]), marked, source)


def _one_text(text: str, marked: list[RawSpan], source: SentenceFile) -> Iterator[Sentence]:
    return text_sentences([RawText(text, marked, ids={"id": source.path.stem})], source)


def _tag(
    name: str, attributes: dict[str, str], source: SentenceFile, line: int
) -> Iterator[RawSpan]:
    values = {key.lower(): value.strip() for key, value in attributes.items()}
    offsets = values.get("spans") or f"{values.get('start')}~{values.get('end')}"
    if not (match := re.fullmatch(r"(\d{1,9})(?:\.0)?~(\d{1,9})(?:\.0)?", offsets)):
        source.report("tags without offsets", line, f"<{name}> has no start and end; left out.")
        return
    span = Span(int(match[1]), int(match[2]), values.get("type") or name)
    yield RawSpan(span, values.get("text"))


def read_brat(source: SentenceFile) -> Iterator[Sentence]:
    """An .ann file, and the .txt file of the same name."""
    source.layout.append("brat")
    marked = []
    for line, row in enumerate(source.lines(), 1):
        if not row.startswith("T") or not source.wants_labels:
            continue
        if not (entity := BRAT_ENTITY.fullmatch(row)):
            raise source.error(
                line, f"{quote_value(row)} is no entity of brat's. Correct the line."
            )
        offsets = [int(number) for number in re.split("[ ;]", entity["offsets"])]
        if len(offsets) > 2:
            detail = (
                f"{quote_value(entity['text'])} has gaps; it is read from its start to its end."
            )
            source.report("entities with gaps", line, detail)
        span = Span(min(offsets), max(offsets), entity["type"])
        marked.append(RawSpan(span, entity["text"] if len(offsets) == 2 else None))
    written = SentenceFile(source.path.with_suffix(".txt"), source.options, source.findings)
    text = written.whole_text("Split it.", ends=True)  # brat's offsets count each CR
    yield from _one_text(text, marked, source)


def read_pubtator(source: SentenceFile) -> Iterator[Sentence]:
    """Lines of `id|t|title` and `id|a|abstract`, then one for each entity or relation."""
    source.layout.append("PubTator")
    return text_sentences(_abstracts(source), source)


def _abstracts(source: SentenceFile) -> Iterator[RawText]:
    rows = ((line, row) for line, row in enumerate(source.lines(), 1) if row.strip())
    by_id = groupby(rows, key=lambda row: re.split(r"[|\s]", row[1], maxsplit=1)[0])
    for document, (name, group) in enumerate(by_id):
        parts, marked, own = [], [], list(group)
        for line, row in own:
            match row.split("\t"):
                case _ if part := PUBTATOR_TEXT.fullmatch(row):
                    parts.append(part["text"])
                case [_, start, end, words, kind, *more] if (
                    parts and min(map(as_number, (start, end))) >= 0
                ):
                    span = Span(as_number(start), as_number(end), kind.strip())
                    known = more[0].strip() if more else ""
                    marked.append(RawSpan(span.with_id(None if known in _NO_ID else known), words))
                case [_, relation, _, _, *_] if parts and not relation.isdigit():
                    pass
                case _:
                    message = f"{quote_value(row)} is no title, nor an entity of the title above."
                    raise source.error(line, f"{message} Correct the line.")
        marked = marked if source.wants_labels else []
        yield RawText("\n".join(parts), marked, own[0][0], {"id": name}, document)
