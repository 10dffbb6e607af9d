"""The settings of a pretraining run. The defaults are the paper's, and presets change them."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from entitype.common.masking import MaskingRates
from entitype.common.settings import Rate, Settings, load_settings, presets_in
from entitype.common.text import Encoding
from entitype.pretrain.deepspeed_json import read_deepspeed_json
from entitype.pretrain.encoder.base_encoder import BaseEncoder
from entitype.pretrain.model.settings import ModelSettings, TransformerSettings

PRESETS = presets_in(Path(__file__).with_name("presets"))
DEFAULT_PRESET = "mini"
# The backbone "auto" is one of these. Both are sentence encoders, since they also embed labels.
ENGLISH_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# EX_TEMPFAIL: the run saved and stopped on a signal, and the same command will go on with it.
STOPPED_STATUS = 75


class MaskingSettings(MaskingRates):
    """With `fresh`, masks are drawn at these rates each epoch. Without, the corpus's are used.

    `swap` is the share of names that are replaced by others from the corpus, before masking. `case`
    is the share of sentences that are then rewritten in lower, title or upper case. `words` is the
    share of the other pieces that are masked too, for the network to predict.
    """

    fresh: bool = True
    swap: float = Field(0.0, ge=0, le=1)
    case: float = Field(0.0, ge=0, le=1)
    words: Rate = 0.0

    @model_validator(mode="after")
    def _check_swap(self) -> Self:
        if self.swap and not self.fresh:
            raise ValueError("stored masks cannot swap names: set masking.swap=0")
        return self


class SelectionSettings(Settings):
    """With `epochs`, a run reads only the most informative sentences, about that many times each.

    The other three are exponents: of a sentence's worth, and of its entities' and types' rarity.
    """

    epochs: float | None = Field(None, gt=0)
    power: float = Field(4.0, ge=0, le=8)
    new_entities: float = Field(0.5, ge=0, le=1)
    rare_types: float = Field(0.5, ge=0, le=1)


class LossSettings(Settings):
    """`top_level` weighs a second loss, for which /person/actor is as good as /person/author.

    `boundaries` weighs a transformer's loss for each word's place in a span.
    """

    top_level: float = Field(0.0, ge=0)
    boundaries: float = Field(0.0, ge=0)


class BatchSettings(Settings):
    """`rows` is the global batch. Each rank takes its part of it in `accumulation` passes."""

    rows: int = Field(64, ge=1)
    accumulation: int | None = Field(None, ge=1)


class OptimizerSettings(Settings):
    """AdamW. Biases and norms do not decay, and a `clip` of 0 leaves gradients unclipped."""

    learning_rate: float = Field(1e-4, gt=0)
    head_learning_rate: float | None = Field(None, gt=0)
    betas: tuple[Rate, Rate] = (0.9, 0.999)
    epsilon: float = Field(1e-8, gt=0)
    weight_decay: float = Field(0.0, ge=0)
    clip: float = Field(0.0, ge=0)


class ScheduleSettings(Settings):
    """The rate rises for the share `warmup` of the run, then falls to `final` times its peak."""

    warmup: float = Field(0.0, ge=0, lt=1)
    decay: Literal["exponential", "linear", "cosine", "constant"] = "exponential"
    final: float = Field(0.1, ge=0, le=1)


class CheckpointSettings(Settings):
    every_minutes: float = Field(15.0, gt=0)
    every_steps: int | None = Field(None, ge=1)
    keep: int = Field(3, ge=1)


class PretrainSettings(Settings):
    """A run lasts `steps` where that is given, and otherwise until it has read `tokens`."""

    steps: int | None = Field(None, ge=0)
    tokens: int = Field(20_000_000, ge=0)
    seed: int = Field(0, ge=0, lt=1 << 63)
    start_from: str | None = None
    backbone: str | None = None
    model: ModelSettings = ModelSettings()
    transformer: TransformerSettings = TransformerSettings()
    selection: SelectionSettings = SelectionSettings()
    masking: MaskingSettings = MaskingSettings()
    loss: LossSettings = LossSettings()
    batch: BatchSettings = BatchSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    schedule: ScheduleSettings = ScheduleSettings()

    checkpoint: CheckpointSettings = CheckpointSettings()
    log_every: int = Field(100, ge=1)
    validate_every: int = Field(10_000, ge=1)
    probe: tuple[str, str] | None = None
    encoding: Encoding | None = None
    data_cache: Path | None = None
    loader_workers: int | None = Field(None, ge=0)
    compile: bool = False
    deepspeed_config: Path | None = None
    timeout_minutes: float = Field(30.0, gt=0)

    @field_validator("probe", mode="before")
    @classmethod
    def _split_probe(cls, probe: Any) -> Any:
        if isinstance(probe, str) and probe.count(",") != 1:
            raise ValueError("write it as TRAIN,DEV: two labelled files, with a comma between them")
        return probe.split(",") if isinstance(probe, str) else probe

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        masking = self.masking
        if self.backbone and (self.model != ModelSettings() or not self.selection.epochs):
            raise ValueError("a backbone needs --config transformer, and takes no model.* settings")
        if self.backbone and (masking.swap or masking.words or self.compile):
            raise ValueError("masking.swap, masking.words and compile are not for a backbone")
        if self.loss.boundaries and not self.backbone:
            raise ValueError("loss.boundaries needs a backbone")
        if self.selection.epochs and not masking.fresh:
            raise ValueError("chosen sentences have no stored masks: set masking.fresh=true")
        return self


def load(
    config: str | None = None,
    overrides: Iterable[str] = (),
    flags: Mapping[str, Any] | None = None,
    *,
    language: str | None = None,
) -> PretrainSettings:
    """Later sources win: the preset or file, what files imply, `overrides`, `flags`.

    Those files are the DeepSpeed JSON, and the encoder that the run starts from. `language` is
    the corpus's, where that is known.
    """
    overrides, flags = list(overrides), flags or {}
    base = BaseEncoder.find(flags["start_from"]) if flags.get("start_from") else None
    is_transformer = flags.get("backbone") or (base and base.is_transformer)
    config = config or ("transformer" if is_transformer else DEFAULT_PRESET)
    gather = partial(load_settings, PretrainSettings, presets=PRESETS, config=config, flags=flags)

    def over(implied: Mapping[str, Any]) -> PretrainSettings:
        changes = [f"{key}={json.dumps(value)}" for key, value in implied.items()]
        return gather(overrides=changes + overrides)

    settings = over(base.implied if base else {})
    implied: dict[str, Any] = {}
    if settings.deepspeed_config:
        implied |= read_deepspeed_json(settings.deepspeed_config).settings
    if settings.start_from:
        implied |= (base or BaseEncoder.find(settings.start_from)).implied
    settings = over(implied)
    if settings.backbone != "auto":
        return settings
    is_english = (language or "en").partition("-")[0] in ("en", "simple")
    backbone = ENGLISH_BACKBONE if is_english else MULTILINGUAL_BACKBONE
    return settings.model_copy(update={"backbone": backbone})
