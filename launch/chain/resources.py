"""What each Slurm job asks for."""

import math
import re
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from entitype.common.settings import Count, Settings

_TIME = re.compile(r"(?:(\d+)-)?(\d+(?::\d+){0,2})")
# Minutes of job time for each minute of `check_seconds`: enough to find and report a hang.
_MINUTES_A_CHECK = 15


class Resources(Settings):
    """Unset values come from `[slurm]`, and then from the script's own #SBATCH lines."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    partition: str | None = None
    account: str | None = None
    time: str | None = None
    cpus: Count | None = None
    memory: str | None = Field(None, pattern=r"^\d+[KMGT]?$")
    options: tuple[str, ...] = ()

    @field_validator("time", mode="before")
    @classmethod
    def _is_a_time(cls, time: object) -> str:
        """TOML reads an unquoted 12:00:00 as a time of day."""
        if not _TIME.fullmatch(str(time)):
            raise ValueError(f"{time} is no Slurm time; write minutes, H:MM:SS or DAYS-H:MM:SS")
        return str(time)

    def sbatch_options(self, shared: "Resources") -> list[str]:
        named = {
            "partition": self.partition or shared.partition,
            "account": self.account or shared.account,
            "time": self.time or shared.time,
            "cpus-per-task": self.cpus or shared.cpus,
            "mem": self.memory or shared.memory,
        }
        given = [f"--{name}={value}" for name, value in named.items() if value]
        return [*given, *self._own_options(), *shared.options, *self.options]

    def _own_options(self) -> list[str]:
        return []


class CorpusResources(Resources):
    tasks: Count = 1


class GpuResources(Resources):
    """`gpus` is a number for each node, with or without a kind: 4 or "a100:4"."""

    gpus: str = Field("0", pattern=r"^([\w.-]+:)?\d+$")

    @property
    def gpu_count(self) -> int:
        return int(self.gpus.rpartition(":")[2])

    def _own_options(self) -> list[str]:
        return [f"--gres=gpu:{self.gpus}"] if self.gpu_count else []


class RankResources(GpuResources):
    nodes: Count = 1
    ranks_per_node: Count | None = None

    @property
    def ranks_on_node(self) -> int:
        return self.ranks_per_node or self.gpu_count or 1

    def _own_options(self) -> list[str]:
        layout = f"--nodes={self.nodes}", f"--ntasks-per-node={self.ranks_on_node}"
        return [*super()._own_options(), *layout]


class PretrainResources(RankResources):
    save_minutes: Count = 5
    check_seconds: int = Field(60, ge=0)

    def _own_options(self) -> list[str]:
        return [*super()._own_options(), f"--signal=USR1@{60 * self.save_minutes}"]


class SlurmSettings(Resources):
    download: Resources = Resources()
    corpus: CorpusResources = CorpusResources()
    finish: Resources = Resources()
    prepare: Resources = Resources()
    pretrain: PretrainResources = PretrainResources()
    taggers: GpuResources = GpuResources()

    @property
    def for_check(self) -> RankResources:
        """Pretraining's resources for a short time, so that the job fits a gap in the schedule."""
        same = self.pretrain.model_dump(include=set(RankResources.model_fields))
        minutes = _MINUTES_A_CHECK * math.ceil(self.pretrain.check_seconds / 60)
        return RankResources(**same | {"time": minutes})

    @property
    def for_finish(self) -> Resources:
        """The resources of the corpus's last job. Unset values come from `[slurm.corpus]`."""
        own = self.finish.model_dump(exclude_none=True)
        options = *self.corpus.options, *self.finish.options
        return self.corpus.model_copy(update=own | {"options": options})

    @property
    def for_taggers(self) -> GpuResources:
        """A tagger that asks for a GPU and names no partition goes to pretraining's."""
        if self.taggers.partition or not (self.taggers.gpu_count and self.pretrain.gpu_count):
            return self.taggers
        return self.taggers.model_copy(update={"partition": self.pretrain.partition})

    @model_validator(mode="after")
    def _pretraining_has_time_to_train(self) -> Self:
        """Slurm may send its warning a minute early, and a job warned at once never advances."""
        time, saving = self.pretrain.time or self.time, self.pretrain.save_minutes
        if time and 0 < _minutes(time) < saving + 3:
            raise ValueError(
                f"pretraining stops {saving} minutes before its time of {time}; "
                "raise slurm.pretrain.time, or lower slurm.pretrain.save_minutes"
            )
        return self


def _minutes(time: str) -> float:
    """Slurm's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S."""
    days, _, clock = time.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    units = (60, 1, 1 / 60) if days or len(parts) == 3 else (1, 1 / 60)
    return 24 * 60 * int(days or 0) + sum(n * unit for n, unit in zip(parts, units, strict=False))
