"""`entitype ls`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.common.cli import ConfigOption, SeedOption, SetOption
from entitype.common.settings import load_settings
from entitype.finetune.features.ls.settings import LsSettings


def ls(
    corpus: Annotated[Path, typer.Option(metavar="DIR", help="Made by `entitype corpus build`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the vectors go.")],
    workers: Annotated[
        int | None, typer.Option(help="Threads. Only one gives reproducible vectors.")
    ] = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """Train LS vectors, each word's similarity to each entity type, for the feature ls:DIR."""
    flags = {"workers": workers, "seed": seed}
    settings = load_settings(LsSettings, config=config, overrides=overrides or (), flags=flags)

    from entitype.finetune.features.ls.training import train_ls

    table = train_ls(settings, corpus, out)
    print(f"{out}: {len(table.rows):,} words and {len(table.types):,} types")
