"""The processes of one run, and their communication."""

import logging
import os
import socket
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from entitype.common.errors import EntitypeError, InputError
from entitype.common.tensors.devices import job_device, out_of_memory
from entitype.pretrain.launchers import LOOPBACK, RankInfo
from entitype.pretrain.training.cpu import tune_cpu

T = TypeVar("T")

_LONG_TIMEOUT = timedelta(days=7)


class Ranks:
    """Ranks exchange small values over gloo, between CPUs, so that this never waits for a GPU."""

    def __init__(self, place: RankInfo, device: torch.device, timeout: timedelta) -> None:
        self.place, self.device, self.timeout = place, device, timeout
        self.is_first = place.rank == 0
        self._group = dist.new_group(backend="gloo", timeout=timeout)
        self._long_timeout_group = dist.new_group(backend="gloo", timeout=_LONG_TIMEOUT)

    def sum(self, numbers: Sequence[float]) -> list[float]:
        totals = torch.tensor(numbers, dtype=torch.float64)
        dist.all_reduce(totals, group=self._group)
        return totals.tolist()

    def each(self, work: Callable[[], T]) -> list[T]:
        """Run `work` on every rank and gather the results. One rank's error is raised on all."""
        outcome: T | Exception
        try:
            outcome = work()
        except (EntitypeError, OSError) as error:
            outcome = error
        outcomes: list[Any] = [None] * self.place.world_size
        dist.all_gather_object(outcomes, outcome, group=self._long_timeout_group)
        for result in outcomes:
            if isinstance(result, Exception):
                raise result
        return outcomes

    def first(self, work: Callable[[], T]) -> T:
        """Do something on rank 0 alone, and give its result or its error to all."""
        outcomes: list[Any] = self.each(work if self.is_first else lambda: None)
        result: T = outcomes[0]
        return result


@contextmanager
def join_ranks(place: RankInfo, timeout_minutes: float) -> Iterator[Ranks]:
    """Join the process group, and make DeepSpeed ready to use it."""
    on_gpu = torch.cuda.is_available()
    # Slurm may show each task only its own GPU.
    index = place.local_rank % torch.cuda.device_count() if on_gpu else place.local_rank
    device = job_device(f"cuda:{index}" if on_gpu else None)
    os.environ.update(
        RANK=str(place.rank),
        LOCAL_RANK=str(index),
        WORLD_SIZE=str(place.world_size),
        MASTER_ADDR=place.address,
        MASTER_PORT=str(place.port),
        DS_ACCELERATOR=device.type,
    )
    if on_gpu:
        torch.cuda.set_device(device)
    if place.address == LOOPBACK and sys.platform == "linux":
        os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")

    timeout = timedelta(minutes=timeout_minutes)
    try:
        dist.init_process_group(
            "nccl" if on_gpu else "gloo",
            store=_private_store(place, timeout),
            rank=place.rank,
            world_size=place.world_size,
            timeout=timeout,
        )
    except (dist.DistError, OSError) as error:
        raise EntitypeError(
            f"Rank {place.rank} of {place.world_size} could not meet the others at "
            f"{place.address}:{place.port} ({str(error).splitlines()[0]}). Check that all "
            "ranks started, and that MASTER_PORT is free and open between the nodes."
        ) from None
    try:
        _start_deepspeed()
        ranks = Ranks(place, device, timeout)
        with out_of_memory(device, "Set batch.accumulation to take each step in more passes."):
            if on_gpu:
                _check_gpus(ranks)
            else:
                tune_cpu(ranks_on_node=ranks.each(socket.gethostname).count(socket.gethostname()))
            yield ranks
    except RuntimeError as error:
        if not is_lost_rank(error):
            raise
        raise EntitypeError(
            f"Rank {place.rank} lost touch with another rank, whose output may say why. "
            f"The same command resumes. Torch reports: {str(error).splitlines()[0]}"
        ) from None
    finally:
        dist.destroy_process_group()


def is_lost_rank(error: Exception) -> bool:
    return isinstance(error, dist.DistError) or "gloo" in str(error)


def _private_store(place: RankInfo, timeout: timedelta) -> dist.Store | None:  # type: ignore[name-defined]
    """Make a store for ranks on one machine. Torch's default listens on every interface."""
    if place.world_size == 1:
        return dist.HashStore()  # type: ignore[attr-defined]
    if place.address != LOOPBACK or dist.is_torchelastic_launched():  # torchrun has the store
        return None
    is_first = place.rank == 0
    listener = socket.create_server((LOOPBACK, place.port)).detach() if is_first else None
    return dist.TCPStore(  # type: ignore[attr-defined]
        LOOPBACK, place.port, place.world_size, is_first, timeout, master_listen_fd=listener
    )


def _check_gpus(ranks: Ranks) -> None:
    """Test NCCL now. It connects at first use, where its errors would be harder to place."""
    own = socket.gethostname(), str(torch.cuda.get_device_properties(ranks.device).uuid)
    placements = ranks.each(lambda: own)
    [((host, _), sharing)] = Counter(placements).most_common(1)
    if sharing > 1:
        there = [gpu for node, gpu in placements if node == host]
        raise InputError(
            f"{host} runs {len(there)} ranks on {len(set(there))} GPU(s). Start one for each GPU."
        )
    try:
        dist.all_reduce(torch.zeros(1, device=ranks.device))
        torch.cuda.synchronize()
    except dist.DistBackendError as error:
        sees_only_some = torch.cuda.device_count() < [node for node, _ in placements].count(own[0])
        remedy = (
            "Each task sees only some of its node's GPUs, as under --gpus-per-task. "
            "Ask for them by the node, with --gres=gpu:N."
            if sees_only_some
            else "NCCL_DEBUG=INFO shows where it fails."
        )
        raise EntitypeError(
            f"NCCL cannot connect the GPUs ({str(error).splitlines()[0]}). {remedy}"
        ) from None


def disable_shared_memory_operator() -> None:
    """DeepSpeed would spend minutes compiling it, and litter /dev/shm. It has no public switch."""
    import deepspeed

    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False


def _start_deepspeed() -> None:
    import deepspeed

    logging.getLogger("DeepSpeed").setLevel(logging.ERROR)
    disable_shared_memory_operator()
    deepspeed.init_distributed(dist.get_backend(), auto_mpi_discovery=False, verbose=False)
