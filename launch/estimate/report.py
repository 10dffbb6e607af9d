"""The estimates of a dry run, on standard error."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from entitype.common.progress import note
from entitype.launch.chain.recipe import Recipe
from entitype.launch.chain.stage import Stage
from entitype.launch.download.settings import Dump
from entitype.launch.estimate.corpus import CorpusShape, corpus_cost
from entitype.launch.estimate.costs import Cost
from entitype.launch.estimate.dumps import download_cost
from entitype.pipeline.settings import CorpusSettings
from entitype.pretrain.settings import PretrainSettings


def report_costs(recipe: Recipe, pending: Sequence[Stage], *, on_slurm: bool) -> None:
    if not any(stage.settings for stage in pending):
        return
    note("Estimates, for each stage from its start. Labels and taggers are not counted.")
    costs = []
    for stage, cost in stage_costs(recipe, pending, on_slurm=on_slurm):
        note("\n    ".join([f"{stage.name}: {cost}", *cost.notes]))
        costs.append(cost)
    total = Cost(
        [],
        sum(cost.disk for cost in costs),
        sum(cost.core_seconds for cost in costs),
        sum(cost.seconds for cost in costs),
        "".join(cost.devices for cost in costs),
        all(cost.is_known for cost in costs),
    )
    note(f"In all: {total}")


def stage_costs(
    recipe: Recipe, pending: Sequence[Stage], *, on_slurm: bool
) -> Iterator[tuple[Stage, Cost]]:
    downloads: dict[str, Cost] = {}
    corpus: CorpusShape | None = None
    for stage in pending:
        match stage.settings:
            case Dump() if stage.result.is_file():
                yield stage, Cost([f"{stage.result} is already there."])
            case Dump() as dump:
                downloads[str(stage.result)] = download_cost(dump)
                yield stage, downloads[str(stage.result)]
            case CorpusSettings() as building:
                cost, corpus = corpus_cost(building, downloads)
                yield stage, cost
            case PretrainSettings() as training:
                from entitype.launch.estimate.pretraining import pretraining_cost

                assert recipe.pretrain
                own = stage.after[0].result.parent if stage.after else recipe.pretrain.corpus
                corpus = corpus or CorpusShape.of(Path(str(own)))
                yield stage, pretraining_cost(recipe, training, corpus, on_slurm=on_slurm)
