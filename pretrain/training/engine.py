"""The model inside a DeepSpeed engine: taking a step, and saving and restoring its state."""

from collections.abc import Mapping, Sequence
from typing import Any

import deepspeed
import numpy as np
import torch
import torch.nn.functional as F
from deepspeed import utils as fragments
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.settings import merge
from entitype.common.tensors.devices import has_bfloat16
from entitype.pretrain.data.batchers import AnyBatch
from entitype.pretrain.deepspeed_json import read_deepspeed_json
from entitype.pretrain.run.checkpoints import State
from entitype.pretrain.settings import PretrainSettings
from entitype.pretrain.training.objective import Objective, SpanObjective, TypingObjective
from entitype.pretrain.training.ranks import Ranks, is_lost_rank
from entitype.pretrain.training.schedule import learning_rate_factor

_MOMENTS = ("exp_avg", "exp_avg_sq")
_PRECISION_SECTIONS = {"bf16", "bfloat16", "fp16", "torch_autocast"}
_MOST_COMPILED_SHAPES = 32


def engine_config(settings: PretrainSettings, *, bf16: bool) -> dict[str, Any]:
    """The user's DeepSpeed JSON over our defaults. `bf16` says that the device is fast at it."""
    path = settings.deepspeed_config
    own = read_deepspeed_json(path).engine if path else {}
    defaults: dict[str, Any] = {
        # This timer waits for the GPU in every step, and our log measures throughput anyway.
        "timers": {"throughput": {"enabled": False}},
        # The default buckets of 500M numbers are many times the whole model.
        "zero_optimization": {"stage": 0, "reduce_bucket_size": 25_000_000},
        "zero_force_ds_cpu_optimizer": False,
    }
    if bf16 and not _PRECISION_SECTIONS & own.keys():
        defaults["torch_autocast"] = {"enabled": True, "dtype": "bfloat16"}
    config = merge(defaults, own)
    # DeepSpeed's clipping waits for the GPU, but only it can see shards, or undo fp16's scale.
    autocast = config.get("torch_autocast", {})
    is_scaled = autocast.get("enabled") and "bf" not in str(autocast.get("dtype"))
    clips = config["zero_optimization"]["stage"] or is_scaled
    return config | {
        # Passes are counted and weighted here, since they differ in size and in number.
        "train_micro_batch_size_per_gpu": 1,
        "managed_gradient_accumulation": False,
        "gradient_clipping": settings.optimizer.clip if clips else 0,
    }


