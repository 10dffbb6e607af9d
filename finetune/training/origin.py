"""A tagger to go on from: its shape, its words and weights, and what it knows of its types."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.progress import note, warn
from entitype.common.settings import differences, merge
from entitype.finetune.data.records import Sentence, Span
from entitype.finetune.features.vectors.feature import Vectors
from entitype.finetune.features.vocabulary import UNKNOWN, Numbering
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.finetune.tagger.finding import find_tagger
from entitype.finetune.tagger.storage import TAGGER, TaggerParts
from entitype.finetune.training.parts import Part
from entitype.finetune.training.supplying import supplied, types_in

_SHAPE = {"model", "features", "trees", "parser", "parser_units", "inputs", "network"}
# A tagger stores these too, but they say how it learns, and not what it is.
_MAY_CHANGE = ("dropout", "learning_rate")


@dataclass(frozen=True)
class Origin:
    """`shape` is the settings that a tagger must share with it."""

    name: str
    tagger: TaggerParts
    shape: dict[str, Any]
    fingerprint: str

    @classmethod
    def open(cls, name: str, device: torch.device) -> "Origin":
        if not isinstance(folder := find_tagger(name), Path):
            raise InputError(
                f"{name} is a token classifier, and --start-from needs a tagger of entitype. "
                f"Make one with `entitype distill {name}`, or use --features hf:{name}."
            )
        tagger, config = TaggerParts.load(folder, device), TAGGER.read(folder)
        shape = tagger.settings.model_dump(mode="json", include=_SHAPE)
        shape["features"] = config["settings"]["features"]
        return cls(name, tagger, shape, fingerprint(config))

    @property
    def specs(self) -> list[FeatureSpec]:
        """Its features, made from the copies in its folder."""
        return self.tagger.network.stack.specs

    def shaped(self, given: TaggerSettings) -> TaggerSettings:
        values = merge(self.shape, given.model_dump(mode="json", exclude_unset=True))
        changed = differences(self.shape, {key: values[key] for key in self.shape})
        if refused := [one for one in changed if not one.split()[0].endswith(_MAY_CHANGE)]:
            raise InputError(
                f"A tagger that starts from {self.name} keeps its model and features. "
                f"Do not change {', '.join(refused)}, or train without --start-from."
            )
        if "features" in given.model_fields_set and any(s.argument for s in given.feature_specs):
            note(
                f"The features come from the copies in {self.name}, even if their sources changed."
            )
        return TaggerSettings(**values)

    def may_have_learned(self, sentence: Sentence) -> bool:
        """It keeps its training words, but not its sentences."""
        return all(token in self.tagger.vocabulary.words for token in sentence.tokens)

    def completed(self, files: dict[str, Part]) -> dict[str, Part]:
        """Its own entities stand in for the types that a training file is silent about."""
        own = self.tagger.vocabulary.types
        parts = {"train": supplied(files["train"], own, self.name, self._find)}
        if dev := files.get("dev"):
            silent = frozenset[str]().union(*set(parts["train"].supplied))
            parts["dev"] = supplied(dev, sorted(silent), self.name, self._find)
            if unjudged := types_in(files["train"].file) - types_in(dev.file) - set(own):
                warn(
                    f"{dev.name} labels no {', '.join(sorted(unjudged))}, so it may choose an "
                    "epoch before that is learned. Label it there, or leave out --dev."
                )
        return files | parts

    def _find(self, file: Sequence[Sentence]) -> list[list[Span]]:
        network, parsed = self.tagger.network, self.tagger.syntax.for_training(file)
        return network.spans(network.examples(parsed, name="The labelled file", reused=True))

    @torch.no_grad()
    def hand_down(self, heir: TaggerParts) -> None:
        """To a tagger with the same shape, whose vocabulary starts with this one's."""
        for file, former in self.tagger.modules().items():
            module, weights = heir.modules()[file], former.state_dict()
            for name, weight in module.state_dict().items():
                weight[tuple(map(slice, weights[name].shape))] = weights[name]
            for pair in zip(module.modules(), former.modules(), strict=True):
                _realign(*pair)


def _realign(module: nn.Module, former: Any) -> None:
    """Each row of a table goes to its own item. A new item starts as the unknown one."""
    numbering, table = getattr(module, "numbering", None), getattr(module, "table", None)
    if isinstance(numbering, Numbering) and isinstance(table, nn.Embedding):
        rows = np.append(UNKNOWN, former.numbering(numbering.items))
        table.weight.copy_(former.table.weight[rows])
    elif isinstance(module, Vectors):
        rows = np.append(UNKNOWN, former.changes_of(module.learned_rows))
        module.changes.weight.copy_(former.changes.weight[rows])
