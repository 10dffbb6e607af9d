"""An exported tagger's folder."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from entitype.common.errors import InputError
from entitype.formats.segmenter import Segmenter
from entitype.formats.tags import Tag
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.decoding.calibration import read_calibration
from entitype.runtime.decoding.crf import CrfDecoder
from entitype.runtime.exported.contextual import ContextualStates
from entitype.runtime.exported.format import EXPORTED
from entitype.runtime.exported.graphs import MODEL_FILE, Graph
from entitype.runtime.exported.network import ExportedNetwork, ExportedParser
from entitype.runtime.features.characters import CharacterIds
from entitype.runtime.features.inputs import Inputs
from entitype.runtime.features.lookups import PosIds, RelationIds, ShapeIds, WordIds
from entitype.runtime.features.names import NameMatches
from entitype.runtime.features.vectors import WordVectors
from entitype.runtime.models.classifier import ClassifierModel
from entitype.runtime.models.crf import CrfModel
from entitype.runtime.models.model import Model
from entitype.runtime.parsing.syntax import Syntax

PARSER_FILE, RELATIONS_FILE = "parser.onnx", "relations.onnx"
INPUTS_FILE, TRANSITIONS_FILE, SEGMENTER_FILE = "inputs.json", "transitions.json", "segmenter.json"

_INPUTS: list[type[Inputs[Any]]] = [
    *(WordIds, ShapeIds, PosIds, RelationIds, CharacterIds),
    *(NameMatches, WordVectors, ContextualStates),
]
_KINDS = {inputs.kind: inputs for inputs in _INPUTS}


def open_exported(folder: Path) -> Model:
    config = EXPORTED.verified(folder)
    try:
        return _open(folder, config)
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime and tokenizers raise nothing narrower
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"The tagger at {folder} is damaged ({cause}). Copy it again.") from None


def _open(folder: Path, config: Mapping[str, Any]) -> Model:
    def read(file: str) -> Any:
        return orjson.loads((folder / file).read_bytes())

    inputs = read(INPUTS_FILE)

    @cache  # a parser may read the same features
    def feature(name: str) -> Inputs[Any]:
        stored = dict(inputs["features"][name])
        return _KINDS[stored.pop("kind")].load(stored, folder / name)

    features = list(map(feature, inputs["model"]))
    if "labels" in config:
        [logits] = features
        assert isinstance(logits, ContextualStates)
        labels = [Tag(*label) for label in config["labels"]]
        return ClassifierModel(logits.read, labels, inside_opens=config["inside_opens"])

    parser, reads = None, frozenset(config["reads"])
    if "parser" in inputs:
        graphs = Graph(folder / PARSER_FILE), Graph(folder / RELATIONS_FILE)
        parser = ExportedParser(list(map(feature, inputs["parser"])), *graphs, **config["parser"])
    transitions = {
        name: np.nan_to_num(np.array(scores, np.float64), nan=-np.inf)  # null is forbidden
        for name, scores in read(TRANSITIONS_FILE).items()
    }
    return CrfModel(
        ExportedNetwork(features, Graph(folder / MODEL_FILE), "heads" in reads),
        CrfDecoder(Bioes(config["types"]), **transitions),
        Syntax(reads, config["trees"], config["seed"], parser),
        Segmenter.from_json(read(SEGMENTER_FILE)),
        read_calibration(config),
    )
