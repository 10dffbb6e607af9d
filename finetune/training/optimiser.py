"""Adam or SGD over a network whose word tables have sparse gradients."""

from typing import Any

import torch
from torch import Tensor, nn

from entitype.finetune.settings import TrainingSettings


class Optimiser:
    """A step touches only the batch's rows of a word table, so those get no weight decay.

    A pretrained module that has an `own_rate` is always tuned by Adam, at that rate. Only such
    modules warm up, so that the layers above can adapt before the pretrained weights move.
    """

    def __init__(self, network: nn.Module, settings: TrainingSettings) -> None:
        self.settings = settings
        self.names: dict[Tensor, str] = {
            weight: name for name, weight in network.named_parameters() if weight.requires_grad
        }
        embeddings = (module for module in network.modules() if isinstance(module, nn.Embedding))
        self.tables = [one.weight for one in embeddings if one.sparse and one.weight.requires_grad]
        tuned: list[Any] = [m for m in network.modules() if hasattr(m, "own_rate")]
        apart = {*self.tables, *(weight for module in tuned for weight in module.parameters())}
        dense = [weight for weight in self.names if weight not in apart]
        rate, decay = settings.learning_rate, settings.weight_decay
        self._has_momentum = settings.optimiser == "sgd" and settings.momentum > 0
        self.parts: list[torch.optim.Optimizer]
        if settings.optimiser == "adam":
            self.parts = [torch.optim.AdamW(dense, rate, weight_decay=decay, fused=True)]
            self.parts += [torch.optim.SparseAdam([table], rate) for table in self.tables]
        else:
            groups: list[Any] = [{"params": dense, "weight_decay": decay}, {"params": self.tables}]
            self.parts = [torch.optim.SGD(groups, rate, momentum=settings.momentum)]
        self._tuning = [torch.optim.AdamW(m.parameters(), m.own_rate, fused=True) for m in tuned]
        self.parts += self._tuning

    def set_rates(self, epoch: int, step: int) -> None:
        """`epoch` and `step` count from 1. The decay is that of Xu et al. 2021, footnote 4."""
        divisor = 1 + self.settings.rate_decay * (epoch - 1)
        for part in self.parts:
            warmed = min(1, step / max(1, self.settings.warmup)) if part in self._tuning else 1
            for group in part.param_groups:
                group["lr"] = part.defaults["lr"] * warmed / divisor

    def step(self, loss: Tensor) -> None:
        loss.backward()
        for table in self.tables:
            assert table.grad is not None
            # Momentum moves every row, so it gains nothing from sparseness.
            table.grad = table.grad.to_dense() if self._has_momentum else table.grad.coalesce()
        if self.settings.clip:
            gradients = [w.grad for w in self.names if w.grad is not None]
            values = [g.values() if g.is_sparse else g for g in gradients]
            norm = nn.utils.get_total_norm(values, foreach=True)
            nn.utils.clip_grads_with_norm_(list(self.names), self.settings.clip, norm, foreach=True)
        for part in self.parts:
            part.step()
            part.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{self.names[weight]}/{key}": torch.as_tensor(value)
            for part in self.parts
            for weight, values in part.state.items()
            for key, value in values.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        for part in self.parts:
            for weight in (weight for group in part.param_groups for weight in group["params"]):
                for path, value in state.items():
                    name, _, key = path.partition("/")
                    if name == self.names.get(weight):
                        is_count = not value.is_floating_point()
                        stored = int(value) if is_count else value.to(weight.device, copy=True)
                        part.state[weight][key] = stored
