"""`entitype serve` and `python -m entitype.runtime serve`."""

import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Annotated

import typer

from entitype.common.cli import EncodingOption
from entitype.common.errors import InputError
from entitype.common.records.options import RecordOptions
from entitype.common.settings import check_settings
from entitype.formats.flags import (
    DeviceOption,
    FindOption,
    JoinLinesOption,
    LinkOption,
    MinScoreOption,
    NamesOption,
    TaggerArgument,
)
from entitype.formats.limits import TEXT_CHARACTERS
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import NameListOptions, Tagging
from entitype.formats.type_names import read_find
from entitype.runtime.serving.limits import Limits

if TYPE_CHECKING:
    from entitype.runtime.batches import BatchTagger

_LIMITS = Limits()


def serve_command(
    load: Callable[[Tagging], "BatchTagger"], without: Collection[str] = ()
) -> Callable[..., None]:
    """Make the `serve` command around a loader, `without` the flags that it does not support."""

    def serve(
        tagger: TaggerArgument,
        port: Annotated[
            int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
        ] = 8000,
        host: Annotated[
            str, typer.Option(metavar="ADDRESS", help="Any but localhost needs $ENTITYPE_TOKEN.")
        ] = "127.0.0.1",
        without_token: Annotated[
            bool, typer.Option("--without-token", help="Let other machines in with no token.")
        ] = False,
        find: FindOption = None,
        names: NamesOption = None,
        columns: Annotated[
            str | None,
            typer.Option(metavar="ROLE=COLUMN,...", help="A list's columns for name, type and id."),
        ] = None,
        link: LinkOption = None,
        min_score: MinScoreOption = 0.0,
        join_lines: JoinLinesOption = False,
        device: DeviceOption = None,
        encoding: EncodingOption = None,
        max_bytes: Annotated[
            int, typer.Option(min=1, metavar="N", help="The largest body of a request.")
        ] = _LIMITS.body_bytes,
        max_characters: Annotated[
            int, typer.Option(min=1, max=TEXT_CHARACTERS, metavar="N", help="The longest text.")
        ] = _LIMITS.text_characters,
        max_queue: Annotated[
            int, typer.Option(min=1, metavar="N", help="The most requests that may wait.")
        ] = _LIMITS.queue,
    ) -> None:
        """Answer POST /tag over HTTP, with a page on which to try a text."""
        from entitype.runtime.serving.access import Access
        from entitype.runtime.serving.server import run_server

        read = check_settings(RecordOptions, {"encoding": encoding, "columns": columns or {}})
        tagging = Tagging(
            tagger,
            device,
            min_score=min_score,
            join_lines=join_lines,
            find=tuple(read_find(find, read.encoding).items()) if find else (),
            names=NameListOptions.of(names, read),
            link=link,
        )
        access = Access.of(host, without_token=without_token)
        with access.listen(port) as listener:
            loaded = load(tagging)
            if loaded.needs:
                raise InputError(
                    f"{tagger} reads dependency trees or parts of speech, and plain text has none. "
                    "Train it with --set parser=spacy:NAME, or with a model and features that "
                    "need none."
                )
            limits = Limits(max_bytes, max_characters, max_queue)
            output_format = loaded.completed(OutputFormat(ids=bool(tagging.lists)))
            run_server(loaded.tag, output_format, listener, access, limits)

    kept = [one for one in inspect.signature(serve).parameters.values() if one.name not in without]
    serve.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    return serve
