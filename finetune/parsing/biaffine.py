"""A biaffine parser (Dozat and Manning 2017) that also tags parts of speech."""

from collections.abc import Sequence, Set

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from entitype.common.tensors.dropout import Dropout
from entitype.finetune.features.stack import FeatureStack
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.recurrent import Lstm
from entitype.finetune.models.examples import Batch, Examples
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.formats.sentences import Sentence
from entitype.runtime.features.numbering import Numbering
from entitype.runtime.features.text import Text
from entitype.runtime.parsing.predictions import best_known, parts_of, with_syntax
from entitype.runtime.parsing.trees import best_tree

SLOPE = 0.1  # of the leaky ReLU
_DROPOUT = 0.25


class BiaffineParser(nn.Module):
    """The parser reads the tagger's features, except those that it predicts."""

    def __init__(
        self,
        specs: Sequence[FeatureSpec],
        settings: TaggerSettings,
        vocabulary: Vocabulary,
        needs: Set[str],
    ) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.gives_trees = bool(needs & {"heads", "relations"})
        self.measure = "LAS" if self.gives_trees else "accuracy"
        own = [spec for spec in specs if spec.name not in ("pos", "relation")]
        self.stack = FeatureStack(
            own or [FeatureSpec("word", "")], settings.inputs, vocabulary, settings.read
        )
        units = settings.parser_units
        self.dropout = Dropout(_DROPOUT)
        self.lower = Lstm(sum(feature.width for feature in self.stack.features), units)
        self.upper = Lstm(2 * units, units)
        self.pos = nn.Linear(2 * units, 1 + len(vocabulary.pos))
        self.arc_roles = nn.Linear(2 * units, 2 * units)
        self.biaffine = nn.Linear(units, units)
        self.root = nn.Parameter(torch.zeros(units))
        self.relation_roles = nn.Linear(2 * units, 2 * units)
        self.relations = nn.Linear(3 * units, 1 + len(vocabulary.relations))
        nn.init.zeros_(self.biaffine.weight)

    def examples(self, sentences: Sequence[Sentence], *, reused: bool) -> Examples:
        """Prepare sentences. The tags are (tokens, 3): part of speech, head and relation."""
        parts = [part for sentence in sentences for part in parts_of(sentence)]
        text = Text.of(parts, reused=reused)
        pos, relations = Numbering(self.vocabulary.pos), Numbering(self.vocabulary.relations)
        columns = [
            pos(tag for s in parts for tag in s.pos or [""] * len(s.tokens)),
            np.array([h for s in parts for h in s.heads or [0] * len(s.tokens)], dtype=np.int64),
            relations(name for s in parts for name in s.relations or [""] * len(s.tokens)),
        ]
        return Examples.of(text, self.stack, np.stack(columns, axis=1), None, self.root.device)

    def loss(self, batch: Batch) -> Tensor:
        pos, heads, relations = batch.tags.unbind(1)
        lower, upper = self._states(batch)
        loss = F.cross_entropy(self.pos(lower), pos, reduction="sum")
        if self.gives_trees:
            loss += F.cross_entropy(self._arcs(upper, batch), heads, reduction="sum")
            loss += F.cross_entropy(
                self._relations(upper, heads, batch), relations, reduction="sum"
            )
        return loss

    @torch.inference_mode()
    def predict(self, examples: Examples) -> np.ndarray:
        """(tokens, 3), laid out as the examples' tags."""
        self.eval()
        predicted = np.zeros_like(examples.tags)
        for numbers in examples.for_prediction():
            batch = examples.batch(numbers)
            lower, upper = self._states(batch)
            heads = np.zeros_like(batch.rows)
            if self.gives_trees:
                arcs = self._arcs(upper, batch).double().cpu().numpy()
                for rank, length in enumerate(np.bincount(batch.packing.rank)):
                    tokens = batch.packing.offsets[:length] + rank
                    heads[tokens] = best_tree(arcs[tokens, : length + 1])
            relations = self._relations(upper, torch.as_tensor(heads, device=upper.device), batch)
            columns = [best_known(one.cpu().numpy()) for one in (self.pos(lower), relations)]
            predicted[batch.rows] = np.stack([columns[0], heads, columns[1]], axis=1)
        return predicted

    def evaluate(self, examples: Examples) -> float:
        """LAS on the chosen sentences, or the accuracy of the parts of speech without trees."""
        right = self.predict(examples) == examples.tags
        right = right[:, 1:].all(1) if self.gives_trees else right[:, 0]
        chosen = np.isin(np.arange(len(examples.lengths)), examples.chosen)
        return 100 * float(right[np.repeat(chosen, examples.lengths)].mean())

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        predicted = self.predict(self.examples(sentences, reused=False))
        return with_syntax(sentences, predicted, self.vocabulary.pos, self.vocabulary.relations)

    def _states(self, batch: Batch) -> tuple[Tensor, Tensor]:
        x = torch.cat(self.stack(batch.prepared, batch.rows), dim=1)
        lower = self.dropout(self.lower(self.dropout(x), batch.packing))
        return lower, self.dropout(self.upper(lower, batch.packing))

    def _arcs(self, states: Tensor, batch: Batch) -> Tensor:
        """(tokens, 1 + longest sentence), the score of each head; -inf beyond a sentence's end."""
        packing, steps = batch.packing, len(batch.packing.sizes)
        places = torch.as_tensor(packing.rank * steps + packing.step, device=states.device)

        def padded(tokens: Tensor, fill: float) -> Tensor:
            rows = tokens.new_full((packing.count * steps, tokens.shape[1]), fill)
            return rows.index_copy(0, places, tokens).view(packing.count, steps, -1)

        dependent, head = F.leaky_relu(self.arc_roles(states), SLOPE).chunk(2, dim=1)
        query = self.biaffine(dependent)
        beyond_end = padded(states.new_zeros(len(states), 1), -torch.inf).mT
        words = torch.baddbmm(beyond_end, padded(query, 0), padded(head, 0).mT)
        return torch.cat([(query @ self.root)[:, None], words.flatten(0, 1)[places]], dim=1)

    def _relations(self, states: Tensor, heads: Tensor, batch: Batch) -> Tensor:
        offsets, rank = (
            torch.as_tensor(array, device=states.device)
            for array in (batch.packing.offsets, batch.packing.rank)
        )
        dependent, head = F.leaky_relu(self.relation_roles(states), SLOPE).chunk(2, dim=1)
        head = head.index_select(0, offsets[(heads - 1).clamp(min=0)] + rank) * (heads > 0)[:, None]
        return self.relations.forward(torch.cat([dependent, head, dependent * head], dim=1))
