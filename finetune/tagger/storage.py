"""A tagger's folder, which holds all that it needs and can be moved anywhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from entitype.common.errors import InputError
from entitype.common.files import write_bytes, write_json
from entitype.common.hub import public_name
from entitype.common.settings import check_settings
from entitype.common.tensors.devices import out_of_memory
from entitype.finetune.features.stack import stored_specs
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.spacy_parser import SpacyParser
from entitype.finetune.parsing.syntax import build_syntax
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.finetune.tagger.card import model_card
from entitype.finetune.tagger.locating import TAGGER
from entitype.formats.segmenter import Segmenter
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.calibration import Calibration, read_calibration
from entitype.runtime.decoding.crf import TagScores
from entitype.runtime.models.crf import CrfModel
from entitype.runtime.parsing.syntax import Syntax

METRICS_FILE = "metrics.json"

_WEIGHTS_FILE = "model.safetensors"
_PARSER_FILE = "parser.safetensors"
_VOCABULARY_FILE = "vocabulary.json"
_SEGMENTER_FILE = "segmenter.json"
_FEATURES_FOLDER = "features"
_PIPELINE_FOLDER = f"{_FEATURES_FOLDER}/parser-0"


@dataclass(frozen=True)
class TaggerParts:
    settings: TaggerSettings
    vocabulary: Vocabulary
    network: TaggerNetwork
    syntax: Syntax
    segmenter: Segmenter
    calibration: Calibration = field(default_factory=dict)

    def save(self, folder: Path, record: Mapping[str, Any], metrics: Mapping[str, Any]) -> None:
        """Write into an empty folder. `record` says what the tagger was trained on."""
        specs, pipeline = self.settings.feature_specs, self.settings.spacy_pipeline
        stored = self.settings.model_dump(mode="json", exclude={"device", "read"})
        stored["features"] = [str(FeatureSpec(name, public_name(source))) for name, source in specs]
        stored["start_from"] = self.settings.start_from and public_name(self.settings.start_from)
        if pipeline:
            stored["parser"] = f"spacy:{public_name(pipeline)}"
        config = {**record, "types": self.vocabulary.types, "settings": stored}
        config["calibration"] = self.calibration

        self.network.stack.export(folder / _FEATURES_FOLDER)
        for file, module in self.modules().items():
            weights = {name: weight.cpu() for name, weight in module.state_dict().items()}
            write_bytes(folder / file, save(weights))
        if isinstance(self.syntax.parser, SpacyParser):
            self.syntax.parser.export(folder / _PIPELINE_FOLDER)
        write_bytes(folder / _VOCABULARY_FILE, orjson.dumps(asdict(self.vocabulary)))
        write_bytes(folder / _SEGMENTER_FILE, orjson.dumps(self.segmenter.to_json()))
        write_bytes(folder / "README.md", model_card(config, metrics, self.syntax.needs).encode())
        write_json(folder / METRICS_FILE, metrics)
        TAGGER.write(folder, config)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "TaggerParts":
        config = TAGGER.verified(folder)
        try:
            stored = dict(config["settings"])
            named = [FeatureSpec.parse(text) for text in stored.pop("features")]
            specs = stored_specs(named, folder / _FEATURES_FOLDER)
            if (folder / _PIPELINE_FOLDER).is_dir():
                stored["parser"] = f"spacy:{(folder / _PIPELINE_FOLDER).absolute()}"
            settings = check_settings(TaggerSettings, stored, source=str(folder / TAGGER.file_name))
            vocabulary = Vocabulary(**orjson.loads((folder / _VOCABULARY_FILE).read_bytes()))
            segmenter = Segmenter.from_json(orjson.loads((folder / _SEGMENTER_FILE).read_bytes()))
            with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
                network = TaggerNetwork(settings, specs, vocabulary)
                syntax = build_syntax(settings, network, vocabulary)
            tagger = cls(settings, vocabulary, network, syntax, segmenter, read_calibration(config))
            for file, module in tagger.modules().items():
                module.load_state_dict(load_file(folder / file))
        except (KeyError, TypeError, ValueError, OSError, RuntimeError, SafetensorError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"The tagger at {folder} is damaged ({cause}). Copy it again."
            ) from None
        with out_of_memory(device, "Free it, or use the CPU."):
            tagger.to(device)
        return tagger

    @property
    def model(self) -> CrfModel:
        """The model for tagging, with a copy of the current transition scores."""
        scores, decoder = partial(_tag_scores, self.network), self.network.crf.decoder()
        return CrfModel(scores, decoder, self.syntax, self.segmenter, self.calibration)

    def find(self, file: Sequence[Sentence]) -> list[list[Span]]:
        """Predict the entities of a labelled file, using the file's own trees if it has any."""
        parsed = self.syntax.for_training(file)
        return self.network.spans(self.network.examples(parsed, name="A file", reused=True))

    def to(self, device: torch.device) -> None:
        for module in self.modules().values():
            module.to(device)

    def modules(self) -> dict[str, nn.Module]:
        """Return each module that has weights, by the name of its file."""
        parts = {_WEIGHTS_FILE: self.network, _PARSER_FILE: self.syntax.parser}
        return {file: part for file, part in parts.items() if isinstance(part, nn.Module)}


def _tag_scores(network: TaggerNetwork, sentences: Sequence[Sentence]) -> Iterator[TagScores]:
    return network.tag_scores(network.examples(sentences, name="The input", reused=False))
