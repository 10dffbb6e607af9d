"""The flags that say how to read a file, shared by every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from entitype.common.output import Destination
from entitype.common.settings import check_settings
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.tags import Scheme

# A field of ReadOptions: its flag, the flag's placeholder (none for a switch), and its help.
_FLAGS = {
    "format": (
        "--from",
        "FORMAT",
        "Read as columns, json, xml, brat, pubtator, parquet or text. Detected by default.",
    ),
    "columns": (
        "--columns",
        "ROLE=COLUMN,...",
        "Each role's column, as in word=2,tag=4: by number, header, JSON key or MISC key.",
    ),
    "labels": ("--labels", "O,B-PER,...", "The names of integer tags, from 0."),
    "encoding": ("--encoding", "NAME", "The encoding of non-Unicode files, such as koi8-r."),
    "separator": ("--separator", "CHAR", "tab, space, comma, semicolon or any one character."),
    "quotes": ("--quotes/--no-quotes", None, "Whether cells are quoted as spreadsheets do it."),
    "plain_tags": ("--plain-tags", None, "Every tag but O is a type, with no B- or I- prefix."),
    "inclusive_ends": ("--inclusive-ends", None, "A span's end is its last token or character."),
    "offsets": (
        "--offsets",
        "UNIT",
        "The unit of offsets: tokens, characters, utf-16, bytes and others. Detected by default.",
    ),
    "nested": ("--nested", "shortest|longest", "Which of two overlapping entities to keep."),
    "use_predictions": (
        "--use-predictions",
        None,
        "Take Label Studio's predictions as labels where a task has no annotation.",
    ),
    "max_tokens": ("--max-tokens", "N", "Cut longer sentences, at punctuation where possible."),
}

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
TaggerArgument = Annotated[
    str,
    typer.Argument(
        metavar="DIR", help="A tagger, classifier or encoder, by folder or hub id; or names:FILE."
    ),
]
FindOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TYPE,...|FILE",
        help="The types for an encoder to find, each as a name or as TYPE=description.",
    ),
]
NamesOption = Annotated[
    str | None,
    typer.Option(
        "--names",
        metavar="FILE",
        help="A list of names, whose matches win over the tagger's and give ids.",
    ),
]
DeviceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="cpu or cuda. Default: whichever is fastest.")
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")
]
TestOption = Annotated[
    str | None, typer.Option(metavar="FILE", help="A labelled file, scored once after training.")
]
SupplyOption = Annotated[
    str | None,
    typer.Option(
        metavar="TYPE,...",
        help="Types that a file leaves unmarked, for the earlier tagger to fill in.",
    ),
]
EpochsOption = Annotated[int | None, typer.Option(help="The maximum number of epochs.")]
SchemeOption = Annotated[Scheme, typer.Option(help="The scheme of the tags that are written.")]
JoinLinesOption = Annotated[
    bool, typer.Option("--join-lines", help="For hard-wrapped text: split only at blank lines.")
]
MinScoreOption = Annotated[
    float,
    typer.Option(min=0, max=1, metavar="P", help="Leave out entities of a lower probability."),
]
MentionsArgument = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="Text with mentions in double square brackets, or a labelled file. "
        "Default: standard input.",
        show_default=False,
    ),
]
MentionsToOption = Annotated[
    Literal["jsonl", "text", "csv"], typer.Option(help="The output's format.")
]
LinkOption = Annotated[
    str | None,
    typer.Option(
        metavar="CORPUS", help="Give each entity the title of its article in this corpus."
    ),
]
TopOption = Annotated[int, typer.Option(min=1, help="How many fine-grained types a mention gets.")]
SurfaceFormsOption = Annotated[
    bool,
    typer.Option(
        "--surface-forms", help="Count each wording of an entity once, as WNUT 2017 does."
    ),
]


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags. It gets them in its keyword `read: ReadOptions`."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        flags = {name: arguments.pop(f"read_{name}", None) for name in _FLAGS}
        given = {name: value for name, value in flags.items() if value is not None}
        command(**arguments, read=check_settings(ReadOptions, given))

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "read"]
    for name, (flag, placeholder, help_text) in _FLAGS.items():
        option = typer.Option(flag, metavar=placeholder, help=help_text, show_default=False)
        kind: Any = str | None if placeholder else bool | None
        parameters.append(
            inspect.Parameter(
                f"read_{name}",
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind, option],
            )
        )
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags


def as_settings(read: ReadOptions) -> dict[str, Any]:
    """The flags that were given, as dotted keys under `read`, for `load_settings`."""
    return {f"read.{name}": value for name, value in read.model_dump(exclude_unset=True).items()}


def destination(out: Path | None, file: Path) -> Destination:
    return Destination(out, files_behind(file))


def files_behind(file: Path) -> list[Path]:
    """What a command reads for `file`, which may be `FOLDER:split`, or brat's with its text."""
    text = [file.with_suffix(".txt")] if file.suffix == ".ann" else []
    return [file, *text, file.parent / (file.name.partition(":")[0] or file.name)]
