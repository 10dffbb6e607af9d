"""The writer of each format that `tag` has."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby

from entitype.formats.json_lines import spelled
from entitype.formats.output import annotation, sentences, tables, texts, typed
from entitype.formats.output.form import Batches, Form, To
from entitype.formats.results import Entity, Item, TypedText
from entitype.formats.sentences import Sentence


def write_tagged(batches: Batches, form: Form) -> Iterator[str] | Iterator[bytes]:
    return _WRITERS[form.to](batches, form)


def _write_text(batches: Batches, form: Form) -> Iterator[str]:
    for item in chain.from_iterable(batches):
        if item.rankings is None:
            colours = form.types if form.for_terminal else ()
            yield texts.bracketed(texts.pieces(item.text, item.entities), colours) + "\n"
        else:
            mentions = list(zip(item.entities, item.rankings, strict=True))
            yield from typed.write_text([TypedText(item.text, mentions)], form.for_terminal)


def _write_conll(batches: Batches, form: Form) -> Iterator[str]:
    split = (sentence for batch in batches for item in batch for sentence in item.sentences)
    return sentences.write_conll(split, form.scheme)


def _write_conllu(batches: Batches, form: Form) -> Iterator[str]:
    """A record's id names its document."""
    for known, items in groupby(chain.from_iterable(batches), lambda item: item.id):
        waiting = deque[Entity]()
        name = "" if known is None else spelled(known)
        yield from sentences.write_conllu(
            _sentences(items, waiting), form.scheme, name, iter(waiting.popleft, None)
        )


def _sentences(items: Iterable[Item], waiting: deque[Entity]) -> Iterator[Sentence]:
    """Each item's entities are added to `waiting` before its sentences are yielded."""
    for item in items:
        waiting += item.entities
        yield from item.sentences


_WRITERS: dict[To, Callable[[Batches, Form], Iterator[str] | Iterator[bytes]]] = {
    "jsonl": tables.write_jsonl,
    "parquet": tables.write_parquet,
    "sheet": tables.write_sheet,
    "csv": tables.write_csv,
    "text": _write_text,
    "html": texts.write_html,
    "conll": _write_conll,
    "conllu": _write_conllu,
    "label-studio": annotation.write_label_studio,
    "doccano": annotation.write_doccano,
}
