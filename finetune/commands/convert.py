"""`entitype convert`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from entitype.common.errors import InputError
from entitype.common.progress import warn
from entitype.formats.flags import OutOption, SchemeOption, destination, reads_files
from entitype.formats.labelled import ReadOptions
from entitype.formats.labelled.automatic_labels import (
    FORMATS_WITH_MARKS,
    has_automatic_labels,
    with_marks,
)
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.reading import SentenceStream
from entitype.formats.output.annotation import doccano_line
from entitype.formats.output.sentences import WRITERS, as_parquet, warn_of_losses
from entitype.formats.sentences import Sentence


@reads_files
def convert(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Labelled sentences.")],
    to: Annotated[
        Literal["jsonl", "tags", "doccano", "conll", "conllu", "csv", "parquet"],
        typer.Option(help="The output's format."),
    ] = "jsonl",
    out: OutOption = None,
    scheme: SchemeOption = "iob2",
    *,
    read: ReadOptions,
) -> None:
    """Write a labelled file in another format."""
    if to == "parquet" and out is None:
        raise InputError("Parquet is a binary format. Name its file with --out.")
    output = destination(out, file)
    reading = SentenceStream(file, read, as_written=to == "doccano")
    sentences = list(reading)
    reading.announce()
    warn_of_losses(sentences, to, scheme)
    is_automatic = has_automatic_labels(file, read)
    if is_automatic and to not in FORMATS_WITH_MARKS:
        warn(f"{to} cannot say that a program made these labels. jsonl, conll and conllu can.")
    if to == "parquet":
        output.write([as_parquet(sentences, scheme)])
    elif to == "doccano":
        output.write(_doccano_records(sentences))
    else:
        written = "".join(WRITERS[to](sentences, scheme))
        is_marked = is_automatic and to in FORMATS_WITH_MARKS
        output.write([with_marks(written, to) if is_marked else written])


def _doccano_records(sentences: Sequence[Sentence]) -> Iterator[str]:
    """Keep each sentence's own text and ids. doccano needs the same keys in every record."""
    has_ids = all("id" in (sentence.ids or {}) for sentence in sentences)
    has_others = any((sentence.ids or {}).keys() - ["id"] * has_ids for sentence in sentences)
    for sentence in sentences:
        text, offsets = sentence.surface or surface_of(sentence.tokens)
        spans = [(offsets[s.start][0], offsets[s.end - 1][1], s.type) for s in sentence.entities]
        ids = dict(sentence.ids or {})
        own = {"id": ids.pop("id")} if has_ids else {}
        yield doccano_line(own | ({"fields": ids} if has_others else {}), text, spans)
