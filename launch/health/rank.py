"""One rank's part of the check. It reports each step on standard output before it takes it."""

import os
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from entitype.common.errors import EntitypeError
from entitype.launch.health import reports
from entitype.pretrain.launchers import RankInfo, find_rank_info

if TYPE_CHECKING:
    import torch

_MATRIX_SIZE = 1024
# The watcher times out long before this, and can better tell which rank is at fault.
_TIMEOUT_MINUTES = 24 * 60


def take_steps(place: RankInfo) -> Iterator[dict[str, Any]]:
    """Run the check's steps, and yield the fields of the rank's report that change."""
    yield {"step": reports.TORCH}
    import torch
    import torch.distributed as dist

    from entitype.common.tensors.devices import device_name, job_device
    from entitype.pretrain.training.ranks import join_ranks
    from entitype.pretrain.training.start import private_compile_caches

    yield {"step": reports.MULTIPLYING}
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    device = job_device(f"cuda:{place.local_rank % gpus}" if gpus else None)
    product = _multiply(device)

    yield {"step": reports.DEEPSPEED, "device": device_name(device)}
    os.environ["DS_ACCELERATOR"] = device.type
    with private_compile_caches():
        import deepspeed  # noqa: F401

        yield {"step": reports.MEETING}
        with join_ranks(place, _TIMEOUT_MINUTES):
            yield {"step": reports.ADDING}
            # Whole numbers add up exactly in any order, and each rank's part differs.
            total, ranks = product.long() * (place.rank + 1), place.world_size
            dist.all_reduce(total)
            if not torch.equal(total, product.long() * (ranks * (ranks + 1) // 2)):
                raise EntitypeError("The all-reduce gave a wrong sum.")
    yield {"step": reports.DONE}


def _multiply(device: "torch.device") -> "torch.Tensor":
    """Products of -1, 0 and 1 are exact, also where a GPU rounds its inputs."""
    import torch

    seeded = torch.Generator().manual_seed(0)
    left, right = torch.randint(-1, 2, (2, _MATRIX_SIZE, _MATRIX_SIZE), generator=seeded).double()
    product: torch.Tensor = left.float().to(device) @ right.float().to(device)
    if not torch.equal(product.cpu().double(), left @ right):
        raise EntitypeError(f"The device {device} gave a wrong product.")
    return product


def main() -> None:
    node, rank = os.environ["SLURMD_NODENAME"], int(os.environ["SLURM_PROCID"])
    report, watcher = reports.Report(node, rank, reports.STARTING), sys.stdout
    with redirect_stdout(sys.stderr):
        try:
            for change in take_steps(find_rank_info()):
                report = report._replace(**change)
                print(report.line, file=watcher, flush=True)
        except Exception as error:  # drivers and libraries fail in ways of their own
            is_ours = isinstance(error, EntitypeError)
            reason = str(error) if is_ours else f"{type(error).__name__}: {error}"
            print(report._replace(error=reason[:500]).line, file=watcher, flush=True)
            if not is_ours:
                raise
            sys.exit(1)


if __name__ == "__main__":
    main()
