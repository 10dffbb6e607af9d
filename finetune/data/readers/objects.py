"""Records with tokens and tags, or with a text and offsets, from JSON, Parquet or a sheet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from entitype.finetune.data.overlaps import flatten
from entitype.finetune.data.readers.decoder import INTEGER, TagDecoder
from entitype.finetune.data.readers.fields import Fields, detect_fields, split_tags
from entitype.finetune.data.readers.json_files import Record
from entitype.finetune.data.readers.label_studio import from_tasks, is_task
from entitype.finetune.data.readers.names import named
from entitype.finetune.data.readers.offsets import Marked, from_utf16, text_sentences
from entitype.finetune.data.readers.surface import surface_of
from entitype.finetune.data.records import Sentence, Span
from entitype.finetune.data.source import Source, shown

# The names of a key's integers, where the file carries them.
LabelNames = Mapping[str, Sequence[str]]

_SAMPLE_RECORDS = 1000


def read_objects(
    records: Iterator[Record], source: Source, names: LabelNames | None = None
) -> Iterator[Sentence]:
    if (first := next(records, None)) is None:
        return
    records = chain([first], records)
    objects = _objects(from_tasks(records, source) if is_task(first[1]) else records, source)
    sample = list(islice(objects, _SAMPLE_RECORDS))
    if not sample:
        return
    fields = detect_fields([record for _, record in sample], source)
    source.layout.append(str(fields))
    reader = _Reader(fields, source, names or {})
    for line, record in chain(sample, objects):
        yield from reader.sentences(record, line)
    reader.decoder.finish()


def _objects(records: Iterable[Record], source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, record in records:
        match record:
            case {"answer": "reject" | "ignore" as answer}:
                detail = f'its answer is "{answer}"; left out.'
                source.report("records that were not accepted", line, detail)
            case dict():
                yield line, record
            case [str() as text, dict() as labels]:
                yield line, {"text": text, **labels}
            case [dict() as first, *_] if all(isinstance(word, dict) for word in record):
                yield line, {key: [word.get(key) for word in record] for key in first}
            case [[str(), _, *_], *_] if all(isinstance(word, list) and word for word in record):
                yield line, {"tokens": [w[0] for w in record], "tags": [w[-1] for w in record]}
            case _:
                raise source.error(
                    line,
                    f"{shown(record)} is no record. Each must be an object, "
                    'like {"tokens": [...], "ner_tags": [...]}.',
                )


class _Reader:
    def __init__(self, fields: Fields, source: Source, names: LabelNames) -> None:
        self.fields, self.keys, self.source, self.names = fields, fields.keys, source, names
        labels = names.get(self.keys.get("tag", ""), ())
        self.decoder = TagDecoder(source, numbered=fields.numbered, labels=labels)
        self.document, self.document_id = -1, object()

    def sentences(self, record: dict[str, Any], line: int) -> Iterator[Sentence]:
        keys, source = self.keys, self.source
        # A record without an id is a document of its own.
        document_id = record.get(keys["document"]) if "document" in keys else None
        if document_id is None or document_id != self.document_id:
            self.document, self.document_id = self.document + 1, document_id
        if self.fields.by_characters:
            text = self._required(record, "text", str, line)
            tokens = self._tokens(record, line) if record.get(keys.get("word", "")) else None
            marked = self._marked(record, line)
            if record.get("offsets") == "utf-16":
                marked = from_utf16(marked, text)
            yield from text_sentences(text, marked, source, line, self.document, tokens)
            return
        tokens = self._tokens(record, line)
        written = record.get(keys.get("text", ""))
        heads = self._parallel(record, "head", tokens, line)
        yield Sentence(
            tokens,
            self._entities(record, tokens, line) if source.wants_labels else [],
            self.document if "document" in keys else None,
            self._parallel(record, "pos", tokens, line),
            [_integer(head, -1) for head in heads] if heads else None,
            self._parallel(record, "relation", tokens, line),
            line,
            source.place(line),
            None
            if source.labelled or not isinstance(written, str)
            else surface_of(tokens, written),
        )

    def _required(self, record: dict[str, Any], role: str, kind: Any, line: int) -> Any:
        key = self.keys[role]
        if not isinstance(value := record.get(key), kind):
            fault = "is missing" if value is None else f"holds {shown(value)}, unlike other records"
            raise self.source.error(line, f'"{key}" {fault}. Correct or remove the record.')
        return value

    def _tokens(self, record: dict[str, Any], line: int) -> list[str]:
        role = "word" if "word" in self.keys else "text"
        tokens = self._required(record, role, list | str, line)
        if isinstance(tokens, str):
            return tokens.split()
        return self._strings([t.get("text") if isinstance(t, dict) else t for t in tokens], line)

    def _strings(self, values: list[Any], line: int) -> list[str]:
        if set(map(type, values)) <= {str}:
            return values
        if nested := [value for value in values if isinstance(value, list | dict)]:
            message = f"{shown(nested[0])} is neither a word nor a tag. Give one sentence a record."
            raise self.source.error(line, message)
        return ["" if value is None else str(value) for value in values]

    def _parallel(
        self, record: dict[str, Any], role: str, tokens: list[str], line: int
    ) -> list[str] | None:
        """A list with an item for each token."""
        key = self.keys.get(role, "")
        if role != "tag" and not record.get(key):
            return None
        values = self._required(record, role, list | str, line)
        cells = split_tags(values) if isinstance(values, str) else self._strings(values, line)
        if len(cells) != len(tokens):
            message = f'there are {len(tokens)} tokens, but "{key}" has {len(cells)} items.'
            raise self.source.error(line, f"{message} Correct the record.")
        if role != "tag" and (names := self.names.get(key)):
            return [names[n] if 0 <= (n := _integer(c, -1)) < len(names) else "_" for c in cells]
        return cells

    def _entities(self, record: dict[str, Any], tokens: list[str], line: int) -> list[Span]:
        if "tag" in self.keys:
            tags = self._parallel(record, "tag", tokens, line) or []
            if "" in tags:
                detail = f"{shown(tokens[tags.index('')])} has no tag; it is read as O."
                self.source.report("words without a tag", line, detail)
            return self.decoder.spans(tags, [line] * len(tags))
        spans = [marked.span for marked in self._marked(record, line)]
        for span in spans:
            if span.end > len(tokens):
                raise self.source.error(
                    line,
                    f"the span {span.start} to {span.end} ends after the {len(tokens)} tokens. "
                    "If spans count characters, name the text with --columns text=KEY.",
                )
        return flatten(spans, self.source, line, lambda span: " ".join(tokens[span[0] : span[1]]))

    def _marked(self, record: dict[str, Any], line: int) -> list[Marked]:
        if not self.source.wants_labels:
            return []
        if record.get(key := self.keys["spans"]) is None:
            detail = f'"{key}" is missing; the record is read as having no entities.'
            self.source.report("records without labels", line, detail)
            return []
        items = self._required(record, "spans", list, line)
        return [marked for item in items for marked in self._span(item, line)]

    def _span(self, item: Any, line: int) -> Iterator[Marked]:
        quoted = None
        match item:
            case dict():
                start, end, kinds = (item.get(key) for key in _span_keys(tuple(item)))
                quoted = item.get("text")
            case [start, end, kinds, *_] if _integer(start, -1) >= 0:
                pass
            case [kinds, start, end, *_]:
                pass
            case _:
                start = end = kinds = None
        start, end = _integer(start, -1), _integer(end, -1) + self.source.options.inclusive_ends
        if not 0 <= start < end or kinds in (None, "", []):
            hint = "If an end is the last position inside, pass --inclusive-ends."
            remedy = hint if 0 <= start == end else "Give it a start, a later end and a label."
            raise self.source.error(line, f"{shown(item)} is no span. {remedy}")
        for kind in kinds if isinstance(kinds, list) else [kinds]:
            span = Span(start, end, self._type(kind, line))
            yield Marked(span, quoted if isinstance(quoted, str) else None)

    def _type(self, kind: Any, line: int) -> str:
        labels = self.source.options.labels
        if isinstance(kind, int) and 0 <= kind < len(labels):
            return labels[kind]
        if not isinstance(kind, str) or not kind.strip():
            message = f"the label {shown(kind)} is no name. Name numbered labels with --labels."
            raise self.source.error(line, message)
        return kind.strip()


@lru_cache(maxsize=64)
def _span_keys(keys: tuple[str, ...]) -> list[str]:
    return [next((keys[at] for at in named(role, keys)), "") for role in ("start", "end", "type")]


def _integer(value: Any, otherwise: int) -> int:
    if type(value) is int:
        return value
    text = str(value).strip() if isinstance(value, str | float) else ""
    return int(float(text)) if INTEGER.fullmatch(text) else otherwise
