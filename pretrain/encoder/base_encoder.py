"""Starting a run from an existing encoder, on a corpus that may have other types."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from entitype.common.errors import InputError
from entitype.common.files import file_fingerprint
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.settings import check_settings, differences
from entitype.pretrain.encoder.formats import ENCODER, WEIGHTS_FILE, find_encoder
from entitype.pretrain.model.settings import ModelSettings

if TYPE_CHECKING:
    from entitype.pretrain.encoder.api import Encoder
    from entitype.pretrain.model.lexicon import WordCounts

# The settings that the weights depend on.
_SHAPE = {"width", "layers", "residual_layers", "heads", "feed_forward", "window", "lexicon"}


@dataclass(frozen=True)
class BaseEncoder:
    """The encoder that a run starts from. A transformer has no `shape`, and is the backbone."""

    folder: Path
    shape: dict[str, Any]

    @classmethod
    def find(cls, name: str) -> "BaseEncoder":
        folder = find_encoder(name)
        config = ENCODER.read(folder)
        if "transformer" in config:
            return cls(folder, {})
        model = check_settings(ModelSettings, config.get("model", {}), source=str(folder))
        return cls(folder, _shape(model))

    @property
    def is_transformer(self) -> bool:
        return not self.shape

    @property
    def implied(self) -> dict[str, Any]:
        """The settings that a run from this encoder must have."""
        shape = {f"model.{name}": value for name, value in self.shape.items()}
        return shape or {"backbone": str(self.folder)}

    @property
    def fingerprint(self) -> str:
        return file_fingerprint(self.folder / WEIGHTS_FILE)

    def check_fits(self, backbone: str | None, model: ModelSettings, pieces: WordPieces) -> None:
        if backbone != self.implied.get("backbone"):
            raise InputError(f"A run from {self.folder} has no other backbone. Leave that out.")
        if self.is_transformer:
            return
        if changes := differences(self.shape, _shape(model), "model."):
            raise InputError(
                f"A run from {self.folder} cannot change {', '.join(changes)}. Leave that out."
            )
        tokenizer = self.folder / TOKENIZER_FILE
        if json.loads(WordPieces.load(tokenizer).serialized) != json.loads(pieces.serialized):
            raise InputError(
                f"The corpus has other word pieces than {self.folder}. "
                f"Build it with --tokenizer {tokenizer}."
            )

    def copy_weights_to(self, target: "Encoder") -> None:
        """Copy all weights, but of the type head only the rows for the types that both have."""
        source = self._load()
        weights = source.model.state_dict().items()
        same = {name: weight for name, weight in weights if not name.startswith("type_head.")}
        target.model.load_state_dict(same, strict=False)
        shared = [label for label in target.labels if label in source.labels]
        old, new = ([one.labels.index(label) for label in shared] for one in (source, target))
        for name, weight in target.model.type_head.state_dict().items():
            weight[new] = source.model.type_head.state_dict()[name][old]

    def word_counts(self) -> "tuple[WordCounts, list[str]] | None":
        """Return the encoder's lexicon and its labels, or None if it has no lexicon."""
        source = self._load()
        lexicon = getattr(source.model.network, "lexicon", None)
        return (lexicon.table, source.labels) if lexicon else None

    def _load(self) -> "Encoder":
        from entitype.pretrain.encoder.api import Encoder

        return Encoder.load(self.folder, "cpu")


def _shape(model: ModelSettings) -> dict[str, Any]:
    return model.model_dump(mode="json", include=_SHAPE)
