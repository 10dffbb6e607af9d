"""Which rank this process is, as told by `deepspeed`, `torchrun` or `srun`."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from entitype.common.errors import InputError

LOOPBACK = "127.0.0.1"

# Below Linux's range of ephemeral ports, where an outgoing connection may hold any number.
_SLURM_PORTS = range(15_000, 30_000)


@dataclass(frozen=True)
class RankInfo:
    """A process's rank, and the address where rank 0 listens. The default is a single process.

    Ranks that share one machine meet at LOOPBACK, whatever name their launcher gave it.
    """

    rank: int = 0
    local_rank: int = 0
    world_size: int = 1
    address: str = LOOPBACK
    port: int = 29_500


def find_rank_info(variables: Mapping[str, str] = os.environ) -> RankInfo:
    try:
        if "RANK" in variables and int(variables.get("WORLD_SIZE", 1)) > 1:
            on_node = variables.get("LOCAL_WORLD_SIZE") or variables.get("LOCAL_SIZE")
            address = variables["MASTER_ADDR"]
            on_one_machine = on_node == variables["WORLD_SIZE"] or address == "localhost"
            return RankInfo(
                rank=int(variables["RANK"]),
                local_rank=int(variables["LOCAL_RANK"]),
                world_size=int(variables["WORLD_SIZE"]),
                address=LOOPBACK if on_one_machine else address,
                port=int(variables["MASTER_PORT"]),
            )
        # A batch script has SLURM_NTASKS too, but only srun's tasks have their step's variables.
        if "RANK" not in variables and int(variables.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
            step = 31 * int(variables["SLURM_JOB_ID"]) + int(variables["SLURM_STEP_ID"])
            address = variables.get("MASTER_ADDR") or _first_host(variables["SLURM_STEP_NODELIST"])
            return RankInfo(
                rank=int(variables["SLURM_PROCID"]),
                local_rank=int(variables["SLURM_LOCALID"]),
                world_size=int(variables["SLURM_STEP_NUM_TASKS"]),
                address=LOOPBACK if variables.get("SLURM_STEP_NUM_NODES") == "1" else address,
                port=int(variables.get("MASTER_PORT") or _SLURM_PORTS[step % len(_SLURM_PORTS)]),
            )
    except (KeyError, ValueError) as error:
        raise InputError(
            f"The environment describes several ranks, but a variable is missing or wrong "
            f"({error}). Start them with deepspeed, torchrun or srun."
        ) from None
    return RankInfo()


def _first_host(hosts: str) -> str:
    """`gpu[07-09,12],cpu3` starts with `gpu07`."""
    return re.sub(r"\[(\d+)[^\]]*\]", r"\1", hosts).partition(",")[0]