class Engine:
    """Every method is collective: all ranks must call it together."""

    def __init__(
        self, model: Objective, settings: PretrainSettings, ranks: Ranks, *, steps: int
    ) -> None:
        self.settings, self.ranks, self.steps = settings, ranks, steps
        device = ranks.device
        self._weights = {n: w for n, w in model.to(device).named_parameters() if w.requires_grad}
        self._adam = _adam(self._weights, settings)
        if isinstance(model, SpanObjective) and device.type == "cpu":
            # The fused kernel has a slow backward pass for short rows on a CPU.
            model.network.whole.set_attn_implementation("eager")
        if isinstance(model, TypingObjective) and settings.compile:
            torch.compiler.config.recompile_limit = _MOST_COMPILED_SHAPES
            model.network.convolutions.compile(dynamic=False)
        # The convolutional presets for a CPU are too narrow to gain from bfloat16.
        bf16 = has_bfloat16(device) and (device.type != "cpu" or isinstance(model, SpanObjective))
        config = engine_config(settings, bf16=bf16)
        try:
            self._engine, *_ = deepspeed.initialize(
                model=model, optimizer=self._adam, config=config
            )
        except Exception as error:  # it checks its settings by assertions and bare exceptions
            is_device = isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError)
            if settings.deepspeed_config is None or is_device or is_lost_rank(error):
                raise
            reason = " ".join(str(error).split())
            raise InputError(f"DeepSpeed refuses {settings.deepspeed_config}: {reason}") from None
        # DeepSpeed makes a process group of its own, with torch's default timeout.
        self._engine.data_parallel_group.set_timeout(ranks.timeout)
        _create_moments(self._adam)
        self._is_sharded = bool(self._engine.zero_optimization())
        if not self._is_sharded:
            self._engine.enable_backward_allreduce = ranks.place.world_size > 1
        if (clip := settings.optimizer.clip) and not config["gradient_clipping"]:
            self._adam.register_step_pre_hook(lambda *_: _clip(model, clip))

    def train_step(self, step: int, batches: Sequence[AnyBatch], labelled: int) -> Tensor:
        """Take step `step`, counted from 0, whose passes on all ranks hold `labelled` tokens.

        Returns this rank's summed loss, which stays on the device.
        """
        self._seed_dropout(step)
        if self._engine.lr_scheduler:
            self._engine.lr_scheduler.step(step)
            self.learning_rate = float(self._adam.param_groups[0]["lr"])
        else:
            share = learning_rate_factor(self.settings.schedule, step, self.steps)
            self.learning_rate = share * self.settings.optimizer.learning_rate
        self._set_rate(self.learning_rate)
        return self._update(batches, labelled)

    @torch.no_grad()
    def predict(self, batch: AnyBatch) -> tuple[Tensor, Tensor]:
        """The summed loss and the (wanted, types) scores, without dropout."""
        self._engine.eval()
        with torch.compiler.set_stance("force_eager"):  # too rare to repay compiling its shapes
            loss, scores = self._engine(batch)
        return loss, scores

    def state(self) -> State:
        """Whole fp32 weights and moments by name, however ZeRO has spread them."""
        state: State = {"weight": {}, **{moment: {} for moment in _MOMENTS}}
        for name, weight in self._weights.items():
            for kind, tensors in state.items():
                tensors[name] = self._gather(weight, kind).detach().to("cpu", copy=True)
        return state

    def restore(self, state: State, step: int, idle: AnyBatch) -> None:
        """Restore a state saved after `step` steps. The model must have begun with its weights."""
        # ZeRO exposes the moments only after its first step, so take one that changes nothing.
        self._set_rate(0.0)
        self._update([idle], labelled=0)
        for name, weight in self._weights.items():
            for kind, tensors in state.items():
                if name in tensors:  # a checkpoint of format version 2 has no span head
                    self._scatter(weight, kind, tensors[name].to(self.ranks.device))
        for moments in self._adam.state.values():
            moments["step"].fill_(step)

    def _update(self, batches: Sequence[AnyBatch], labelled: int) -> Tensor:
        self._engine.train()
        # DeepSpeed averages the ranks' gradients, and these are parts of one sum.
        scale = self.ranks.place.world_size / max(labelled, 1)
        total = torch.zeros((), device=self.ranks.device)
        for batch in batches:
            batch = batch.to(self.ranks.device)
            loss, _ = self._engine(batch)
            self._engine.backward(loss * scale)
            total += loss.detach()
        self._engine.step()
        return total

    def _seed_dropout(self, step: int) -> None:
        """With a seed for each step, a checkpoint needs no random state."""
        key = np.random.SeedSequence([self.settings.seed, step, self.ranks.place.rank])
        seed = int(key.generate_state(1, np.uint64)[0])
        torch.default_generator.manual_seed(seed)
        if self.ranks.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def _set_rate(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate * group["rate_share"]

    def _gather(self, weight: Tensor, kind: str) -> Tensor:
        whole: Tensor
        if not self._is_sharded:
            whole = weight if kind == "weight" else self._adam.state[weight][kind]
        elif kind == "weight":
            whole = fragments.safe_get_full_fp32_param(weight)
        else:
            whole = fragments.safe_get_full_optimizer_state(weight, kind)
        return whole

    def _scatter(self, weight: Tensor, kind: str, whole: Tensor) -> None:
        if not self._is_sharded:
            self._gather(weight, kind).data.copy_(whole)
        elif self._engine.zero_optimization_partition_weights():
            # ZeRO 3's own setter of whole tensors fails unless the ranks divide their size.
            place = self.ranks.place
            padded = F.pad(whole.flatten(), (0, -whole.numel() % place.world_size))
            own = padded.view(place.world_size, -1)[place.rank]
            if kind == "weight":
                fragments.safe_set_local_fp32_param(weight, own)
            else:
                fragments.safe_set_local_optimizer_state(weight, own, kind)
        elif kind == "weight":
            fragments.safe_set_full_fp32_param(weight, whole)
        else:
            fragments.safe_set_full_optimizer_state(weight, whole, kind)


def _adam(weights: Mapping[str, Tensor], settings: PretrainSettings) -> torch.optim.AdamW:
    """Build AdamW, with the network's groups first. New heads may have a higher learning rate."""
    chosen = settings.optimizer
    head_share = (chosen.head_learning_rate or chosen.learning_rate) / chosen.learning_rate
    members: dict[tuple[float, float], list[Tensor]] = {}
    for name, weight in sorted(weights.items(), key=lambda item: _is_new(item[0])):
        kind = head_share if _is_new(name) else 1.0, chosen.weight_decay * (weight.dim() > 1)
        members.setdefault(kind, []).append(weight)
    groups: list[dict[str, Any]] = [
        {"params": own, "rate_share": share, "weight_decay": decay}
        for (share, decay), own in members.items()
    ]
    return torch.optim.AdamW(
        groups,
        lr=chosen.learning_rate,
        betas=chosen.betas,
        eps=chosen.epsilon,
        fused=True,
    )


def _is_new(name: str) -> bool:
    return not name.startswith("network.") or name.startswith("network.cases.")


def _create_moments(adam: torch.optim.AdamW) -> None:
    """Create Adam's moments now. ZeRO reads every group's as soon as the first has stepped."""
    for group in adam.param_groups:
        for weight in group["params"]:
            moments = {moment: torch.zeros_like(weight) for moment in _MOMENTS}
            adam.state[weight] = {"step": torch.zeros((), device=weight.device), **moments}


def _clip(model: Objective, limit: float) -> None:
    torch.nn.utils.clip_grad_norm_(model.parameters(), limit)
