"""Dropout that is cheap on a CPU too."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

_LEVELS = 1 << 16


class Dropout(nn.Module):
    """Like `nn.Dropout`, and driven by the same seed.

    On a CPU, torch generates a random double for each element, which costs a quarter of a training
    step. Here one random 64-bit integer serves four elements.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return states
        if states.device.type != "cpu" or torch.compiler.is_compiling():
            return F.dropout(states, self.rate)
        source = np.random.SFC64(int(torch.randint(1 << 62, ())))
        draws = source.random_raw(states.numel() // 4 + 1).view(np.uint16)[: states.numel()]
        dropped = int(self.rate * _LEVELS)
        scales = (draws >= dropped) * np.float32(_LEVELS / (_LEVELS - dropped))
        return states * torch.from_numpy(scales).view(states.shape).to(states.dtype)
