"""The `entitype` command. Each command imports its heavy libraries only when it runs."""

from typing import Annotated

import typer

from entitype.common.cli import new_app, run
from entitype.finetune import cli as finetune
from entitype.launch import commands
from entitype.launch.tagging.command import tag
from entitype.launch.tagging.loading import load
from entitype.pipeline import cli as pipeline
from entitype.pretrain.cli import pretrain
from entitype.runtime.commands.serve import serve_command

app = new_app()


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"entitype {version('entitype')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn Wikipedia into NER taggers. To see it work: entitype demo"""


for _command in (commands.demo, commands.run, commands.download, pretrain):
    app.command()(_command)
app.command(context_settings=pipeline.PASS_UNKNOWN_OPTIONS)(tag)
app.command()(serve_command(load))
app.add_typer(pipeline.app, name="corpus")
app.add_typer(finetune.app)


def main() -> None:
    run(app, "entitype")
