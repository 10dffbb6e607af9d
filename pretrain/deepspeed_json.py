"""A user's DeepSpeed JSON, split into what becomes our settings and what goes to the engine.

Batch sizes and the optimiser become settings, because checkpoints hold them in a form that does not
depend on the number of ranks.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.text import read_text
from entitype.pretrain.launchers import find_rank_info

_BATCH_KEYS = ("train_batch_size", "train_micro_batch_size_per_gpu", "gradient_accumulation_steps")
_ADAM_SETTINGS = {
    "lr": "optimizer.learning_rate",
    "betas": "optimizer.betas",
    "eps": "optimizer.epsilon",
    "weight_decay": "optimizer.weight_decay",
}
_ADAM_SWITCHES = {"adam_w_mode", "torch_adam"}
_SECTIONS = ("optimizer", "scheduler", "zero_optimization", "bf16", "bfloat16", "fp16")


@dataclass(frozen=True)
class DeepSpeedJson:
    settings: dict[str, Any]
    engine: dict[str, Any]


def read_deepspeed_json(path: Path) -> DeepSpeedJson:
    try:
        config = json.loads(read_text(path), object_hook=_without_auto)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Give a DeepSpeed config.") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} holds no JSON object. Give a DeepSpeed config.")
    for name in _SECTIONS:
        if not isinstance(config.get(name, {}), dict):
            raise InputError(f'{path}: "{name}" must be a JSON object.')

    has_half_weights = any(config.get(name, {}).get("enabled") for name in _SECTIONS[-3:])
    if has_half_weights and not config.get("zero_optimization", {}).get("stage"):
        raise InputError(
            f"{path} asks for 16-bit weights without ZeRO, which leaves no fp32 weights to save. "
            'Use ZeRO stage 1, or "torch_autocast" in place of "bf16" or "fp16".'
        )
    settings = _take_batch(path, config) | _take_optimizer(path, config)
    if "gradient_clipping" in config:
        settings["optimizer.clip"] = config.pop("gradient_clipping")
    return DeepSpeedJson(settings, config)


def _without_auto(section: dict[str, Any]) -> dict[str, Any]:
    """Hugging Face's configs say "auto" for what the trainer should fill in."""
    return {key: value for key, value in section.items() if value not in ("auto", None)}


def _take_batch(path: Path, config: dict[str, Any]) -> dict[str, int]:
    for key in _BATCH_KEYS:
        if not isinstance(size := config.get(key, 1), int) or size < 1:
            raise InputError(f'{path}: "{key}" must be a whole number above 0, or "auto".')
    rows, pass_rows, passes = (config.pop(key, None) for key in _BATCH_KEYS)
    if pass_rows:
        rows_at_once = pass_rows * find_rank_info().world_size
        rows = rows or rows_at_once * (passes or 1)
        passes = math.ceil(rows / rows_at_once)
    found = {"batch.rows": rows, "batch.accumulation": passes}
    return {key: value for key, value in found.items() if value}


def _take_optimizer(path: Path, config: dict[str, Any]) -> dict[str, Any]:
    optimizer = config.pop("optimizer", {})
    parameters = optimizer.get("params", {})
    is_adam = str(optimizer.get("type", "AdamW")).lower() in ("adam", "adamw")
    if not is_adam or not isinstance(parameters, dict) or parameters.get("adam_w_mode") is False:
        raise InputError(
            f'{path}: "optimizer" is {json.dumps(optimizer)}, but checkpoints hold the state of '
            'AdamW alone. Make it {"type": "AdamW", "params": {...}}, or remove it.'
        )
    if unknown := parameters.keys() - _ADAM_SETTINGS.keys() - _ADAM_SWITCHES:
        raise InputError(
            f"{path}: the optimizer has no parameter {', '.join(sorted(unknown))}. "
            f"It takes {', '.join(_ADAM_SETTINGS)}."
        )
    return {name: parameters[key] for key, name in _ADAM_SETTINGS.items() if key in parameters}
