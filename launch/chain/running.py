"""What `entitype run` does with a recipe, and what it prints."""

import json
import shlex
from pathlib import Path

from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import note
from entitype.finetune.tagger.scores import named_scores
from entitype.launch.chain import slurm
from entitype.launch.chain.local import run_here
from entitype.launch.chain.receipts import Receipts
from entitype.launch.chain.recipe import Recipe
from entitype.launch.chain.stage import Stage, StageKind
from entitype.launch.chain.stages import plan_stages


def run_recipe(
    recipe: Recipe,
    *,
    until: StageKind = StageKind.TAGGERS,
    on_slurm: bool = False,
    dry_run: bool = False,
    estimates: bool = False,
) -> list[Stage]:
    """Run, submit or describe the stages that are not finished, and return all the stages.

    With `estimates`, a dry run also says what they will cost.
    """
    out = Path(recipe.out)
    OutputFolder(out, layouts.RECIPE).check()
    stages, receipts = plan_stages(recipe, until), Receipts(out)
    pending = receipts.pending(stages)
    for stage in pending:
        stage.check()
        if stage.kind == StageKind.LABELS:
            receipts.refuse_foreign_result(stage)
    skipped = [
        f"{stage.name} is finished, and is skipped." for stage in stages if stage not in pending
    ]

    if dry_run:
        here = [f"# {stage.name}\n{shlex.join(['entitype', *stage.command])}" for stage in pending]
        commands = slurm.describe(recipe, pending) if on_slurm else here
        print("\n".join([*(f"# {line}" for line in skipped), *commands]), flush=True)
        if estimates:
            from entitype.launch.estimate.report import report_costs

            report_costs(recipe, pending, on_slurm=on_slurm)
        return stages
    for line in skipped:
        note(line)
    if on_slurm and pending:
        for name, job_id in slurm.submit(recipe, pending).items():
            print(f"{job_id}\t{name}")
        note(
            f"The logs go to {out / 'logs'}. Once the jobs end, the same command shows the results."
        )
        return stages
    if pending:
        run_here(recipe, pending)
    width = max((len(stage.name) for stage in stages), default=0)
    for stage in stages:
        print(f"{stage.name:{width}}  {_summary(stage)}")
    return stages


def _summary(stage: Stage) -> str:
    folder = stage.result.parent
    match stage.kind:
        case StageKind.DOWNLOAD | StageKind.LABELS:
            return f"{stage.result}: {stage.result.stat().st_size / 1e6:,.0f} MB"
        case StageKind.CORPUS:
            counts = json.loads(stage.result.read_bytes())["counts"]
            facts = [f"{counts[name]:,} {name}" for name in ("articles", "words", "mentions")]
        case StageKind.PRETRAIN:
            history = json.loads(stage.result.read_bytes())["history"]
            facts = [f"{history[name]:,} {name}" for name in ("steps", "tokens")]
        case StageKind.TAGGERS:
            scores = json.loads((folder / "metrics.json").read_bytes())
            facts = [f"{name} {f1:.1f}" for name, f1 in named_scores(scores).items()]
    return f"{folder}: {', '.join(facts)}"
