"""`entitype export`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.formats.flags import FindOption, LinkOption, TaggerArgument, reads_files
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.type_names import read_find


@reads_files
def export(
    tagger: TaggerArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the exported tagger goes.")],
    find: FindOption = None,
    int8: Annotated[
        bool, typer.Option("--int8", help="Use 8-bit weights. Fails if accuracy drops.")
    ] = False,
    check: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Text to check the export on. Default: a built-in sample."
        ),
    ] = None,
    link: LinkOption = None,
    link_megabytes: Annotated[
        float, typer.Option(min=0.001, metavar="N", help="The size limit of --link's table.")
    ] = 100,
    *,
    read: ReadOptions,
) -> None:
    """Write a tagger as ONNX, which runs without torch."""
    types = read_find(find, read.encoding) if find else {}

    from entitype.finetune.export.links import pruned_table

    links = None if link is None else pruned_table(link, link_megabytes)

    from entitype.finetune.export.run import export_tagger

    found, megabytes = export_tagger(
        tagger, out, find=types, int8=int8, check=check, read=read, links=links
    )
    print(
        f"{out}: {megabytes:,.1f} MB, agreement F1 {found.percent:.2f} on {found.agreement.gold:,} "
        f"entities, {found.speed:,.0f} words a second against the original's "
        f"{found.original_speed:,.0f}"
    )
