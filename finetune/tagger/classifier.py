"""A Hugging Face token classifier, such as dslim/bert-base-NER, as a tagger's model."""

import re
from collections.abc import Sequence
from copy import copy
from itertools import accumulate, pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.tensors.backbone import Backbone
from entitype.common.tensors.devices import has_bfloat16, out_of_memory
from entitype.finetune.features.hf.model import Transformer
from entitype.finetune.models.soft_labels import TagProbabilities
from entitype.finetune.settings import InputSettings
from entitype.formats.results import Assessed, ScoredSpan
from entitype.formats.segmenter import Segmenter
from entitype.formats.sentences import Sentence
from entitype.formats.tags import OUTSIDE, Tag, find_spans, parse_tag
from entitype.runtime.decoding.label_chain import Floats, LabelChain

# The labels that a classifier gives these names show whether it learned IOB1, as CoNLL-2003 has it.
_PROBE = "Yesterday Angela Merkel met Peter Smith of Microsoft in Paris , France ."
# Labels that training gave to later pieces of a word, to padding and to a sentence's edges.
_PLACEHOLDER = re.compile(r"X|-100|(?i:pad|ignore|[<\[](?:pad|unk|cls|sep|start|stop|[be]os)[>\]])")
# These families' tokenizers take split words only with a space before each. So their classifiers
# learned that space, from split words or from running text, whatever the saved tokenizer says.
_ALWAYS_SPACED = ("roberta", "longformer", "deberta", "gpt2", "bloom")


class TokenClassifier:
    """Each sentence is read by itself, and a word is judged at its first piece, as in training."""

    needs: frozenset[str] = frozenset()

    def __init__(self, source: ModelFiles, device: torch.device) -> None:
        backbone = Backbone(source)
        labels = _labels(backbone)
        self.types = sorted({label.type for label in labels if label.type})
        self.segmenter = Segmenter(bare_names=True)
        self._reader = _LogitReader(backbone, device)
        [probed] = self._reader.probabilities([_PROBE.split()])
        given = [labels[number] for number in probed.argmax(1)]
        firsts = [given[span.start].mark for span in find_spans(given)]
        self._chain = LabelChain(labels, inside_opens=firsts.count("I") > firsts.count("B"))

    def predict(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        return [assessed.spans for assessed in self.assess(sentences)]

    def assess(self, sentences: Sequence[Sentence]) -> list[Assessed]:
        return list(
            map(self._chain.assess, self._reader.probabilities([s.tokens for s in sentences]))
        )

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities:
        """A student cannot tell these from exact ones, so they take the quickest arithmetic."""
        reader = copy(self._reader)
        reader.settings = InputSettings(hf_bfloat16=has_bfloat16(reader.model.device))
        found = reader.probabilities([sentence.tokens for sentence in sentences])
        return np.concatenate(
            [self._chain.tag_probabilities(own) for own in found], dtype=np.float16
        )


class _LogitReader(Transformer):
    """Reads text of any length as the `hf` feature does, with the logits as its only layer."""

    def __init__(self, backbone: Backbone, device: torch.device) -> None:
        from transformers import AutoModelForTokenClassification

        model = backbone.load(kind=AutoModelForTokenClassification)
        with out_of_memory(device, "Free it, or use the CPU."):
            self.model = _LogitsAsLayer(model.to(device))
        self.backbone, self.settings = backbone, InputSettings(hf_pooling="first")
        self.layers, self.width = [0], backbone.config.num_labels
        self.room = backbone.room(model, self.settings.hf_window)

    @torch.inference_mode()
    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[Floats]:
        """(words, labels) for each sentence."""
        spaced = self.backbone.config.model_type in _ALWAYS_SPACED
        pieces = self.backbone.cut([word for words in sentences for word in words], spaced=spaced)
        places = [range(*pair) for pair in pairwise(accumulate(map(len, sentences), initial=0))]
        windows = [window for own in places for window in self.windows(pieces, own, own)]
        found = self.read(windows, len(pieces))[:, 0].cpu().double().softmax(1).numpy()
        return [found[own.start : own.stop] for own in places]


class _LogitsAsLayer:
    def __init__(self, model: Any) -> None:
        self.model, self.device = model, model.device

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, **_: Any) -> SimpleNamespace:
        output = self.model(input_ids=input_ids, attention_mask=attention_mask, return_dict=True)
        return SimpleNamespace(hidden_states=[output.logits])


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
