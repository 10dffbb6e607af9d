"""A tagger's network: features, then a sentence encoder, then a CRF."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.errors import InputError
from entitype.common.tensors.dropout import Dropout
from entitype.finetune.features.base import Text
from entitype.finetune.features.stack import FeatureStack
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.crf import Crf
from entitype.finetune.layers.emissions import Emissions
from entitype.finetune.layers.packing import Indices
from entitype.finetune.layers.sentence_encoders import SENTENCE_ENCODERS, SentenceEncoder
from entitype.finetune.models.added_types import AddedTypes
from entitype.finetune.models.examples import Batch, Examples
from entitype.finetune.models.soft_labels import TagProbabilities, soft_labels_of
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.formats.evaluation import score
from entitype.formats.results import Assessed, ScoredSpan
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.bioes import Bioes

_FIELD_NAMES = {"pos": "parts of speech", "heads": "dependency trees", "relations": "relations"}


class Network(nn.Module):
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
        self._scorer = next((n for n, one in enumerate(features) if one.scores_tags), None)
        if self._scorer is not None:  # so that training starts from that feature's own answers
            for weight in self.emissions.parameters():
                nn.init.zeros_(weight)
        self.crf = Crf(self.tags, constrained=shape.constrained)
        self.added = nn.ModuleList(
            AddedTypes(types, self.tags, self.stack, self.encoder) for types in vocabulary.added
        )
        self._fixed: list[nn.Module] = []

    @property
    def added_types(self) -> list[AddedTypes]:
        return cast(list[AddedTypes], list(self.added))

    def fix(self, types: Set[str]) -> None:
        """From now on, only the layers of added types other than these are trained."""
        others = (self.added, self.input_dropout, self.output_dropout)
        self._fixed = [module for module in self.children() if module not in others]
        self._fixed += [added for added in self.added_types if set(added.types) <= types]
        for module in self._fixed:
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Fixed layers drop nothing out, so the others learn beside their real answers."""
        super().train(mode)
        for module in self._fixed:
            module.eval()
        return self

    def examples(self, sentences: Sequence[Sentence], *, name: str, reused: bool) -> Examples:
        """Prepare sentences. `name` says in a message where they come from."""
        self.check_fields(sentences, name)
        text = Text.of(sentences, reused=reused)
        heads = None
        if "heads" in self.needs:
            heads = np.array([head for s in sentences for head in s.heads or ()], dtype=np.int64)
        examples = Examples.of(text, self.stack, self.tags.encode(sentences), heads)
        return replace(examples, tag_probabilities=soft_labels_of(sentences, self.tags))

    def forward(self, batch: Batch) -> Tensor:
        """(tokens, tags) emission scores."""
        vectors = self.stack(batch.prepared, batch.rows)
        given: Tensor | float = 0.0
        if self._scorer is not None:
            vectors[self._scorer], given = vectors[self._scorer].tensor_split([-self.tags.size], 1)
        scores = given + self.emissions.forward(self._states(self.encoder, vectors, batch))
        for added in self.added_types:
            states = self._states(added.encoder, added.vectors(vectors, batch), batch)
            scores = added.forward(states, scores)
        return scores

    def loss(self, batch: Batch) -> Tensor:
        """The negative log-likelihood, summed over the batch's sentences."""
        if batch.tag_probabilities is not None:
            return self.crf.soft_loss(self(batch), batch.tag_probabilities.float(), batch.packing)
        return self.crf.loss(self(batch), batch.tags, batch.packing)

    @torch.inference_mode()
    def tag_probabilities(self, examples: Examples) -> TagProbabilities:
        """(tokens, tags) The probability of each tag."""
        self.eval()
        found = np.zeros((len(examples.tags), self.tags.size), np.float16)
        for batch in map(examples.batch, examples.for_prediction()):
            found[batch.rows] = self.crf.marginals(self(batch), batch.packing).cpu().numpy()
        return found

    @torch.inference_mode()
    def assess(self, examples: Examples) -> list[Assessed]:
        """The entities of each chosen sentence, and its certainty."""
        tags: Indices = np.zeros_like(examples.tags)
        alone, given = np.zeros((2, len(tags)))
        for batch, emissions, path in self._decoded(examples):
            results = (path, *self.crf.probabilities(emissions, path, batch.packing))
            for whole, result in zip((tags, alone, given), results, strict=True):
                whole[batch.rows] = result.cpu().numpy()

        def scored(first: int, span: Span) -> ScoredSpan:
            start, end = first + span.start, first + span.end
            chance = np.exp(alone[start] + given[start + 1 : end].sum())
            return ScoredSpan(*span, min(1.0, float(chance)))

        def assessed(first: int, size: int, spans: list[Span]) -> Assessed:
            found = [scored(first, span) for span in spans]
            of_words = float(np.exp(alone[first : first + size].min(initial=0)))
            return Assessed(found, min([of_words, *(span.score for span in found)]))

        places = (own[examples.chosen].tolist() for own in (examples.starts, examples.lengths))
        return list(map(assessed, *places, self._spans(tags, examples)))

    @torch.inference_mode()
    def spans(self, examples: Examples) -> list[list[Span]]:
        """As `assess`, without the cost of the scores."""
        tags: Indices = np.zeros_like(examples.tags)
        for batch, _, path in self._decoded(examples):
            tags[batch.rows] = path.cpu().numpy()
        return self._spans(tags, examples)

    def judge(self, examples: Examples) -> float:
        return score(*self.compared(examples)).f1

    def compared(self, examples: Examples) -> tuple[list[Sentence], list[list[Span]]]:
        """The sentences and what it finds in them, each without its `unscored` types."""
        gold, found = examples.sentences, self.spans(examples)
        for at, number in enumerate(examples.chosen if examples.unscored else ()):
            own, found[at] = (
                [span for span in spans if span.type not in examples.unscored[number]]
                for spans in (gold[at].entities, found[at])
            )
            gold[at] = replace(gold[at], entities=own)
        return gold, found

    def check_fields(self, sentences: Sequence[Sentence], name: str) -> None:
        for sentence in sentences:
            size = len(sentence.tokens)
            place = f"{name}, line {sentence.line}" if sentence.line else name
            if lacking := [f for f in self.needs if len(getattr(sentence, f) or ()) != size]:
                raise InputError(
                    f"{place}: no {' or '.join(_FIELD_NAMES[f] for f in sorted(lacking))}, which "
                    "this tagger reads. Give a CoNLL-U file that has them, or train with "
                    "--set parser=spacy:NAME, or with a model and features that need none."
                )
            if "heads" in self.needs and not all(0 <= h <= size for h in sentence.heads or ()):
                raise InputError(f"{place}: a head lies outside its sentence. Mend the tree.")

    def _states(self, encoder: SentenceEncoder, vectors: list[Tensor], batch: Batch) -> Tensor:
        """A (tokens, width) tensor for each feature -> (tokens, the encoder's width)"""
        x = torch.cat([vectors[number] for number in self.order], dim=1)
        x = self.input_dropout(x) if encoder.training else x
        states: Tensor = encoder(x, x[:, : self.graph_width], batch.packing, batch.trees)
        return self.output_dropout(states) if encoder.training else states

    def _decoded(self, examples: Examples) -> Iterator[tuple[Batch, Tensor, Tensor]]:
        """Each batch with its emissions and its best path."""
        self.eval()
        for batch in map(examples.batch, examples.for_prediction()):
            emissions = self(batch)
            yield batch, emissions, self.crf.decode(emissions, batch.packing)

    def _spans(self, tags: Indices, examples: Examples) -> list[list[Span]]:
        found: list[list[Span]] = [[] for _ in examples.lengths]
        sentence_of = np.repeat(np.arange(len(found)), examples.lengths)
        for start, end, kind in self.tags.decode(tags, examples.starts[examples.lengths > 0]):
            first = int(examples.starts[sentence_of[start]])
            found[sentence_of[start]].append(Span(start - first, end - first, kind))
        return [found[number] for number in examples.chosen]
