"""Records of any shape as flat objects, each for one sentence or one text."""

from collections.abc import Iterable, Iterator
from typing import Any

from entitype.common.records.fields import key_for
from entitype.common.records.file import Record, quote_value
from entitype.formats.labelled.readers.label_studio import from_task
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.tags import is_tag

Flat = dict[str, Any]


def flat_records(records: Iterable[Record], source: SentenceFile) -> Iterator[tuple[int, Flat]]:
    for line, record in records:
        match record:
            case _ if record in (None, [], {}):
                source.report("empty records", line, "the record is empty; left out.")
            case {"answer": "reject" | "ignore" as answer}:
                detail = f'its answer is "{answer}"; left out.'
                source.report("records that were not accepted", line, detail)
            case {"data": dict()} if "text" not in record and not key_for("word", *record):
                if "Label Studio" not in source.layout:
                    source.layout.append("Label Studio")
                yield from ((line, flat) for flat in from_task(record, source, line))
            case {"fields": dict() as fields, "offsets": "utf-16"}:  # as written for doccano
                ids = {
                    key: fields[key]
                    for role in ("id", "document")
                    if (key := key_for(role, *fields))
                }
                yield line, {key: record[key] for key in record if key != "fields"} | ids
            case _:
                yield from ((line, flat) for flat in _flat(record, source, line))


def _flat(record: Any, source: SentenceFile, line: int) -> Iterator[Flat]:
    match record:
        case {"": _}:  # pandas' index
            yield from _flat({key: record[key] for key in record if key}, source, line)
        case dict() if (parts := _parts(record)) is not None:
            name = record.get(key_for("document", *record) or key_for("id", *record), line)
            for part in filter(None, parts):
                yield from ({**flat, "document": name} for flat in _flat(part, source, line))
        case dict():
            key = key_for("word", *record)
            if _are_tagged_words(words := record.get(key, [])):
                record = {k: v for k, v in record.items() if k != key} | _by_key(words)
            yield record
        case [str() | None as text, dict() | None as labels]:
            yield {"text": text, **(labels or {})}
        case [_, *_] if all(isinstance(word, dict) for word in record):
            yield _by_key(record)
        case [[str(), _, *_], *_] if _are_rows_of_words(record):
            yield {"tokens": [word[0] for word in record], "tags": [word[-1] for word in record]}
        case [_, _, *_] if any(isinstance(value, list) for value in record):
            yield {str(number): value for number, value in enumerate(record, 1)}
        case _:
            raise source.error(
                line,
                f"{quote_value(record)} is no record. Each must be an object, "
                'like {"tokens": [...], "ner_tags": [...]}.',
            )


def _parts(record: Flat) -> list[Any] | None:
    """A document's paragraphs or sentences, if they hold its words. Otherwise None."""
    parts = record.get(key_for("parts", *record))
    if key_for("word", *record) or not isinstance(parts, list):
        return None
    match parts:
        case [[str(), *_], *_] if all(isinstance(part, list) for part in parts):
            return list(_side_by_side(record, parts))
        case [dict() as first, *_] if key_for("word", *first) or key_for("parts", *first):
            return parts
    has_text = record.get(key_for("text", *record))
    return None if has_text or not all(isinstance(p, list | dict) for p in parts) else parts


def _side_by_side(record: Flat, sentences: list[list[Any]]) -> Iterator[Flat]:
    """Split a record whose keys have a list for each sentence, as in DyGIE.

    Its `ner` offsets count from the document's start, and are shifted to the sentence's.
    """
    lists = {k: v for k, v in record.items() if isinstance(v, list) and len(v) == len(sentences)}
    before = 0
    for at, tokens in enumerate(sentences):
        part = {key: values[at] for key, values in lists.items() if values is not sentences}
        if isinstance(spans := part.get("ner"), list) and all(isinstance(s, list) for s in spans):
            part["ner"] = [[n - before if type(n) is int else n for n in span] for span in spans]
        before += len(tokens)
        yield {**part, "tokens": tokens}


def _are_tagged_words(words: Any) -> bool:
    """Whether these are objects with entity tags. spaCy's `tag` is a part of speech instead."""
    if not isinstance(words, list) or not words or not all(isinstance(w, dict) for w in words):
        return False
    key = key_for("tag", *words[0])
    return bool(key) and (key != "tag" or is_tag(str(words[0][key])))


def _are_rows_of_words(rows: list[Any]) -> bool:
    """Whether each row is a word and its tag, unlike a list of words and a list of tags."""
    if not all(isinstance(row, list) and row and isinstance(row[0], str) for row in rows):
        return False
    return is_tag(str(rows[0][-1])) or not all(is_tag(str(cell)) for cell in rows[-1])


def _by_key(words: list[Flat]) -> Flat:
    keys = dict.fromkeys(key for word in words for key in word)
    lists = {key: [word.get(key) for word in words] for key in keys}
    if "orth" in lists:  # spaCy's heads count from the word itself
        lists["xpos"] = lists.pop("tag", [])
        steps = enumerate(lists.get("head", []), 1)
        lists["head"] = [step and at + step if type(step) is int else None for at, step in steps]
    return lists
