"""One rank of a launch that runs many cases, since starting DeepSpeed costs more than a case.

Each case is a real run. What it adds are mishaps at exact moments, and a record of the rows read.
"""

import io
import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import time
from contextlib import ExitStack, redirect_stderr
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from entitype.common.errors import EntitypeError
from entitype.common.lease import lease
from entitype.pretrain.data.loader import StepBatches
from entitype.pretrain.launchers import find_rank_info
from entitype.pretrain.run.signals import stop_requests
from entitype.pretrain.training.ranks import Ranks, join_ranks
from entitype.pretrain.training.start import private_compile_caches
from tests.pretrain.runs import tiny_plan


def before(owner, name, action):
    """While the result is entered, `action` runs ahead of each call of the real function."""
    real = getattr(owner, name)

    def both(*arguments, **options):
        action(*arguments)
        return real(*arguments, **options)

    return patch.object(owner, name, both)


def send(name):
    """Signal this rank and its loader's workers, as Slurm does."""
    for pid in [os.getpid(), *(child.pid for child in multiprocessing.active_children())]:
        os.kill(pid, signal.Signals[name])


def arrange(case, out, ranks, stack):
    from entitype.pretrain.training import loop

    def record_rows(_source, _step, rows, epochs, parts):
        with out.with_name(f"{out.name}.rows.{os.getpid()}").open("a") as file:
            file.writelines(f"{epochs[at]} {rows[at]}\n" for part in parts for at in part)

    def in_step(_engine, step, *_):
        if step + 1 == case.get("signal_in_step") and is_last:
            send(case["signal"])
        if step + 1 == case.get("killed_in_step"):
            ranks.each(lambda: None)
            send("SIGKILL")
        if step + 1 == case.get("stall_in_step") and is_last:
            time.sleep(case["timeout"] + 3)
        if step + 1 == case.get("disk_fills_in_step") and ranks.is_first:
            limits = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
            stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)

    is_last = ranks.place.rank == ranks.place.world_size - 1
    stack.enter_context(before(StepBatches, "_batches", record_rows))
    stack.enter_context(before(loop.Engine, "train_step", in_step))
    if case.get("signal_in_validation") and is_last:
        stack.enter_context(before(loop.Engine, "predict", lambda *_: send(case["signal"])))
    if not ranks.is_first:
        return
    if "copy_of" in case:
        shutil.copytree(out.with_name(case["copy_of"]), out)
    for name in case.get("cut_short", ()):
        (out / name).write_bytes((out / name).read_bytes()[:1000])
    if case.get("rival"):
        stack.enter_context(lease(out))
    if seconds := case.get("slow_preparation"):
        stack.enter_context(before(loop, "prepare_cache", lambda *_: time.sleep(seconds)))


def run_case(case, out, ranks):
    from torch._inductor.runtime.cache_dir_utils import cache_dir

    from entitype.pretrain.training.loop import train

    if seconds := case.get("timeout"):
        ranks.each(lambda: None)
        ranks = Ranks(ranks.place, ranks.device, timedelta(seconds=seconds))
    outcome = {"compile_caches": [cache_dir(), os.environ["TRITON_CACHE_DIR"]]}
    with ExitStack() as stack:
        messages = stack.enter_context(redirect_stderr(io.StringIO()))
        stop = stack.enter_context(stop_requests())
        ranks.each(lambda: arrange(case, out, ranks, stack))
        try:
            plan = tiny_plan(case["corpus"], out, *case["set"], config=case.get("config", "tiny"))
            outcome["finished"] = train(plan, ranks, stop)
        except (EntitypeError, OSError, RuntimeError) as error:
            outcome["error"] = f"{type(error).__name__}: {error}"
    return outcome | {"messages": messages.getvalue()}


def main(folder):
    cases = json.loads((folder / "cases.json").read_text())
    with private_compile_caches(), join_ranks(find_rank_info(), timeout_minutes=5) as ranks:
        for name, case in cases.items():
            outcome = run_case(case, folder / name, ranks)
            (folder / f"{name}.outcome.{ranks.place.rank}").write_text(json.dumps(outcome))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
