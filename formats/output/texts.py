"""Tagged texts for terminals and browsers."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from urllib.parse import quote

from entitype.common.templates import template
from entitype.formats.json_lines import value_as_text
from entitype.formats.output.entities import identity
from entitype.formats.output.output_format import Batches, OutputFormat
from entitype.formats.results import Entity

Segments = list[tuple[str, Entity | None]]

_ANSI_COLOURS = (36, 33, 32, 35, 34, 31)
# Escape sequences and overrides of the writing direction would act on a terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_html(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    """One page that needs no other file and runs no script."""
    page = template(__file__, "page.html.jinja")
    numbers = {name: number for number, name in enumerate(output_format.types)}
    texts = (
        (
            item.number,
            "" if item.id is None else value_as_text(item.id),
            segments(item.text, item.entities),
        )
        for batch in batches
        for item in batch
    )
    address = partial(_address, output_format.wiki or "")
    stream = page.stream(
        texts=texts,
        types=numbers,
        id_name=output_format.id_name,
        identity=identity,
        address=address,
    )
    stream.enable_buffering(200)
    return stream


def _address(wiki: str, entity: Entity) -> str:
    """The URL of the entity's article, or an empty string."""
    if entity.title and wiki.lower().startswith(("http://", "https://")):
        return wiki + quote(entity.title.replace(" ", "_"), safe="/:,()")
    return ""


def segments(text: str, entities: Iterable[Entity]) -> Segments:
    """The whole text, as its entities and the stretches between them."""
    found: Segments = []
    at = 0
    for entity in entities:
        # Two tokens of one written word, as in "del", can lie in two entities.
        start = max(at, entity.start)
        found += [(text[at:start], None), (text[start : entity.end], entity)]
        at = entity.end
    return [*found, (text[at:], None)]


def bracketed(parts: Segments, types: Sequence[str]) -> str:
    """`[Ada Berg PER] left`, coloured by any `types` where standard output is a terminal.

    An id or a title follows the type, as in `[Berg PER = Ada Berg]`.
    """
    wanted = sys.stdout.isatty() or os.environ.get("FORCE_COLOR")
    coloured = types and wanted and not os.environ.get("NO_COLOR")
    line = []
    for segment, entity in parts:
        segment = escape_controls(segment)
        if entity and coloured:
            colour = _ANSI_COLOURS[types.index(entity.type) % len(_ANSI_COLOURS)]
            segment = f"\x1b[{colour}m[\x1b[1m{segment}\x1b[22m {_label(entity)}]\x1b[0m"
        elif entity:
            segment = f"[{segment} {_label(entity)}]"
        line.append(segment)
    return "".join(line)


def _label(entity: Entity) -> str:
    which = " ".join(identity(entity).split())
    return escape_controls(f"{entity.type} = {which}".lstrip() if which else entity.type)


def escape_controls(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
