"""What pretraining will cost, from a trial on this machine."""

import math

from entitype.common.errors import EntitypeError
from entitype.launch.chain.recipe import Recipe
from entitype.launch.estimate.corpus import CorpusShape
from entitype.launch.estimate.costs import RATES, Cost, rounded, size
from entitype.pretrain.data.size import cache_bytes
from entitype.pretrain.run.plan import TOKENS_A_SENTENCE
from entitype.pretrain.settings import PretrainSettings
from entitype.pretrain.training.timing import RowShape, StepTiming, time_steps

_FLOAT_BYTES = 4
_NUMBERS_A_TRAINED_WEIGHT = 3  # itself, and Adam's two moments


def pretraining_cost(
    recipe: Recipe, settings: PretrainSettings, corpus: CorpusShape, *, on_slurm: bool
) -> Cost:
    row = TOKENS_A_SENTENCE if settings.selection.epochs else corpus.row_pieces
    tokens_a_step = settings.batch.rows * row
    steps = math.ceil(settings.tokens / tokens_a_step) if settings.steps is None else settings.steps
    shape = RowShape(round(row), RATES["rows"]["labelled"], corpus.vocabulary)
    try:
        timing = time_steps(settings, shape, _gpus(recipe, on_slurm))
    except (EntitypeError, ImportError, OSError, RuntimeError) as error:
        return Cost([f"The trial failed here. {' '.join(str(error).split())}"], is_known=False)

    source = "the corpus's" if corpus.is_built else "the measured sample's"
    length = "" if settings.selection.epochs else f", if rows are as long as {source}"
    saved = _FLOAT_BYTES * _NUMBERS_A_TRAINED_WEIGHT * timing.trained_weights
    # A new checkpoint is written before the oldest is deleted.
    model = saved * (settings.checkpoint.keep + 1) + _FLOAT_BYTES * timing.weights
    cache = cache_bytes(settings, corpus.pieces, steps * tokens_a_step)
    notes = [
        f"It is {steps:,} steps of {tokens_a_step:,.0f} tokens{length}. A step takes "
        f"{rounded(timing.step_seconds)} seconds, scaled from "
        f"{timing.timed_steps} timed here with {timing.timed_tokens:,} made-up tokens each.",
        "That leaves out preparing and loading data, validation, "
        f"{'the gain from compiling, ' if settings.compile else ''}and exchanges between ranks.",
        *_mismatch(recipe, timing, on_slurm),
        f"Checkpoints and the encoder take {size(model)}, for {timing.weights:,} weights. The data "
        f"cache {'depends on the size of the dump' if cache is None else f'takes {size(cache)}'}.",
    ]
    disk, seconds = model + (cache or 0), steps * timing.step_seconds
    return Cost(notes, disk, seconds=seconds, devices=timing.devices, is_known=cache is not None)


def _gpus(recipe: Recipe, on_slurm: bool) -> int | None:
    """Return the number of ranks, or None for all the GPUs of this machine."""
    if on_slurm:
        return recipe.slurm.pretrain.nodes * recipe.slurm.pretrain.ranks_on_node
    assert recipe.pretrain
    return None if recipe.pretrain.ranks == "gpu" else recipe.pretrain.ranks


def _mismatch(recipe: Recipe, timing: StepTiming, on_slurm: bool) -> list[str]:
    wants_gpus = recipe.slurm.pretrain.gpu_count if on_slurm else _gpus(recipe, on_slurm) is None
    if wants_gpus and not timing.on_gpu:
        return [
            "The recipe asks for GPUs and there is none here, so this time says nothing of theirs. "
            "Repeat the dry run where there is one."
        ]
    return ["The nodes that Slurm gives may be of another speed."] if on_slurm else []
