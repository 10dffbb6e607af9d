"""`entitype score`."""

from pathlib import Path
from typing import Annotated

import typer

from entitype.formats import evaluation
from entitype.formats.evaluation.files import read_pair
from entitype.formats.evaluation.report import format_scores
from entitype.formats.flags import JsonOption, SurfaceFormsOption, reads_files
from entitype.formats.labelled.automatic_labels import warn_if_automatic
from entitype.formats.labelled.options import ReadOptions


@reads_files
def score(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The true labels.")],
    predicted: Annotated[
        Path | None,
        typer.Argument(
            metavar="PREDICTED",
            help="A system's labels. Without it, GOLD's last two columns are gold and predicted.",
        ),
    ] = None,
    as_json: JsonOption = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Leave out entities whose tags break their scheme.")
    ] = False,
    surface_forms: SurfaceFormsOption = False,
    *,
    read: ReadOptions,
) -> None:
    """Score any system's labels against the true ones, by conlleval's rules."""
    measure = evaluation.score_surface_forms if surface_forms else evaluation.score
    scores = measure(*read_pair(gold, predicted, read, strict=strict))
    # The flags do not apply here: --use-predictions is meant for the system's labels.
    warn_if_automatic(gold, ReadOptions())
    print(format_scores(scores, as_json=as_json))
