"""`python -m entitype.runtime tag`."""

from functools import partial
from itertools import starmap
from typing import Annotated

import typer

from entitype.common.errors import InputError
from entitype.common.memory import collect_rarely
from entitype.common.output import Destination
from entitype.formats.flags import (
    JoinLinesOption,
    LinkOption,
    MinScoreOption,
    NamesOption,
    OutOption,
    files_behind,
    reads_files,
)
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import NameListOptions, Tagging


@reads_files
def tag(
    tagger: Annotated[
        str,
        typer.Argument(
            metavar="DIR", help="An exported tagger, by folder or hub id; or names:FILE."
        ),
    ],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...",
            help="Plain text, JSON Lines, CSV or tokenised files. Default: standard input.",
            show_default=False,
        ),
    ] = None,
    listed: NamesOption = None,
    link: LinkOption = None,
    out: OutOption = None,
    min_score: MinScoreOption = 0.0,
    join_lines: JoinLinesOption = False,
    *,
    read: ReadOptions,
) -> None:
    """Find the entities in text, and write JSON Lines as `entitype tag` does."""
    collect_rarely()
    from entitype.formats.documents.inputs import find_files
    from entitype.runtime.loading import load
    from entitype.runtime.request import Request
    from entitype.runtime.stream import tag_stream

    files = find_files(names or ["-"])
    tagging = Tagging(
        tagger,
        min_score=min_score,
        join_lines=join_lines,
        names=NameListOptions.of(listed, read),
        link=link,
    )
    behind = (one for file in files for one in files_behind(file))
    output = Destination(out, [*(names or ()), *tagging.lists, *behind])
    if out and out.suffix == ".parquet":
        raise InputError(f"The small install writes only JSON Lines. Give {out} another ending.")
    try:
        loaded = load(tagging)
        tag_stream(
            Request(files, read, tagging, loaded.completed(OutputFormat(ids=bool(tagging.lists)))),
            output,
            partial(starmap, loaded.tag),
        )
    except ModuleNotFoundError as error:
        if error.name not in ("pyarrow", "datasets"):
            raise
        raise InputError(
            f"The small install reads no Parquet or Arrow files. Run `pip install {error.name}`."
        ) from None
