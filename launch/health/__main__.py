"""What check.sbatch runs."""

from typing import Annotated

import typer

from entitype.common.cli import new_app, run
from entitype.launch.health.watch import check_allocation


def check(
    seconds: Annotated[int, typer.Option(min=1, help="How long a step may take.")] = 60,
) -> None:
    """Check that each task of this Slurm job can use its device, and reach the others."""
    print(check_allocation(seconds))


if __name__ == "__main__":
    app = new_app()
    app.command()(check)
    run(app, "python -m entitype.launch.health")
