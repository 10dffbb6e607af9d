"""The writer of each format that `tag` has."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby

from entitype.formats.json_lines import value_as_text
from entitype.formats.output import annotation, sentences, structured, texts, typed
from entitype.formats.output.output_format import Batches, OutputFormat, To
from entitype.formats.results import Entity, TaggedItem, TypedText
from entitype.formats.sentences import Sentence


def write_tagged(batches: Batches, output_format: OutputFormat) -> Iterator[str] | Iterator[bytes]:
    return _WRITERS[output_format.to](batches, output_format)


def _write_text(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    for item in chain.from_iterable(batches):
        if item.rankings is None:
            colours = output_format.types if output_format.for_terminal else ()
            yield texts.bracketed(texts.segments(item.text, item.entities), colours) + "\n"
        else:
            mentions = list(zip(item.entities, item.rankings, strict=True))
            yield from typed.write_text(
                [TypedText(item.text, mentions)], output_format.for_terminal
            )


def _write_conll(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    split = (sentence for batch in batches for item in batch for sentence in item.sentences)
    return sentences.write_conll(split, output_format.scheme)


def _write_conllu(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    """A record's id names its document."""
    for known, items in groupby(chain.from_iterable(batches), lambda item: item.id):
        waiting = deque[Entity]()
        name = "" if known is None else value_as_text(known)
        yield from sentences.write_conllu(
            _sentences(items, waiting), output_format.scheme, name, iter(waiting.popleft, None)
        )


def _sentences(items: Iterable[TaggedItem], waiting: deque[Entity]) -> Iterator[Sentence]:
    """Each item's entities are added to `waiting` before its sentences are yielded."""
    for item in items:
        waiting += item.entities
        yield from item.sentences


_WRITERS: dict[To, Callable[[Batches, OutputFormat], Iterator[str] | Iterator[bytes]]] = {
    "jsonl": structured.write_jsonl,
    "parquet": structured.write_parquet,
    "sheet": structured.write_sheet,
    "csv": structured.write_csv,
    "text": _write_text,
    "html": texts.write_html,
    "conll": _write_conll,
    "conllu": _write_conllu,
    "label-studio": annotation.write_label_studio,
    "doccano": annotation.write_doccano,
}
