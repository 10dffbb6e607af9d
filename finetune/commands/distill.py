"""`entitype distill`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.common.cli import ConfigOption, SeedOption, SetOption
from entitype.common.errors import InputError
from entitype.finetune import settings as tagger_settings
from entitype.formats.flags import (
    EpochsOption,
    FindOption,
    JoinLinesOption,
    SupplyOption,
    TestOption,
    as_settings,
    reads_files,
)
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.type_names import read_find

_SENTENCES = 30_000


@reads_files
def distill(
    teacher: Annotated[
        str, typer.Argument(help="A tagger, classifier or encoder, by folder or hub id.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the student goes.")],
    find: FindOption = None,
    text: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Unlabelled text of your own.")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A corpus to take unlabelled sentences from.")
    ] = None,
    sentences: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many to take from --corpus. Default: {_SENTENCES:,}."),
    ] = None,
    join_lines: JoinLinesOption = False,
    train: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Labelled sentences to learn from too.")
    ] = None,
    supply: SupplyOption = None,
    dev: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Picks the best epoch. Default: the teacher's labels."),
    ] = None,
    test: TestOption = None,
    features: Annotated[
        str | None, typer.Option(metavar="SPEC,...", help="The student's features, as in `train`.")
    ] = None,
    epochs: EpochsOption = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
    *,
    read: ReadOptions,
) -> None:
    """Train a fast tagger on text that a slow one labels. The same command resumes."""
    if not text and not corpus:
        raise InputError("The teacher needs text to label. Give --text FILE or --corpus DIR.")
    if sentences and not corpus:
        raise InputError("--sentences counts those of --corpus. All of --text is used.")
    types = read_find(find, read.encoding) if find else None
    flags = {"features": features, "epochs": epochs, "seed": seed, "supply": supply}
    flags |= as_settings(read)
    settings = tagger_settings.load(config or tagger_settings.STUDENT, overrides or (), flags)

    from entitype.finetune.distillation.run import DistillationData, distill
    from entitype.finetune.tagger.scores import SCORE_NAMES

    data = DistillationData(
        corpus, sentences or _SENTENCES, text or [], train or [], dev, test, join_lines
    )
    results = distill(teacher, data, settings, out, find=types)
    for name, (scores, speed) in zip((teacher, out), results, strict=True):
        figures = "".join(f"{SCORE_NAMES[key]} {f1:.2f}, " for key, f1 in scores.items())
        print(f"{name}: {figures}{speed:,.0f} words a second")
