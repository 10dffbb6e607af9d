"""Writing an exported tagger's files, as runtime/exported/folder.py reads them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from entitype.common.errors import InputError
from entitype.common.progress import note
from entitype.finetune.export import networks
from entitype.finetune.export.contextual import write_classifier, write_contextual, write_heads
from entitype.finetune.features.encoder.heads import EncoderHeads
from entitype.finetune.features.frozen import FrozenLayers, MixedLayers
from entitype.finetune.features.stack import FeatureStack
from entitype.finetune.parsing.biaffine import BiaffineParser
from entitype.finetune.parsing.spacy_parser import SpacyParser
from entitype.finetune.tagger.classifier import TokenClassifier
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.tagger.torch_models import TorchModel
from entitype.runtime.exported import folder as files
from entitype.runtime.exported.graphs import MODEL_FILE
from entitype.runtime.features.inputs import Inputs

_NO_EXPORT = {"elmo": "ELMo", "flair": "Flair", "ls": "LS"}


def require_exportable(original: TorchModel, name: str) -> None:
    if isinstance(original, TokenClassifier):
        return
    specs = original.network.stack.specs
    if refused := [spec.name for spec in specs if spec.name in _NO_EXPORT]:
        raise InputError(
            f"{name} cannot be exported, since it has the {_NO_EXPORT[refused[0]]} feature "
            f"`{refused[0]}:`. Make a student of it with `entitype distill`, and export that."
        )
    if isinstance(original.syntax.parser, SpacyParser):
        raise InputError(
            f"{name} cannot be exported, since it has a spaCy parser. Train it with "
            "--set parser=biaffine, or make a student of it with `entitype distill`."
        )


def write_files(original: TorchModel, folder: Path) -> dict[str, Any]:
    """Write everything but the manifest and the card, and return the manifest's content."""
    if isinstance(original, TaggerParts):
        return _write_tagger(original, folder)
    note("Exporting the classifier.")
    logits, model = write_classifier(original, folder), original.model
    _write_json(
        folder / files.INPUTS_FILE, {"model": ["."], "features": {".": _saved(logits, folder)}}
    )
    return {"types": model.types, "labels": model.labels, "inside_opens": model.inside_opens}


def _write_tagger(tagger: TaggerParts, folder: Path) -> dict[str, Any]:
    network, syntax, features = tagger.network, tagger.syntax, _Features(folder)
    inputs = {"model": features.add(network.stack) if network.reads_features else []}
    if network.heads:
        inputs["model"].append(features.add_heads(network.heads))
    networks.write_network(network, folder / MODEL_FILE)
    config: dict[str, Any] = {"types": network.tags.types, "reads": sorted(syntax.reads)}
    config |= {"trees": syntax.trees, "seed": syntax.seed, "calibration": tagger.calibration}
    if isinstance(parser := syntax.parser, BiaffineParser):
        inputs["parser"] = features.add(parser.stack)
        networks.write_parser(parser, folder / files.PARSER_FILE)
        networks.write_relations(parser, folder / files.RELATIONS_FILE)
        known = {"pos": parser.vocabulary.pos, "relations": parser.vocabulary.relations}
        config["parser"] = known | {"gives_trees": parser.gives_trees}
    decoder = network.crf.decoder()
    transitions = {name: getattr(decoder, name).tolist() for name in ("start", "moves", "end")}
    _write_json(folder / files.INPUTS_FILE, inputs | {"features": features.saved})
    _write_json(folder / files.TRANSITIONS_FILE, transitions)  # orjson writes -inf as null
    _write_json(folder / files.SEGMENTER_FILE, tagger.segmenter.to_json())
    return config


class _Features:
    """Saves each feature's inputs once, and names each after the folder that holds its files."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._names = folder, dict[object, str]()
        self.saved: dict[str, dict[str, Any]] = {}

    def add(self, stack: FeatureStack) -> list[str]:
        names = []
        for spec, feature in zip(stack.specs, stack.features, strict=True):
            is_contextual = isinstance(feature, MixedLayers)
            # A parser that fine-tunes a model has a copy of its own.
            key = feature if is_contextual and not isinstance(feature, FrozenLayers) else spec
            if key not in self._names:
                own: Any = feature
                kind = "states" if is_contextual else own.inputs.kind
                self._names[key] = name = f"features/{kind}-{len(self._names)}"
                if is_contextual:
                    note(f"Exporting the feature `{spec.name}:`.")
                    inputs = write_contextual(
                        own, self._folder / name, f"the feature `{spec.name}:`"
                    )
                self.saved[name] = _saved(
                    inputs if is_contextual else own.inputs, self._folder / name
                )
            names.append(self._names[key])
        return names

    def add_heads(self, heads: EncoderHeads) -> str:
        self._names[heads] = name = f"features/states-{len(self._names)}"
        note("Exporting the encoder under its heads.")
        self.saved[name] = _saved(write_heads(heads, self._folder / name), self._folder / name)
        return name


def _saved(inputs: Inputs[Any], folder: Path) -> dict[str, Any]:
    return {"kind": inputs.kind, **inputs.save(folder)}


def _write_json(path: Path, value: Mapping[str, Any]) -> None:
    path.write_bytes(orjson.dumps(value))
