"""A Hugging Face token classifier, such as dslim/bert-base-NER, as a tagger's model."""

import re
from functools import partial

import torch
from torch import Tensor

from entitype.common.arrays import Floats
from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.tensors.backbone import Backbone
from entitype.common.tensors.devices import out_of_memory
from entitype.common.windows import PaddedWindows
from entitype.formats.tags import OUTSIDE, Tag, parse_tag
from entitype.runtime.features.word_states import WindowSettings, WordStates
from entitype.runtime.models.classifier import ClassifierModel

_WINDOW = 512
# Training scripts give these labels to a word's later pieces, to padding and to special tokens.
_PLACEHOLDER = re.compile(r"X|-100|(?i:pad|ignore|[<\[](?:pad|unk|cls|sep|start|stop|[be]os)[>\]])")
# These families' tokenizers take split words only with a space before each. So their classifiers
# learned that space, from split words or from running text, whatever the saved tokenizer says.
_ALWAYS_SPACED = ("roberta", "longformer", "deberta", "gpt2", "bloom")


class TokenClassifier:
    """`model` runs the classifier. The other attributes are its parts, which an export needs."""

    def __init__(self, source: ModelFiles, device: torch.device) -> None:
        from transformers import AutoModelForTokenClassification

        self.backbone = backbone = Backbone(source)
        labels = _labels(backbone)
        self.network = backbone.load(kind=AutoModelForTokenClassification)
        with out_of_memory(device, "Free it, or use the CPU."):
            self.network.to(device)
        self.spaced = backbone.config.model_type in _ALWAYS_SPACED
        self.reading = WindowSettings(
            "sentence", backbone.room(self.network, _WINDOW), 1, len(labels)
        )
        cut = partial(backbone.cut, spaced=self.spaced)
        logits = WordStates(self.reading, cut, backbone.frame, self._wanted_logits, device.type)
        self.model = ClassifierModel(logits, labels)

    def logits(self, ids: Tensor, real: Tensor) -> Tensor:
        """Return (windows, longest, labels). `ids` and `real` are (windows, longest)."""
        found: Tensor = self.network(input_ids=ids, attention_mask=real, return_dict=True).logits
        return found

    @torch.inference_mode()
    def _wanted_logits(self, padded: PaddedWindows) -> Floats:
        device = self.network.device
        ids, real, wanted = (torch.as_tensor(one, device=device) for one in padded)
        return self.logits(ids, real.long()).flatten(0, 1)[wanted, None].float().cpu().numpy()


def _labels(backbone: Backbone) -> list[Tag]:
    name, known = backbone.source.name, backbone.config.id2label
    names = [str(known.get(number, f"LABEL_{number}")) for number in range(len(known))]
    placeholders = {*filter(_PLACEHOLDER.fullmatch, names), *backbone.tokenizer.all_special_tokens}
    tags = {
        label: OUTSIDE if label == "0" else parse_tag(label)
        for label in names
        if label not in placeholders
    }
    remedy = "Name them in id2label of its config.json, like O, B-PER and I-PER."
    if unnamed := [label for label in names if re.fullmatch(r"LABEL_\d+", label)]:
        raise InputError(f"{name} has labels without names, such as {unnamed[0]}. {remedy}")
    if OUTSIDE not in tags.values() or not any(tag.type for tag in tags.values()):
        raise InputError(
            f"The labels of {name} ({', '.join(names[:8])}) are not O and types of entities. "
            f"{remedy}"
        )
    return [tags.get(label, OUTSIDE) for label in names]
