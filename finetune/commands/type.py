"""`entitype type`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.formats.flags import (
    DeviceOption,
    MentionsArgument,
    MentionsToOption,
    OutOption,
    TopOption,
    destination,
    reads_files,
)
from entitype.formats.labelled.options import ReadOptions


@reads_files
def type_mentions(
    encoder: Annotated[
        str, typer.Argument(metavar="ENCODER", help="An encoder's folder, or its Hugging Face id.")
    ],
    file: MentionsArgument = Path("-"),
    to: MentionsToOption = "jsonl",
    top: TopOption = 3,
    out: OutOption = None,
    device: DeviceOption = None,
    *,
    read: ReadOptions,
) -> None:
    """Rank fine-grained types for marked mentions. It needs no labelled data."""
    output = destination(out, file)

    from entitype.common.tensors.devices import job_device
    from entitype.finetune.tagger.mention_types import typed_texts
    from entitype.formats.documents.marked import marked_batches
    from entitype.formats.output.typed import WRITERS
    from entitype.pretrain import Encoder

    model = Encoder.load(encoder, job_device(device))
    output.write(WRITERS[to](typed_texts(model, marked_batches(file, read), top)))
