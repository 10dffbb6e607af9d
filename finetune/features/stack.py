"""The feature classes by name, and the stack of features that a tagger uses."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from torch import Tensor, nn

from entitype.common.arrays import Integers
from entitype.common.records.options import RecordOptions
from entitype.finetune.features.base import Feature
from entitype.finetune.features.characters import CharacterCnn, CharacterLstm
from entitype.finetune.features.elmo.feature import ElmoLayers
from entitype.finetune.features.encoder.feature import encoder_layers
from entitype.finetune.features.flair.feature import FlairStates
from entitype.finetune.features.hf.feature import hugging_face
from entitype.finetune.features.lookups import Pos, Relation, Shape, Word
from entitype.finetune.features.ls.feature import LexicalSimilarity
from entitype.finetune.features.names.feature import NameFeature
from entitype.finetune.features.vectors.feature import Vectors
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import FeatureSpec, InputSettings
from entitype.runtime.features.text import Text

_Maker = Callable[[str, InputSettings, Vocabulary], Feature[Any]]

FEATURES: dict[str, _Maker] = {
    "word": Word,
    "shape": Shape,
    "char-cnn": CharacterCnn,
    "char-lstm": CharacterLstm,
    "pos": Pos,
    "relation": Relation,
    "vectors": Vectors,
    "encoder": encoder_layers,
    "names": NameFeature,
    "ls": LexicalSimilarity,
    "hf": hugging_face,
    "elmo": ElmoLayers,
    "flair": FlairStates,
}


class FeatureStack(nn.Module):
    def __init__(
        self,
        specs: Sequence[FeatureSpec],
        settings: InputSettings,
        vocabulary: Vocabulary,
        read: RecordOptions | None = None,
    ) -> None:
        super().__init__()
        self.specs = list(specs)
        kinds: dict[str, _Maker] = {
            **FEATURES,
            "names": partial(NameFeature, read=read),
            "vectors": partial(Vectors, read=read),
        }
        self.members = nn.ModuleList(
            kinds[name](argument, settings, vocabulary) for name, argument in specs
        )

    @property
    def features(self) -> list[Feature[Any]]:
        return cast(list[Feature[Any]], list(self.members))

    def prepare(self, text: Text) -> list[Any]:
        return [feature.prepare(text) for feature in self.features]

    def passages(self, prepared: list[Any]) -> Integers | None:
        """Return the passages of the first feature that has any."""
        found = (one.passages(own) for one, own in zip(self.features, prepared, strict=True))
        return next((passages for passages in found if passages is not None), None)

    def forward(self, prepared: list[Any], rows: Integers) -> list[Tensor]:
        """A (rows, width) tensor for each feature."""
        return [feature(own, rows) for feature, own in zip(self.members, prepared, strict=True)]

    def export(self, folder: Path) -> None:
        """Write the files that the features were made from, where `stored_specs` will find them."""
        for feature, spec in zip(self.features, stored_specs(self.specs, folder), strict=True):
            if spec.argument:
                feature.export(Path(spec.argument))


def stored_specs(specs: Sequence[FeatureSpec], folder: Path) -> list[FeatureSpec]:
    """Return the same features, with their copies in a tagger's folder as their sources."""
    return [
        FeatureSpec(name, argument and str(folder.absolute() / f"{name}-{number}"))
        for number, (name, argument) in enumerate(specs)
    ]
