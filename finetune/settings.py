"""A tagger's settings. A small training file changes some: see training/small_data_defaults.py."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from entitype.common.settings import Count, Rate, Settings, load_settings, presets_in
from entitype.formats.labelled.options import ReadOptions

STUDENT = "student"
"""The preset that `distill` starts from."""

_WORDS = ("word", "shape", "char-cnn")
_SYNTAX = (*_WORDS, "relation", "pos")
_GRAPH_FEATURES = ("word", "vectors", "char-cnn", "char-lstm", "relation", "pos")
DEFAULT_FEATURES = {
    "bilstm-crf": _WORDS,
    "syn-lstm-crf": _SYNTAX,
    "dglstm-crf": _SYNTAX,
    "gcn-bilstm-crf": _SYNTAX,
    "bilstm-gcn-crf": _SYNTAX,
    "crf": _WORDS,
}

# Each feature, and what follows its colon.
FEATURE_ARGUMENTS = {
    "word": "",
    "shape": "",
    "char-cnn": "",
    "char-lstm": "",
    "pos": "",
    "relation": "",
    "vectors": "FILE",
    "encoder": "DIR",
    "names": "SOURCE",
    "ls": "DIR",
    "hf": "NAME",
    "elmo": "DIR",
    "flair": "FILE",
}


class FeatureSpec(NamedTuple):
    """`name` or `name:argument`."""

    name: str
    argument: str

    @classmethod
    def parse(cls, text: str) -> "FeatureSpec":
        name, _, argument = text.strip().partition(":")
        if name not in FEATURE_ARGUMENTS:
            known = ", ".join(str(cls(*pair)) for pair in FEATURE_ARGUMENTS.items())
            raise ValueError(f"there is no feature {name!r}; choose from {known}")
        if bool(argument) != bool(FEATURE_ARGUMENTS[name]):
            raise ValueError(f"write {text!r} as {cls(name, FEATURE_ARGUMENTS[name])}")
        return cls(name, argument)

    def __str__(self) -> str:
        return f"{self.name}:{self.argument}" if self.argument else self.name


class InputSettings(Settings):
    """The sizes and options of the features."""

    word_width: Count = 100
    lower_case: bool = True
    zero_digits: bool = True
    word_dropout: float = Field(1.0, ge=0)
    shape_width: Count = 25
    character_width: Count = 30
    character_filters: Count = 100
    character_units: Count = 50
    character_directions: Literal[1, 2] = 2
    pos_width: Count = 50
    relation_width: Count = 50
    tune_vectors: bool = False
    initial_scale: float = Field(0.5, gt=0)
    encoder_pooling: float = Field(0.5, ge=0, le=1)
    encoder_tune: bool = False
    encoder_learning_rate: float | None = Field(None, gt=0)
    encoder_layers: Count | None = None
    encoder_heads: bool = False
    heads_share: float = Field(1.0, gt=0, le=1)
    heads_learning_rate: float = Field(1e-3, gt=0)
    descriptions: dict[str, str] = Field(default_factory=dict)
    names_megabytes: float = Field(100.0, gt=0)
    hf_layers: int | tuple[int, ...] | Literal["top", "all"] = "top"
    hf_pooling: Literal["first", "mean"] = "first"
    hf_context: Literal["document", "sentence"] = "document"
    hf_window: int = Field(512, ge=8)
    hf_bfloat16: bool = False
    hf_tune: bool = False
    hf_learning_rate: float | None = Field(None, gt=0)


class NetworkSettings(Settings):
    units: Count = 100
    gcn_layers: int = Field(2, ge=0)
    gcn_width: Count | Literal["input"] = 150
    graph_features: tuple[str, ...] = _GRAPH_FEATURES
    input_dropout: Rate = 0.5
    gcn_dropout: Rate = 0.0
    output_dropout: Rate = 0.5
    constrained: bool = True
    shared_tags: bool = False


class TrainingSettings(Settings):
    optimiser: Literal["adam", "sgd"] = "adam"
    learning_rate: float = Field(0.004, gt=0)
    rate_decay: float = Field(0.0, ge=0)
    warmup: int = Field(25, ge=0)
    momentum: Rate = 0.0
    weight_decay: float = Field(0.0, ge=0)
    clip: float = Field(5.0, ge=0)
    batch: Count = 32
    loss: Literal["mean", "sum"] = "mean"
    sorted_batches: Count = 4
    average: bool = True
    running_mean: bool = False
    patience: int = Field(8, ge=0)


class TaggerSettings(Settings):
    model: str = "bilstm-crf"
    features: tuple[str, ...] = ()
    epochs: Count = 50
    sentences: Count | None = None
    held_out: Literal["documents", "sentences"] = "documents"
    held_out_share: float = Field(0.1, gt=0, le=0.5)
    refit: bool = True
    min_word_count: int = Field(2, ge=0)
    start_from: str | None = None
    supply: tuple[str, ...] = ()
    allow_forgetting: bool = False
    trees: Literal["given", "predicted", "random"] = "given"
    parser: str = "biaffine"
    parser_epochs: Count = 10
    parser_units: Count = 128
    seed: int = Field(0, ge=0)
    device: str = "auto"
    inputs: InputSettings = InputSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
    read: ReadOptions = ReadOptions()

    @property
    def feature_specs(self) -> list[FeatureSpec]:
        return [FeatureSpec.parse(text) for text in self.features or DEFAULT_FEATURES[self.model]]

    @property
    def spacy_pipeline(self) -> str:
        """The name or folder after `spacy:` in `parser`, if that is spaCy's."""
        return self.parser.partition(":")[2]

    @property
    def sources(self) -> list[str]:
        """The files, folders and hub models that a tagger is made from."""
        arguments = (spec.argument for spec in self.feature_specs)
        return list(filter(None, [*arguments, self.spacy_pipeline, self.start_from]))

    def as_stated(self, *left_out: str) -> list[dict[str, Any]]:
        """Return all the values, and the explicit ones, as a default may depend on the data."""
        return [
            self.model_dump(mode="json", exclude=set(left_out), exclude_unset=given_only)
            for given_only in (False, True)
        ]

    @field_validator("model")
    @classmethod
    def _known_model(cls, model: str) -> str:
        if model not in DEFAULT_FEATURES:
            raise ValueError(f"there is no {model!r}; choose from {', '.join(DEFAULT_FEATURES)}")
        return model

    @model_validator(mode="after")
    def _known_parser(self) -> Self:
        if not re.fullmatch("biaffine|none|spacy:.+", self.parser):
            raise ValueError(f"parser must be biaffine, spacy:NAME or none, not {self.parser!r}")
        if self.parser == "none" and self.trees == "predicted":
            raise ValueError("predicted trees need a parser")
        return self

    @field_validator("supply", mode="before")
    @classmethod
    def _split_types(cls, types: Any) -> Any:
        return [name.strip() for name in types.split(",")] if isinstance(types, str) else types

    @field_validator("features", mode="before")
    @classmethod
    def _split_features(cls, features: Any) -> Any:
        if not isinstance(features, str):
            return features
        specs: list[str] = []
        for part in filter(str.strip, features.split(",")):
            inside_a_path = specs and ":" in specs[-1] and ("/" in part or "." in part)
            if inside_a_path and part.strip().partition(":")[0] not in FEATURE_ARGUMENTS:
                specs[-1] += f",{part}"
            else:
                specs.append(part)
        return specs

    @model_validator(mode="after")
    def _known_features(self) -> Self:
        specs = self.feature_specs
        if len(set(specs)) < len(specs):
            raise ValueError("features lists the same feature twice")
        if unknown := set(self.network.graph_features) - set(FEATURE_ARGUMENTS):
            raise ValueError(f"network.graph_features: there is no feature {min(unknown)!r}")
        return self


def load(
    config: str | None = None,
    overrides: Iterable[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> TaggerSettings:
    """Load the settings. The preset `paper` stands for the paper of the chosen model."""
    overrides = list(overrides)
    presets = presets_in(Path(__file__).with_name("presets"))

    def with_paper(name: str) -> TaggerSettings:
        named = {"paper": presets[name], **presets}
        return load_settings(
            TaggerSettings, presets=named, config=config, overrides=overrides, flags=flags
        )

    own_paper = f"paper-{with_paper('paper-bilstm-crf').model}"
    return with_paper(own_paper if own_paper in presets else "paper-syn-lstm-crf")
