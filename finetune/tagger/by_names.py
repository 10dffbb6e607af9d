"""An encoder as a tagger of types that are given by their names."""

from collections.abc import Mapping
from pathlib import Path

import torch

from entitype.common.tensors.devices import out_of_memory
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.syntax import build_syntax
from entitype.finetune.settings import FeatureSpec, InputSettings, TaggerSettings
from entitype.finetune.tagger.storage import TaggerParts
from entitype.formats.segmenter import Segmenter


def tagger_by_names(encoder: Path, types: Mapping[str, str], device: torch.device) -> TaggerParts:
    """Build a tagger from the encoder's heads alone, as `train --start-from` starts with them."""
    inputs = InputSettings(encoder_heads=True, descriptions=dict(types))
    settings = TaggerSettings(model="crf", inputs=inputs)
    vocabulary = Vocabulary(words={}, pos=[], relations=[], types=sorted(types))
    with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
        network = TaggerNetwork(settings, [FeatureSpec("encoder", str(encoder))], vocabulary)
    syntax = build_syntax(settings, network, vocabulary)
    tagger = TaggerParts(settings, vocabulary, network, syntax, Segmenter())
    with out_of_memory(device, "Free it, or use the CPU."):
        tagger.to(device)
    return tagger
