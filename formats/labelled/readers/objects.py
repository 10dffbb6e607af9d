"""Records with tokens and tags, or with a text and offsets, from JSON, Parquet or CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, starmap
from typing import Any

from entitype.common.records.fields import key_for
from entitype.common.records.file import Record, quote_value
from entitype.formats.labelled.readers.affixes import Affix, find_affix, report_affix, without_affix
from entitype.formats.labelled.readers.decoder import TagDecoder
from entitype.formats.labelled.readers.fields import detect_fields, split_tags
from entitype.formats.labelled.readers.label_studio import refuse_paths
from entitype.formats.labelled.readers.nested import Flat, flat_records
from entitype.formats.labelled.readers.offset_units import RawSpan, RawText
from entitype.formats.labelled.readers.offsets import text_sentences
from entitype.formats.labelled.readers.spans import marked_spans, written_spans
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.readers.token_spans import (
    count_characters,
    refuse_doubtful_ends,
    token_spans,
)
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Sentence, Span
from entitype.formats.tags import as_number

# The names of a key's integers, where the file carries them.
LabelNames = Mapping[str, Sequence[str]]

_SAMPLE_RECORDS = 1000


def read_objects(
    records: Iterator[Record], source: SentenceFile, names: LabelNames | None = None
) -> Iterator[Sentence]:
    objects = flat_records(records, source)
    if not (sample := list(islice(objects, _SAMPLE_RECORDS))):
        return
    reader = _ObjectReader(
        detect_fields([record for _, record in sample], source), source, names or {}
    )
    if "Label Studio" in source.layout:
        refuse_paths([(line, r.get(reader.keys.get("text", ""))) for line, r in sample], source)
    by_characters = reader.counts_characters(sample)
    roles = ", ".join(f'{role} "{key}"' for role, key in reader.keys.items())
    unit = (" in characters" if by_characters else " in tokens") * ("spans" in reader.keys)
    source.layout.append(f"records ({roles}{unit})")
    numbered = reader.in_documents(chain(sample, objects))
    if by_characters:
        yield from text_sentences(starmap(reader.text, numbered), source)
    else:
        reader.learn_affix(sample)
        yield from starmap(reader.sentence, numbered)
    reader.decoder.finish()


class _ObjectReader:
    def __init__(self, keys: dict[str, str], source: SentenceFile, names: LabelNames) -> None:
        self.keys, self.source, self.names = keys, source, names
        self.decoder = TagDecoder(source, names.get(keys.get("tag", ""), ()))
        self.affix: Affix = None

    def learn_affix(self, sample: Sequence[tuple[int, Flat]]) -> None:
        self.affix = find_affix([word for line, r in sample for word in self._tokens(r, line)])
        report_affix(self.affix, self.source)

    def counts_characters(self, sample: Sequence[tuple[int, Flat]]) -> bool:
        keys, source = self.keys, self.source
        if "tag" in keys:
            return False
        if source.options.offsets or "word" not in keys:
            return source.options.offsets != "tokens"
        words = (word for _, record in sample for word in record.get(keys["word"]) or ())
        if "text" in keys and isinstance(next(words, None), dict | list):
            return True
        marked = [(line, r) for line, r in sample if r.get(keys.get("spans", ""))]
        examples = [self.text(record, line) for line, record in marked if record.get(keys["word"])]
        if "text" in keys and count_characters(examples, source):
            return True
        if not source.options.inclusive_ends:
            usual = keys["word"] == "tokenized_text" or keys.get("spans") == "ner"  # GLiNER, DyGIE
            refuse_doubtful_ends(examples, source, usual=usual)
        return False

    def in_documents(self, records: Iterable[tuple[int, Flat]]) -> Iterator[tuple[Flat, int, int]]:
        """Each record with its line and its document. One without an id is a document alone."""
        document, before = -1, None
        for line, record in records:
            name = record.get(self.keys["document"]) if "document" in self.keys else None
            document, before = document + (name is None or name != before), name
            yield record, line, document

    def text(self, record: Flat, line: int, document: int = 0) -> RawText:
        text = self._text(record, line)
        tokens = self._tokens(record, line) if record.get(self.keys.get("word", "")) else ()
        breaks = [sentence.start for sentence in written_spans(record.get("sents"))]
        offset_unit = "utf-16" if record.get("offsets") == "utf-16" else None
        marked, ids = self._marked(record, text, line), self._ids(record)
        breaks = breaks if min(breaks, default=-1) >= 0 else []
        return RawText(text, marked, line, ids, document, tokens, breaks, offset_unit)

    def sentence(self, record: Flat, line: int, document: int) -> Sentence:
        keys, source = self.keys, self.source
        tokens = without_affix(self._tokens(record, line), self.affix)
        text = record.get(keys.get("text", ""))
        heads = self._parallel(record, "head", tokens, line)
        has_surface = isinstance(text, str) and (source.as_written or not source.labelled)
        return Sentence(
            tokens,
            self._entities(record, tokens, line) if source.wants_labels else [],
            document if "document" in keys and not source.as_written else None,
            self._parallel(record, "pos", tokens, line),
            list(map(as_number, heads)) if heads else None,
            self._parallel(record, "relation", tokens, line),
            line,
            source.place(line),
            surface_of(tokens, text) if has_surface else None,
            self._ids(record),
        )

    def _ids(self, record: Flat) -> dict[str, object]:
        if not self.source.as_written:
            return {}
        keys = (key_for("id", *record), self.keys.get("document", ""))
        ids = {key: record.get(key) for key in keys}
        return {key: value for key, value in ids.items() if isinstance(value, int | float | str)}

    def _text(self, record: Flat, line: int) -> str:
        if "text" not in self.keys:
            return " ".join(self._tokens(record, line))
        is_null = record.get(self.keys["text"], ...) is None
        return "" if is_null else self._required(record, "text", str, line)

    def _required(self, record: Flat, role: str, kind: Any, line: int) -> Any:
        key = self.keys[role]
        if not isinstance(value := record.get(key), kind):
            fault = (
                "is missing"
                if value is None
                else f"holds {quote_value(value)}, unlike other records"
            )
            raise self.source.error(line, f'"{key}" {fault}. Correct or remove the record.')
        return value

    def _tokens(self, record: Flat, line: int) -> list[str]:
        role = "word" if "word" in self.keys else "text"
        tokens = self._required(record, role, list | str, line)
        if isinstance(tokens, str):
            return tokens.split()
        text = record.get(self.keys.get("text", ""))
        return self._strings([t if isinstance(t, str) else _spelled(t, text) for t in tokens], line)

    def _strings(self, values: list[Any], line: int) -> list[str]:
        if set(map(type, values)) <= {str}:
            return values
        if nested := [value for value in values if isinstance(value, list | dict)]:
            message = (
                f"{quote_value(nested[0])} is neither a word nor a tag. Give one sentence a record."
            )
            raise self.source.error(line, message)
        return ["" if value is None else str(value) for value in values]

    def _parallel(self, record: Flat, role: str, tokens: list[str], line: int) -> list[str] | None:
        """The record's list for a role, which must have an item for each token."""
        key = self.keys.get(role, "")
        if role != "tag" and not record.get(key):
            return None
        values = self._required(record, role, list | str, line)
        cells = split_tags(values) if isinstance(values, str) else self._strings(values, line)
        if len(cells) != len(tokens):
            message = f'there are {len(tokens)} tokens, but "{key}" has {len(cells)} items.'
            raise self.source.error(line, f"{message} Correct the record.")
        if role != "tag" and (names := self.names.get(key)):
            return [names[n] if 0 <= (n := as_number(c)) < len(names) else "_" for c in cells]
        return cells

    def _entities(self, record: Flat, tokens: list[str], line: int) -> list[Span]:
        if "tag" in self.keys:
            tags = self._parallel(record, "tag", tokens, line) or []
            if "" in tags:
                detail = f"{quote_value(tokens[tags.index('')])} has no tag; it is read as O."
                self.source.report("words without a tag", line, detail)
            return self.decoder.spans(tags, [line] * len(tags))
        marked = self._marked(record, f"{' '.join(tokens)} {''.join(tokens)}", line)
        return token_spans(marked, tokens, self.source, line)

    def _marked(self, record: Flat, text: str, line: int) -> list[RawSpan]:
        if not self.source.wants_labels:
            return []
        if record.get(key := self.keys["spans"]) is None:
            detail = f'"{key}" is missing; the record is read as having no entities.'
            self.source.report("records without labels", line, detail)
            return []
        spans = self._required(record, "spans", list | dict, line)
        return list(marked_spans(spans, text, self.source, line))


def _spelled(token: Any, text: Any) -> Any:
    """The word of a token that is an object, which holds either the word or its offsets."""
    if isinstance(token, dict) and (key := "text" if "text" in token else key_for("word", *token)):
        return token[key]
    span = next(written_spans(token), None)
    return (
        text[span.start : span.end] if isinstance(text, str) and span and span.start >= 0 else token
    )
