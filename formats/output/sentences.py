"""Labelled sentences in the formats that other tools read."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from entitype.common.errors import InputError
from entitype.common.progress import warn
from entitype.common.records.file import quote_value
from entitype.formats.json_lines import json_line
from entitype.formats.labelled.spreadsheet import escape_formula
from entitype.formats.output.entities import identifying_fields
from entitype.formats.results import Entity
from entitype.formats.sentences import Sentence, Span
from entitype.formats.tags import Scheme, spans_to_tags

Writer = Callable[[Iterable[Sentence], Scheme], Iterator[str]]

_FIELDS = ("document", "pos", "heads", "relations")
_HEADERS = {"pos": "pos", "heads": "head", "relations": "relation"}
_MISC_KEYS = {"id": "Id", "title": "Title", "link_score": "LinkScore", "wikidata_id": "Wikidata"}
_NOT_IN_MISC = re.compile(r"[%|=\s]")


def write_jsonl(sentences: Iterable[Sentence], scheme: Scheme) -> Iterator[str]:
    """Tokens, and entities with offsets in tokens."""
    for sentence in sentences:
        entities = [
            span._asdict() | ({"id": span.id} if span.id else {}) for span in sentence.entities
        ]
        yield json_line({"tokens": sentence.tokens, "entities": entities, **_fields(sentence)})


def write_tags(sentences: Iterable[Sentence], scheme: Scheme) -> Iterator[str]:
    """`tokens` and `ner_tags`, as Hugging Face's examples take them."""
    for sentence in sentences:
        yield json_line(_tagged(sentence, scheme))


def write_conll(sentences: Iterable[Sentence], scheme: Scheme) -> Iterator[str]:
    """The word, its part of speech if there is one, and its tag."""
    with_pos = None
    for sentence, starts_document in _with_document_starts(sentences):
        with_pos = sentence.pos is not None if with_pos is None else with_pos
        pos = [_or_blanks(sentence.pos, sentence)] if with_pos else []
        if starts_document:
            yield "-DOCSTART-\t-X-\tO\n\n" if with_pos else "-DOCSTART-\tO\n\n"
        yield _tabbed(sentence, sentence.tokens, *pos, _tags(sentence, scheme))


def write_conllu(
    sentences: Iterable[Sentence], scheme: Scheme, name: str = "", entities: Iterable[Entity] = ()
) -> Iterator[str]:
    """CoNLL-U, with `name` as the id of each new document.

    `entities`, if given, match the sentences' spans in order. An entity's id and title go in the
    MISC column of its first word.
    """
    remaining = iter(entities)
    newdoc = f"# newdoc id = {' '.join(name.split())}\n" if name.strip() else "# newdoc\n"
    for sentence, starts_document in _with_document_starts(sentences):
        blank = _or_blanks(None, sentence)
        pos, heads, relations = (_or_blanks(getattr(sentence, f), sentence) for f in _FIELDS[1:])
        numbers = [str(number) for number in range(1, len(blank) + 1)]
        misc = [f"NER={tag}" for tag in _tags(sentence, scheme)]
        if any("|" in item for item in misc):
            raise _unwritable(sentence, "a type with |")
        for span, entity in zip(sentence.entities, remaining, strict=False):
            misc[span.start] += _misc_items(entity)
        text = sentence.surface.text if sentence.surface else " ".join(sentence.tokens)
        columns = (sentence.tokens, blank, pos, blank, blank, heads, relations, blank, misc)
        rows = _tabbed(sentence, numbers, *columns)
        yield newdoc * starts_document + f"# text = {' '.join(text.split())}\n{rows}"


def write_csv(sentences: Iterable[Sentence], scheme: Scheme) -> Iterator[str]:
    """One word in each row. The byte order mark tells Excel that the file is UTF-8."""
    sentences = [sentence for sentence in sentences if sentence.tokens]
    fields = [name for name in _FIELDS if any(name in _fields(s) for s in sentences)]
    lists = [name for name in fields if name != "document"]
    header = ["sentence", "word", *(_HEADERS[name] for name in lists), "tag"]
    yield "\ufeff" + csv_rows([["document"] * ("document" in fields) + header])
    for number, sentence in enumerate(sentences, 1):
        ids = [sentence.document, number] if "document" in fields else [number]
        others = [_or_blanks(getattr(sentence, name), sentence) for name in lists]
        rows = zip(sentence.tokens, *others, _tags(sentence, scheme), strict=True)
        yield csv_rows([*ids, *row] for row in rows)


