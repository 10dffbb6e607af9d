"""Sentences packed by time step, with their indices as tensors on a device."""

import torch
from torch import Tensor

from entitype.common.arrays import Integers
from entitype.runtime.decoding.step_order import StepOrder


class Packing(StepOrder[Tensor]):
    @classmethod
    def of(cls, lengths: Integers, device: torch.device | None = None) -> "Packing":
        return cls.build(lengths, lambda index: torch.as_tensor(index, device=device))
