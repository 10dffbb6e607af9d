"""A tagger to go on from: its shape, its words and weights, and what it knows of its types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.hub import locate
from entitype.common.progress import note
from entitype.common.settings import differences, merge
from entitype.finetune.data.records import Sentence, Span
from entitype.finetune.features.vectors.feature import Vectors
from entitype.finetune.features.vocabulary import UNKNOWN, Numbering
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.finetune.tagger.storage import TAGGER, TaggerParts
from entitype.finetune.training.parts import Part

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
        folder = locate(name, TAGGER)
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
        return TaggerSettings(**values)

    def completed(self, files: dict[str, Part]) -> dict[str, Part]:
        """Its own entities stand in for each of its types that the training file never labels.

        Such a file is silent about that type, and would otherwise teach that there is none.
        """
        labelled = {span.type for sentence in files["train"].file for span in sentence.entities}
        if not (silent := [name for name in self.tagger.vocabulary.types if name not in labelled]):
            return files
        note(
            f"{files['train'].name} labels no {', '.join(silent)}. "
            f"{self.name} supplies those, and dev is scored on the types that it labels."
        )
        return {
            role: part if role == "test" else self._completed(part, set(silent))
            for role, part in files.items()
        }

    def _completed(self, part: Part, types: set[str]) -> Part:
        network, parsed = self.tagger.network, self.tagger.syntax.for_training(part.file)
        found = network.spans(network.examples(parsed, name=part.name, reused=True))
        types = types - {span.type for sentence in part.file for span in sentence.entities}
        added = ([span for span in spans if span.type in types] for spans in found)
        return replace(part, file=list(map(_with, part.file, added)), supplied=frozenset(types))

    @torch.no_grad()
    def hand_down(self, heir: TaggerParts) -> None:
        """To a tagger with the same shape, whose vocabulary starts with this one's."""
        for file, former in self.tagger.modules().items():
            module, weights = heir.modules()[file], former.state_dict()
            for name, weight in module.state_dict().items():
                weight[tuple(map(slice, weights[name].shape))] = weights[name]
            for pair in zip(module.modules(), former.modules(), strict=True):
                _realign(*pair)


def _with(sentence: Sentence, added: Sequence[Span]) -> Sentence:
    own = sentence.entities
    free = [new for new in added if all(new.end <= s.start or s.end <= new.start for s in own)]
    return replace(sentence, entities=sorted([*own, *free]))


def _realign(module: nn.Module, former: Any) -> None:
    """Each row of a table goes to its own item. A new item starts as the unknown one."""
    numbering, table = getattr(module, "numbering", None), getattr(module, "table", None)
    if isinstance(numbering, Numbering) and isinstance(table, nn.Embedding):
        rows = np.append(UNKNOWN, former.numbering(numbering.items))
        table.weight.copy_(former.table.weight[rows])
    elif isinstance(module, Vectors):
        rows = np.append(UNKNOWN, former.changes_of(module.learned_rows))
        module.changes.weight.copy_(former.changes.weight[rows])
