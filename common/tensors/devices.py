"""Which device a job runs on, and the true cause when it cannot."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch

from entitype.common.errors import EntitypeError, InputError

_SLURM_GPUS = ("SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
_VISIBLE = "CUDA_VISIBLE_DEVICES"
_REMEDY = (
    "Install the build of torch that suits this GPU and its driver (see pytorch.org), "
    f'or set {_VISIBLE}="" to use the CPU.'
)


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or by default a GPU if there is one, after testing that it works."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        probe = torch.zeros(1, dtype=torch.float64, device=name)
        probe.add(1).item()
    except (RuntimeError, AssertionError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        if "out of memory" in cause:
            raise _full(name, "Free it, or choose another device.") from None
        remedy = _REMEDY if str(name).startswith("cuda") else "Try cpu."
        raise InputError(f"The device {name} cannot be used ({cause}). {remedy}") from None
    return probe.device


def job_device(name: str | None = None) -> torch.device:
    """As `choose_device`, but a job that was given GPUs never falls back on the CPU."""
    if name in (None, "auto") and not torch.cuda.is_available() and (given := gpus_given()):
        build = f"is built for CUDA {torch.version.cuda}" if torch.version.cuda else "has no CUDA"
        raise InputError(
            f"This job was given GPUs ({given}), but torch cannot use them: "
            f"torch {torch.__version__} {build}. {_REMEDY}"
        )
    return choose_device(name)


def gpus_given(variables: Mapping[str, str] = os.environ) -> str | None:
    """The variable which shows that a scheduler or the user meant this job to have GPUs."""
    if variables.get(_VISIBLE) in ("", "-1", "NoDevFiles"):
        return None
    # The deepspeed launcher lists its CPU ranks as visible devices too.
    is_guess = "CROSS_SIZE" in variables and not Path("/dev/nvidiactl").exists()
    names = _SLURM_GPUS if is_guess else (*_SLURM_GPUS, _VISIBLE)
    return next((f"{name}={variables[name]}" for name in names if variables.get(name)), None)


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions, without which that type is slow."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def out_of_memory(device: torch.device, remedy: str) -> Iterator[None]:
    """Report a full GPU as one message."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise _full(device, remedy) from None


def _full(device: object, remedy: str) -> EntitypeError:
    return EntitypeError(f"The device {device} is out of memory. {remedy}")
