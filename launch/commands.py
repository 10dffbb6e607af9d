"""The commands that span the stages: `run`, `demo` and `download`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.common.cli import EncodingOption, SeedOption, SetOption
from entitype.launch.chain.recipe import RECIPES, load_recipe
from entitype.launch.chain.stage import StageKind
from entitype.launch.download.settings import LATEST, WIKIMEDIA, Dump

_OutOption = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Where everything goes, if not the recipe's `out`."),
]
_ConfigOption = Annotated[
    str | None,
    typer.Option(metavar="FILE.toml", help="Overrides for the recipe, such as [slurm] tables."),
]


def run(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help=f"A TOML file, or one of {', '.join(RECIPES)}.")
    ],
    out: _OutOption = None,
    slurm: Annotated[
        bool, typer.Option("--slurm", help="Submit the stages as a chain of Slurm jobs.")
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Check the recipe, and print its commands and its cost."),
    ] = False,
    no_estimates: Annotated[
        bool, typer.Option("--no-estimates", help="Leave the cost out of a dry run.")
    ] = False,
    until: Annotated[StageKind, typer.Option(help="The last stage to run.")] = StageKind.TAGGERS,
    encoding: EncodingOption = None,
    config: _ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """Run the whole chain from a recipe. Finished stages are skipped."""
    from entitype.launch.chain.running import run_recipe

    loaded = load_recipe(recipe, config, overrides or (), {"out": out, "seed": seed}, encoding)
    run_recipe(loaded, until=until, on_slurm=slurm, dry_run=dry_run, estimates=not no_estimates)


def demo(
    out: _OutOption = None,
    dumps: Annotated[
        list[str] | None,
        typer.Option("--dump", metavar="FILE", help="Your own dump, in place of the excerpt."),
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Your own type table.")
    ] = None,
    encoding: EncodingOption = None,
    config: _ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """See the whole chain work on 106 Wikipedia articles, offline."""
    from entitype.launch.demo.tour import show_demo

    flags = {"out": out, "seed": seed, "corpus.dumps": dumps, "corpus.types": types}
    show_demo(load_recipe("demo", config, overrides or (), flags, encoding))


def download(
    wikis: Annotated[
        list[str],
        typer.Argument(metavar="WIKI...", help="Such as enwiki, simplewiki, dewiki or wikidata."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the dumps go.")] = Path(),
    date: Annotated[str, typer.Option(metavar="YYYYMMDD", help="The dump's date.")] = LATEST,
    mirror: Annotated[
        str, typer.Option(metavar="URL", help="A site with the same layout.")
    ] = WIKIMEDIA,
    contact: Annotated[
        str | None,
        typer.Option(metavar="EMAIL|URL", help="How Wikimedia can reach you, as its policy asks."),
    ] = None,
    retries: Annotated[int, typer.Option(min=0, help="How many failures in a row to allow.")] = 8,
) -> None:
    """Fetch Wikimedia dumps and check them. The same command resumes."""
    from entitype.common.settings import check_settings
    from entitype.launch.download import fetching

    shared = {"date": date, "mirror": mirror, "contact": contact}
    dumps = [check_settings(Dump, {"wiki": wiki, **shared}) for wiki in wikis]
    for path in fetching.download(dumps, out, retries=retries):
        print(path, flush=True)
