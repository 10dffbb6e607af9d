"""`entitype tag`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from entitype.common.errors import InputError
from entitype.finetune.commands.flags import (
    DeviceOption,
    OutOption,
    SchemeOption,
    TaggerArgument,
    TopOption,
    destination,
    reads_files,
)
from entitype.finetune.data.options import ReadOptions


@reads_files
def tag(
    tagger: TaggerArgument,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Plain text, or a tokenised file. Default: standard input.",
            show_default=False,
        ),
    ] = Path("-"),
    to: Annotated[
        Literal["jsonl", "text", "html", "csv", "conll", "conllu", "label-studio", "doccano"],
        typer.Option(help="The output's format."),
    ] = "jsonl",
    out: OutOption = None,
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
    *,
    read: ReadOptions,
) -> None:
    """Find the entities in text. Each line in gives a line out."""
    output = destination(out, file)

    from entitype.common.tensors.devices import job_device
    from entitype.finetune.data.inputs import batches_to_tag
    from entitype.finetune.output import sentences, texts, typed
    from entitype.finetune.tagger import batches as running
    from entitype.finetune.tagger.api import Tagger
    from entitype.finetune.tagger.mention_types import typed_texts
    from entitype.finetune.tagger.results import MarkedText
    from entitype.pretrain import Encoder

    if types and to not in typed.WRITERS:
        raise InputError(f"--types cannot write {to}. Give --to {' or '.join(typed.WRITERS)}.")
    if least_certain and (types or to not in texts.WRITERS):
        other = "--types" if types else f"--to {to}"
        raise InputError(
            f"--least-certain does not go with {other}. Write the texts with --to jsonl first, "
            "and tag that file."
        )
    model = Tagger.load(tagger, job_device(device))
    batches = batches_to_tag(file, read)
    if types:
        encoder = Encoder.load(types, device)
        tagged = (running.tagged_items(model, [batch]) for batch in batches)
        marked = ([MarkedText(item.text, item.entities) for item in items] for items in tagged)
        output.write(typed.WRITERS[to](typed_texts(encoder, marked, top)))
    elif to in texts.WRITERS:
        assessed = bool(least_certain) or to == "label-studio"
        items = running.tagged_items(model, batches, assessed=assessed)
        chosen = running.least_certain(items, least_certain) if least_certain else items
        output.write(texts.WRITERS[to](chosen, model.types))
    else:
        output.write(sentences.WRITERS[to](running.tagged_sentences(model, batches), scheme))
