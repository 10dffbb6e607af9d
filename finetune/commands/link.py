"""`entitype link`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from entitype.formats.flags import (
    MentionsArgument,
    MentionsToOption,
    OutOption,
    destination,
    reads_files,
)
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.results import TaggedText


@reads_files
def link(
    corpus: Annotated[
        str, typer.Argument(metavar="CORPUS", help="A corpus, or a tagger exported with --link.")
    ],
    file: MentionsArgument = Path("-"),
    to: MentionsToOption = "jsonl",
    out: OutOption = None,
    *,
    read: ReadOptions,
) -> None:
    """Give each marked mention the title of its article. It needs no model."""
    output = destination(out, file)

    from entitype.formats.documents.marked import mention_batches
    from entitype.formats.output.linked import WRITERS
    from entitype.runtime.linking.linker import Linker

    linker = Linker.load(corpus)

    def linked() -> Iterator[TaggedText]:
        for batch in mention_batches(file, read):
            linker.link_parts((one.entities, one.document) for one in batch)
            yield from (TaggedText(one.text, one.entities) for one in batch)

    output.write(WRITERS[to](linked()))
