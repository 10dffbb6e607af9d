"""A tagger's network: features, then a sentence encoder, then a CRF."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.errors import InputError
from entitype.common.tensors.dropout import Dropout
from entitype.finetune.features.encoder.heads import EncoderHeads
from entitype.finetune.features.names.feature import NameFeature
from entitype.finetune.features.stack import FeatureStack
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.crf import Crf
from entitype.finetune.layers.emissions import Emissions
from entitype.finetune.layers.sentence_encoders import SENTENCE_ENCODERS, SentenceEncoder
from entitype.finetune.models.added_types import AddedTypes
from entitype.finetune.models.examples import Batch, Examples
from entitype.finetune.models.soft_labels import soft_labels_of
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.formats.evaluation import score
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.decoding.crf import TagScores
from entitype.runtime.features.text import Text
from entitype.runtime.parsing.syntax import check_fields


class TaggerNetwork(nn.Module):
    measure = "F1"

    def __init__(
        self, settings: TaggerSettings, specs: Sequence[FeatureSpec], vocabulary: Vocabulary
    ) -> None:
        super().__init__()
        is_tuned = settings.inputs.encoder_tune or settings.inputs.encoder_heads
        if is_tuned and all(spec.name != "encoder" for spec in specs):
            raise InputError("There is no encoder to fine-tune. Add encoder:DIR to --features.")
        shape, encoder = settings.network, SENTENCE_ENCODERS[settings.model]
        self.stack = FeatureStack(specs, settings.inputs, vocabulary, settings.read)
        features = self.stack.features
        self.needs = frozenset(["heads"] if encoder.reads_trees else []).union(
            *(feature.needs for feature in features)
        )

        # The graph's features are put first, so that its input is a slice of the whole.
        in_graph = [spec.name in shape.graph_features for spec in specs]
        self.order = sorted(range(len(specs)), key=lambda number: not in_graph[number])
        widths = [features[number].width for number in self.order]
        self.graph_width = sum(widths[: sum(in_graph)])
        if encoder.reads_graph_features and not self.graph_width:
            raise InputError(
                f"The graph of {settings.model} has no feature to read. Add one of "
                f"{', '.join(shape.graph_features)}, or set network.graph_features."
            )

        self.tags = Bioes(vocabulary.types)
        self.input_dropout = Dropout(shape.input_dropout)
        self.encoder = encoder(sum(widths), self.graph_width, shape)
        self.output_dropout = Dropout(shape.output_dropout)
        self.emissions = Emissions(self.encoder.width, self.tags, shared=shape.shared_tags)
        self.crf = Crf(self.tags, constrained=shape.constrained)
        self.added = nn.ModuleList(
            AddedTypes(types, self.tags, self.stack, self.encoder) for types in vocabulary.added
        )
        self._frozen: list[nn.Module] = []

        self.heads, self.heads_share = None, 0.0
        if settings.inputs.encoder_heads:
            pretrained: Any = features[[spec.name for spec in specs].index("encoder")]
            self.heads = EncoderHeads(pretrained.encoder, settings.inputs, vocabulary)
            self.heads_share = settings.inputs.heads_share
        self.reads_features = self.heads_share < 1 or bool(self.added)
        if not self.reads_features:
            for module in (self.stack, self.encoder, self.emissions):
                module.requires_grad_(False)

    @property
    def added_types(self) -> list[AddedTypes]:
        return cast(list[AddedTypes], list(self.added))

    @property
    def lists(self) -> dict[int, NameFeature]:
        """The features that vote for tags, by their indices in the stack."""
        features = enumerate(self.stack.features)
        return {n: one for n, one in features if isinstance(one, NameFeature) and one.votes}

    def freeze(self, types: Set[str]) -> None:
        """Freeze everything except the layers of added types that are not among `types`."""
        others = (self.added, self.input_dropout, self.output_dropout)
        self._frozen = [module for module in self.children() if module not in others]
        self._frozen += [added for added in self.added_types if set(added.types) <= types]
        for module in self._frozen:
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Keep frozen layers free of dropout, so that the others train on their real outputs."""
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self

    def examples(self, sentences: Sequence[Sentence], *, name: str, reused: bool) -> Examples:
        """Prepare sentences for this network. `name` names their source in error messages."""
        check_fields(self.needs, sentences, name)
        text = Text.of(sentences, reused=reused)
        heads = None
        if "heads" in self.needs:
            heads = np.array([head for s in sentences for head in s.heads or ()], dtype=np.int64)
        stack = self.stack if self.reads_features else None
        examples = Examples.of(text, stack, self.tags.encode(sentences), heads, self.crf.end.device)
        return replace(
            examples,
            for_heads=self.heads.prepare(text) if self.heads else None,
            tag_probabilities=soft_labels_of(sentences, self.tags),
        )

    def forward(self, batch: Batch) -> Tensor:
        """(tokens, tags) emission scores."""
        [scores] = self._scores(batch, apart=False)
        return scores

    def loss(self, batch: Batch) -> Tensor:
        """The negative log-likelihood, summed over the batch's sentences.

        The sentence encoder and the encoder's heads each have a loss of their own. With a joint
        loss, the faster learner would leave the other no mistakes to learn from.
        """
        crf, packing, soft = self.crf, batch.packing, batch.tag_probabilities
        losses = [
            crf.loss(one, batch.tags, packing)
            if soft is None
            else crf.soft_loss(one, soft.float(), packing)
            for one in self._scores(batch, apart=not self._frozen)
        ]
        return sum(losses[1:], losses[0])

    @torch.inference_mode()
    def tag_scores(self, examples: Examples) -> Iterator[TagScores]:
        """Yield the tag scores of the chosen sentences, one batch at a time."""
        self.eval()
        for numbers in examples.for_prediction():
            batch = examples.batch(numbers)
            by_sentence = np.lexsort((batch.packing.step, batch.packing.sequence))
            yield TagScores(numbers, self(batch).cpu().numpy()[by_sentence])

    def spans(self, examples: Examples) -> list[list[Span]]:
        found = self.crf.decoder().spans(self.tag_scores(examples), examples.lengths)
        return [found[number] for number in examples.chosen]

    def evaluate(self, examples: Examples) -> float:
        return score(*examples.gold_and_predicted(self.spans(examples))).f1

    def _scores(self, batch: Batch, *, apart: bool) -> list[Tensor]:
        """Return the (tokens, tags) scores of the heads and of the sentence encoder.

        Unless `apart` is set, the two are merged into their weighted mean.
        """
        vectors = self.stack(batch.prepared, batch.rows) if self.reads_features else []
        scores = [self.heads(batch.for_heads, batch.rows)] if self.heads else []
        if vectors:
            votes = []
            for number, names in self.lists.items():
                vectors[number], own = names.vote(
                    vectors[number], batch.prepared[number], batch.rows
                )
                votes.append(own)
            scores.append(sum(votes, self.emissions(self._states(self.encoder, vectors, batch))))
        if scores[1:] and not apart:
            scores = [scores[1].lerp(scores[0], self.heads_share)]
        for added in self.added_types:
            states = self._states(added.encoder, added.vectors(vectors, batch), batch)
            scores = [added.forward(states, one) for one in scores]
        return scores

    def _states(self, encoder: SentenceEncoder, vectors: list[Tensor], batch: Batch) -> Tensor:
        """A (tokens, width) tensor for each feature -> (tokens, the encoder's width)"""
        x = torch.cat([vectors[number] for number in self.order], dim=1)
        x = self.input_dropout(x) if encoder.training else x
        states: Tensor = encoder(x, x[:, : self.graph_width], batch.packing, batch.trees)
        return self.output_dropout(states) if encoder.training else states
