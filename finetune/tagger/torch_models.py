"""The models that torch runs: a trained tagger, an encoder with `--find`, or a token classifier."""

from collections.abc import Mapping
from pathlib import Path

import torch

from entitype.common.model_files import ModelFiles
from entitype.finetune.tagger.by_names import tagger_by_names
from entitype.finetune.tagger.classifier import TokenClassifier
from entitype.finetune.tagger.locating import EncoderFiles
from entitype.finetune.tagger.storage import TaggerParts

TorchModel = TaggerParts | TokenClassifier


def open_torch_model(
    found: Path | EncoderFiles | ModelFiles, find: Mapping[str, str], device: torch.device
) -> TorchModel:
    if isinstance(found, Path):
        return TaggerParts.load(found, device)
    if isinstance(found, EncoderFiles):
        return tagger_by_names(found.folder, find, device)
    return TokenClassifier(found, device)