def write_conlleval(gold: Sequence[Sentence], predicted: Sequence[list[Span]]) -> Iterator[str]:
    """The word, its gold tag and its predicted tag."""
    for sentence, spans in zip(gold, predicted, strict=True):
        tags = spans_to_tags(spans, len(sentence.tokens))
        yield _tabbed(sentence, sentence.tokens, _tags(sentence, "iob2"), tags)


def as_parquet(sentences: Sequence[Sentence], scheme: Scheme) -> bytes:
    import pyarrow
    from pyarrow.parquet import write_table

    records = [_tagged(sentence, scheme) for sentence in sentences]
    keys = dict.fromkeys(key for record in records for key in record)
    content = io.BytesIO()
    write_table(pyarrow.table({key: [r.get(key) for r in records] for key in keys}), content)
    return content.getvalue()


WRITERS: dict[str, Writer] = {
    "jsonl": write_jsonl,
    "tags": write_tags,
    "conll": write_conll,
    "conllu": write_conllu,
    "csv": write_csv,
}


def warn_of_losses(sentences: Sequence[Sentence], to: str, scheme: Scheme) -> None:
    """Say what the format or the scheme has no place for."""
    no_place = {"conll": _FIELDS[2:], "doccano": _FIELDS}.get(to, ())
    if lost := [name for name in no_place if any(name in _fields(s) for s in sentences)]:
        warn(f"{to} has no place for {', '.join(lost)}. jsonl and conllu keep everything.")
    if to in ("conll", "conllu", "csv") and (empty := sum(not s.tokens for s in sentences)):
        warn(f"{to} has no place for sentences without words: {empty:,} left out.")
    neighbours = (pair for sentence in sentences for pair in pairwise(sentence.entities))
    merged = sum(a.end == b.start and a.type == b.type for a, b in neighbours)
    if merged and scheme == "io" and to not in ("jsonl", "doccano"):
        warn(f"IO cannot separate neighbours of one type: {merged:,} merged. Use --scheme iob2.")


def csv_rows(rows: Iterable[Sequence[object]]) -> str:
    """Rows as CSV text, escaped so that no spreadsheet takes a cell for a formula."""
    out = io.StringIO()
    safe = (
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(safe)
    return out.getvalue()


def _misc_items(entity: Entity) -> str:
    """An entity's id and link as MISC items, escaped as in URLs: `_` for a title's space, `%7C`."""
    if entity.title:
        entity = entity._replace(title=entity.title.replace(" ", "_"))
    return "".join(
        f"|{_MISC_KEYS[name]}={_NOT_IN_MISC.sub(lambda found: quote(found[0]), str(value))}"
        for name, value in identifying_fields(entity).items()
    )


def _tabbed(sentence: Sentence, *columns: Sequence[str]) -> str:
    """A sentence's rows, and the empty line after them."""
    rows = ["\t".join(cells) for cells in zip(*columns, strict=True)]
    for row in rows:
        if row.count("\t") >= len(columns) or "\n" in row or "\r" in row:
            raise _unwritable(sentence, f"the tab or line break in {quote_value(row)}")
    return "\n".join([*rows, "\n"])


def _unwritable(sentence: Sentence, what: str) -> InputError:
    return InputError(f"{sentence.place}: columns cannot hold {what}. Use --to jsonl.")


def _with_document_starts(sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, bool]]:
    document = None
    for sentence in sentences:
        if sentence.tokens:
            yield sentence, sentence.document not in (None, document)
            document = sentence.document


def _fields(sentence: Sentence) -> dict[str, Any]:
    return {name: value for name in _FIELDS if (value := getattr(sentence, name)) is not None}


def _tagged(sentence: Sentence, scheme: Scheme) -> dict[str, Any]:
    return {"tokens": sentence.tokens, "ner_tags": _tags(sentence, scheme), **_fields(sentence)}


def _tags(sentence: Sentence, scheme: Scheme) -> list[str]:
    return spans_to_tags(sentence.entities, len(sentence.tokens), scheme)


def _or_blanks(values: Sequence[object] | None, sentence: Sentence) -> list[str]:
    return list(map(str, values)) if values else ["_"] * len(sentence.tokens)
