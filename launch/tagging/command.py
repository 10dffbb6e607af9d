"""`entitype tag`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from entitype.common.cli import TaskShare
from entitype.common.errors import InputError
from entitype.common.output import Destination
from entitype.common.progress import warn
from entitype.formats.flags import (
    DeviceOption,
    FindOption,
    JoinLinesOption,
    LinkOption,
    MinScoreOption,
    NamesOption,
    SchemeOption,
    TaggerArgument,
    TopOption,
    files_behind,
    reads_files,
)
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.output.output_format import BY_TOKEN, WITH_FINE_TYPES, OutputFormat, To
from entitype.formats.results import NameListOptions, Tagging
from entitype.formats.type_names import read_find
from entitype.pipeline.cli import refuse_misspelled, split_arguments


@reads_files
def tag(
    context: typer.Context,
    tagger: TaggerArgument,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE... [BEAM OPTIONS]",
            help="Plain text, JSON Lines, CSV, Parquet or tokenised files; globs and folders too. "
            "Default: standard input.",
            show_default=False,
        ),
    ] = None,
    find: FindOption = None,
    listed: NamesOption = None,
    link: LinkOption = None,
    to: Annotated[
        To | None, typer.Option(help="The output's format. Default: jsonl.", show_default=False)
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|DIR/",
            help="Write here, not to standard output. A folder gets shards, and the same command "
            "resumes it.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Tag in N processes of one thread each.")
    ] = None,
    min_score: MinScoreOption = 0.0,
    join_lines: JoinLinesOption = False,
    scheme: SchemeOption = "iob2",
    least_certain: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Give only the N least certain texts, the least certain first."
        ),
    ] = None,
    types: Annotated[
        str | None,
        typer.Option(
            metavar="ENCODER", help="Add this encoder's fine-grained types to each entity."
        ),
    ] = None,
    top: TopOption = 3,
    device: DeviceOption = None,
    phase: Annotated[
        Literal["plan", "tag", "finish"] | None,
        typer.Option(help="Run one phase of a folder's job."),
    ] = None,
    task: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run part I, from 0, of N of the tag phase.")
    ] = None,
    *,
    read: ReadOptions,
) -> None:
    """Find the entities in text. Each record keeps its fields, and gains `entities`."""
    from entitype.formats.documents.inputs import find_files
    from entitype.runtime.request import Request

    names, beam_args = split_arguments([tagger, *(arguments or [])])
    refuse_misspelled(beam_args, context)
    is_folder = bool(out and (out.endswith("/") or "://" in out or Path(out).expanduser().is_dir()))
    if not is_folder and (beam_args or phase or task):
        flag = beam_args[0] if beam_args else "--phase" if phase else "--task"
        raise InputError(
            f"{flag} is no option of `tag` here. See --help. Beam's options, --phase and --task "
            "need a folder as --out, such as tagged/."
        )
    if not names or (task and phase != "tag"):
        raise InputError("--task needs --phase tag." if names else "Name the tagger first.")
    if not to and out and out.endswith((".csv", ".html", ".conll", ".conllu")):
        warn(f"{out} gets JSON Lines. For another format, add --to, as in --to csv.")
    to = to or ("parquet" if out and out.rstrip("/").endswith(".parquet") else "jsonl")
    _check_together(to, out, is_folder, least_certain, types)
    tagging = Tagging(
        names[0],
        device,
        types,
        top,
        min_score,
        join_lines,
        assessed=bool(least_certain) or to == "label-studio",
        by_token=to in BY_TOKEN,
        one_thread=bool(workers or beam_args),
        find=tuple(read_find(find, read.encoding).items()) if find else (),
        names=NameListOptions.of(listed, read),
        link=link,
    )
    if to in ("conll", "doccano") and (tagging.lists or link):
        warn(f"{to} has no place for ids or titles. conllu and label-studio keep them.")
    files = find_files(names[1:] or ["-"])
    request = Request(
        files,
        read,
        tagging,
        OutputFormat(to, scheme, bool(least_certain), bool(types), ids=bool(tagging.lists)),
    )
    inputs = [
        *names[1:],
        *tagging.lists,
        *(str(name) for file in files for name in files_behind(file)),
    ]
    if not (out and is_folder):
        from entitype.launch.tagging.workers import start_workers
        from entitype.runtime.stream import tag_stream

        output = Destination(Path(out) if out else None, inputs)
        with ExitStack() as stack:
            output_format, tag_all = start_workers(
                tagging, request.output_format, workers or 1, stack
            )
            request, live = request._replace(output_format=output_format), (workers or 1) == 1
            return tag_stream(request, output, tag_all, live=live, least=least_certain)

    from entitype.launch.tagging.folder import tag_folder

    share = TaskShare.parse(task) if task else None
    if manifest := tag_folder(
        request, out, inputs, workers=workers, phase=phase, share=share, beam_args=beam_args
    ):
        counts, shards = manifest["counts"], len(manifest["shards"])
        print(
            f"{out}: {counts['records']:,} records, {counts['without_text']:,} of them without "
            f"text, and {counts['entities']:,} entities, in {shards:,} shards."
        )
    return None


def _check_together(
    to: To, out: str | None, is_folder: bool, least_certain: int | None, types: str | None
) -> None:
    if to == "parquet" and not out:
        raise InputError("Parquet is no text. Name its file or folder with --out.")
    if types and to not in WITH_FINE_TYPES:
        raise InputError(f"--types cannot write {to}. Give --to {' or '.join(WITH_FINE_TYPES)}.")
    if least_certain and is_folder:
        raise InputError("--least-certain ranks the whole input. Give a file as --out.")
    if least_certain and (types or to in BY_TOKEN):
        other = "--types" if types else f"--to {to}"
        raise InputError(
            f"--least-certain does not go with {other}. Write the texts with --to jsonl first, "
            "and tag that file."
        )
