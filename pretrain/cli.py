"""The `pretrain` command."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.common.cli import ConfigOption, EncodingOption, SeedOption, SetOption
from entitype.common.errors import InputError


def pretrain(
    corpus: Annotated[
        Path, typer.Option(metavar="DIR", help="A folder made by `entitype corpus build`.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the encoder, log and checkpoints go.")
    ],
    config: ConfigOption = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=0, help="Steps to train, in place of --set tokens=N. 0 leaves it untrained."
        ),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(metavar="ENCODER", help="Start from this encoder, not from random weights."),
    ] = None,
    backbone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A Hugging Face encoder to train on, by id or folder."),
    ] = None,
    probe: Annotated[
        str | None,
        typer.Option(metavar="TRAIN,DEV", help="Score a quick tagger on these at each validation."),
    ] = None,
    encoding: EncodingOption = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="CHECKPOINT", help="Only write this checkpoint as an encoder."),
    ] = None,
    deepspeed_config: Annotated[
        Path | None,
        typer.Option(
            "--deepspeed-config",
            "--deepspeed_config",
            metavar="FILE.json",
            help="Your own DeepSpeed configuration.",
        ),
    ] = None,
    prepare: Annotated[
        bool, typer.Option("--prepare", help="Only copy the corpus into the data cache.")
    ] = False,
    set_aside: Annotated[
        bool,
        typer.Option(
            "--set-aside", help="With --prepare: if --out holds another run, move it to OUT.1."
        ),
    ] = False,
    overrides: SetOption = None,
    seed: SeedOption = None,
    _local_rank: Annotated[  # the deepspeed launcher passes it, and also sets LOCAL_RANK
        int | None, typer.Option("--local_rank", "--local-rank", hidden=True)
    ] = None,
) -> None:
    """Train an encoder on a corpus. The same command resumes.

    The presets are mini (the default), transformer, base, small, paper, cluster and tiny. On TERM
    or USR1 the run saves, and ends with exit status 75.
    """
    from entitype.pretrain.run.signals import stop_requests

    if set_aside and not prepare:
        raise InputError("--set-aside needs --prepare, so that no rank starts before it is done.")
    if export:
        from entitype.pretrain.training.exporting import export_checkpoint

        export_checkpoint(export, corpus, out, backbone=backbone, start_from=start_from)
        return
    with stop_requests() as stop:
        from entitype.pretrain import settings
        from entitype.pretrain.run.plan import TrainingPlan
        from entitype.pretrain.training.start import prepare_data, run, set_other_run_aside

        flags = {
            "steps": steps,
            "seed": seed,
            "start_from": start_from,
            "backbone": backbone,
            "probe": probe,
            "encoding": encoding,
            "deepspeed_config": deepspeed_config,
        }
        chosen = settings.load(config, overrides or (), flags, language=_language(corpus))
        plan = TrainingPlan.make(chosen, corpus, out)
        if set_aside:
            set_other_run_aside(plan)
        finished = prepare_data(plan, stop) if prepare else run(plan, stop)
    if not finished:
        raise typer.Exit(settings.STOPPED_STATUS)


def _language(corpus: Path) -> str | None:
    from entitype.common.shards import CORPUS

    return CORPUS.read(corpus).get("language")
