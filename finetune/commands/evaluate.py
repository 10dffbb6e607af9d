"""`entitype evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from entitype.common.errors import InputError
from entitype.common.output import Destination
from entitype.common.progress import note, progress, warn
from entitype.formats.evaluation import score, score_surface_forms
from entitype.formats.evaluation.mistakes import Errors
from entitype.formats.evaluation.report import format_scores, format_thresholds
from entitype.formats.evaluation.scores import with_ids
from entitype.formats.evaluation.thresholds import by_min_score
from entitype.formats.flags import (
    DeviceOption,
    FindOption,
    JsonOption,
    MinScoreOption,
    NamesOption,
    SurfaceFormsOption,
    TaggerArgument,
    files_behind,
    reads_files,
)
from entitype.formats.labelled import ReadOptions, read_sentences
from entitype.formats.labelled.automatic_labels import warn_if_automatic
from entitype.formats.results import NameListOptions, ScoredSpan, Tagging
from entitype.formats.type_names import read_find


@reads_files
def evaluate(
    tagger: TaggerArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Labelled sentences.")],
    find: FindOption = None,
    min_score: MinScoreOption = 0.0,
    names: NamesOption = None,
    as_json: JsonOption = False,
    surface_forms: SurfaceFormsOption = False,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write each word with its gold and predicted tag."),
    ] = None,
    errors: Annotated[
        bool,
        typer.Option(
            "--errors", help="Also show the confusions, and each mistake in its sentence."
        ),
    ] = False,
    errors_page: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the same as one HTML page.")
    ] = None,
    device: DeviceOption = None,
    *,
    read: ReadOptions,
) -> None:
    """Score a tagger on a labelled file, by conlleval's rules."""
    lists = Tagging(tagger, names=NameListOptions(names)).lists
    inputs: list[Path | str] = [*files_behind(file), *lists]
    output, page = Destination(predictions, inputs), Destination(errors_page, inputs)
    if predictions and errors_page and predictions.resolve() == errors_page.resolve():
        raise InputError(f"--predictions and --errors-page are both {predictions}. Give two names.")
    types = read_find(find, read.encoding) if find else {}
    gold = read_sentences(file, read)
    warn_if_automatic(file, read)

    from entitype.common.hub import public_name
    from entitype.finetune.api import tagger_for_job
    from entitype.formats.documents.records import in_batches
    from entitype.formats.output.errors import write_html, write_text
    from entitype.formats.output.sentences import write_conlleval

    model = tagger_for_job(tagger, device, types, NameListOptions.of(names, read))
    if unknown := {span.type for sentence in gold for span in sentence.entities} - {*model.types}:
        warn(
            f"{file} has types that the tagger never gives: {', '.join(sorted(unknown))}. "
            f"Its own are {', '.join(model.types)}."
        )
    scored: list[list[ScoredSpan]] = []
    with progress("Tagging", len(gold)) as advance:
        for batch in in_batches(gold):
            scored += model.predict(batch)
            advance(len(batch))
    found = [[one.span for one in spans if one.score >= min_score] for spans in scored]
    thresholds = by_min_score(gold, scored)
    if predictions:
        output.write(write_conlleval(gold, found))
    scores, mistakes = score(gold, found), Errors.of(gold, found)
    if errors_page:
        page.write(
            write_html(mistakes, scores, thresholds, f"{public_name(tagger)} on {file.name}")
        )
    asked = score_surface_forms(gold, found) if surface_forms else scores
    asked = with_ids(asked, gold, found) if lists else asked
    if as_json:
        whole = asked.to_json() | {"by_min_score": [one.to_json() for one in thresholds]}
        print(json.dumps(whole | ({"errors": mistakes.to_json()} if errors else {})))
        return
    print(format_scores(asked, as_json=False), flush=True)
    note(f"\n{format_thresholds(thresholds)}")  # standard output is one table, as `score` gives it
    if errors:
        Destination(None).write(write_text(mistakes, scores))
