"""A run from start to end. Torch is imported only once there is training to do."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from entitype.common.progress import note
from entitype.pretrain.data.cache import prepare_cache
from entitype.pretrain.encoder.formats import CHECKPOINTS_FOLDER, ENCODER_FOLDER, output_folders
from entitype.pretrain.launchers import find_rank_info
from entitype.pretrain.run.checkpoints import latest_checkpoint
from entitype.pretrain.run.plan import OtherRunError, TrainingPlan
from entitype.pretrain.run.signals import StopRequest

_COMPILE_CACHES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR")


def set_other_run_aside(plan: TrainingPlan) -> None:
    """If the folder holds a run that this one cannot resume, move it to OUT.1, OUT.2, ..."""
    if not plan.out.is_dir():
        return
    whole, encoder = output_folders(plan.out)
    with whole.held():
        try:
            if not plan.is_done() and (last := latest_checkpoint(plan.out / CHECKPOINTS_FOLDER)):
                plan.check_continues(last.history)
        except OtherRunError as error:
            within = [f"{ENCODER_FOLDER}/{name}" for name in encoder.survey().ours]
            kept = whole.set_aside(dict.fromkeys([*reversed(within), *whole.survey().ours]))
            note(f"{error.finding}. It is kept as {kept}.")


def prepare_data(plan: TrainingPlan, stop: StopRequest) -> bool:
    """Fill the data cache ahead of the ranks. Returns False if a signal stopped that."""
    folder = prepare_cache(plan, stop)
    if folder:
        note(f"The data cache is ready at {folder}.")
    return folder is not None


def run(plan: TrainingPlan, stop: StopRequest) -> bool:
    """Train as this process's rank. Returns False if a signal stopped the run before its end."""
    place = find_rank_info()
    if plan.is_done():
        if place.rank == 0:
            note(f"{plan.out / ENCODER_FOLDER} is already trained.")
        return True
    # DeepSpeed logs to standard output, which is for results.
    with private_compile_caches(), redirect_stdout(sys.stderr):
        from entitype.pretrain.training.ranks import join_ranks

        with join_ranks(place, plan.settings.timeout_minutes) as ranks:
            # DeepSpeed picks its device when imported, and the ranks have now told it which.
            from entitype.pretrain.training.loop import train

            return train(plan, ranks, stop)


@contextmanager
def private_compile_caches() -> Iterator[None]:
    """Use temporary compiler caches. By default a user's jobs share them, and race over NFS."""
    # Torch sets this variable to its default folder on first use, which is not the user's choice.
    if Path(os.environ.get(_COMPILE_CACHES[0], "")).name.startswith("torchinductor_"):
        del os.environ[_COMPILE_CACHES[0]]
    unset = [name for name in _COMPILE_CACHES if name not in os.environ]
    with tempfile.TemporaryDirectory(prefix="entitype-", ignore_cleanup_errors=True) as folder:
        os.environ.update({name: str(Path(folder, name.lower())) for name in unset})
        try:
            yield
        finally:
            for name in unset:
                del os.environ[name]
