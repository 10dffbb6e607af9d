"""`entitype train`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.common.cli import ConfigOption, SeedOption, SetOption
from entitype.finetune import settings as tagger_settings
from entitype.finetune.settings import DEFAULT_FEATURES, FEATURE_ARGUMENTS, FeatureSpec
from entitype.formats.flags import (
    EpochsOption,
    FindOption,
    SupplyOption,
    TestOption,
    as_settings,
    reads_files,
)
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.type_names import read_find

_FEATURES = ", ".join(str(FeatureSpec(*pair)) for pair in FEATURE_ARGUMENTS.items())


@reads_files
def train(
    train: Annotated[
        list[str],
        typer.Option(metavar="FILE...", help="Labelled sentences. Several files are one corpus."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the tagger goes.")],
    dev: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Picks the best epoch. Default: a part of --train."),
    ] = None,
    test: TestOption = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"One of {', '.join(DEFAULT_FEATURES)}.")
    ] = None,
    features: Annotated[
        str | None, typer.Option(metavar="SPEC,...", help=f"Any of {_FEATURES}.")
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Continue this tagger, or fine-tune this encoder."),
    ] = None,
    find: FindOption = None,
    supply: SupplyOption = None,
    allow_forgetting: Annotated[
        bool | None,
        typer.Option("--allow-forgetting", help="Continue without the tagger's earlier files."),
    ] = None,
    epochs: EpochsOption = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
    *,
    read: ReadOptions,
) -> None:
    """Train a tagger on a labelled file. The same command resumes."""
    flags = {"model": model, "features": features, "epochs": epochs, "seed": seed}
    flags |= {"start_from": start_from, "supply": supply, "allow_forgetting": allow_forgetting}
    described = {"inputs.descriptions": read_find(find, read.encoding)} if find else {}
    settings = tagger_settings.load(config, overrides or (), flags | described | as_settings(read))

    from entitype.finetune.tagger.scores import named_scores, old_types_summary
    from entitype.finetune.training.run import train_tagger

    metrics = train_tagger(settings, out, train=train, dev=dev, test=test)
    scores = [f"{name} {f1:.2f}" for name, f1 in named_scores(metrics).items()]
    if changes := old_types_summary(metrics):
        print(changes)
    print(f"{out}: {', '.join(scores)}")
