"""Tagged texts for programs, spreadsheets, terminals and browsers."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from entitype.common.templates import template
from entitype.finetune.output.annotation import write_doccano, write_label_studio
from entitype.finetune.output.json_lines import json_line, rounded
from entitype.finetune.output.sentences import csv_rows
from entitype.finetune.tagger.results import Entity, Item

Writer = Callable[[Iterable[Item], Sequence[str]], Iterator[str]]
Pieces = list[tuple[str, Entity | None]]

_ANSI_COLOURS = (36, 33, 32, 35, 34, 31)
# Escape sequences and overrides of the writing direction would act on a terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_jsonl(items: Iterable[Item], types: Sequence[str]) -> Iterator[str]:
    for text, entities, number, certainty in items:
        rank = {} if certainty is None else {"item": number, "certainty": rounded(certainty)}
        found = [_rounded(entity)._asdict() for entity in entities]
        yield json_line({"text": text, "entities": found, **rank})


def write_csv(items: Iterable[Item], types: Sequence[str]) -> Iterator[str]:
    """An entity a row."""
    yield "\ufeff" + csv_rows([["item", *Entity._fields]])
    for item in items:
        yield csv_rows([item.number, *_rounded(entity)] for entity in item.entities)


def write_text(items: Iterable[Item], types: Sequence[str]) -> Iterator[str]:
    for item in items:
        yield bracketed(pieces(item.text, item.entities), types) + "\n"


def write_html(items: Iterable[Item], types: Sequence[str]) -> Iterator[str]:
    """One page that needs no other file and runs no script."""
    page = template(__file__, "page.html.jinja")
    numbers = {name: number for number, name in enumerate(types)}
    texts = ((item.number, pieces(item.text, item.entities)) for item in items)
    stream = page.stream(texts=texts, types=numbers)
    stream.enable_buffering(200)
    return stream


WRITERS: dict[str, Writer] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "text": write_text,
    "html": write_html,
    "label-studio": write_label_studio,
    "doccano": write_doccano,
}


def pieces(text: str, entities: Iterable[Entity]) -> Pieces:
    """The whole text, as its entities and the stretches between them."""
    found: Pieces = []
    at = 0
    for entity in entities:
        # Two tokens of one written word, as in "del", can lie in two entities.
        start = max(at, entity.start)
        found += [(text[at:start], None), (text[start : entity.end], entity)]
        at = entity.end
    return [*found, (text[at:], None)]


def bracketed(parts: Pieces, types: Sequence[str]) -> str:
    """`[Ada Berg PER] left`, coloured by type where standard output is a terminal."""
    wanted = sys.stdout.isatty() or os.environ.get("FORCE_COLOR")
    coloured = wanted and not os.environ.get("NO_COLOR")
    line = []
    for piece, entity in parts:
        piece = visible(piece)
        if entity and coloured:
            colour = _ANSI_COLOURS[types.index(entity.type) % len(_ANSI_COLOURS)]
            piece = f"\x1b[{colour}m[\x1b[1m{piece}\x1b[22m {visible(entity.type)}]\x1b[0m"
        elif entity:
            piece = f"[{piece} {visible(entity.type)}]"
        line.append(piece)
    return "".join(line)


def visible(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _rounded(entity: Entity) -> Entity:
    return entity._replace(score=rounded(entity.score))
