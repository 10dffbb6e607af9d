"""Features of a word's spelling, computed once for each distinct word of a batch."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from entitype.common.arrays import Integers
from entitype.finetune.features.base import Feature
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.packing import Packing
from entitype.finetune.layers.recurrent import Lstm
from entitype.runtime.features.characters import CharacterIds, WordCharacters
from entitype.runtime.features.text import Text


class _Characters(Feature[WordCharacters]):
    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        words = [*vocabulary.words, *vocabulary.characters]
        self.inputs = CharacterIds.of(words, zeroed=self.settings.zero_digits)
        self.numbering = self.inputs.numbering
        self.table = nn.Embedding(self.numbering.size, self.settings.character_width)
        bound = (3 / self.settings.character_width) ** 0.5
        nn.init.uniform_(self.table.weight, -bound, bound)

    def prepare(self, text: Text) -> WordCharacters:
        return self.inputs.prepare(text)

    def forward(self, prepared: WordCharacters, rows: Integers) -> Tensor:
        forms, form_of = np.unique(prepared.form_of[rows], return_inverse=True)
        vectors = self._read(prepared.characters, prepared.starts[forms], prepared.lengths[forms])
        return vectors.index_select(0, self.tensor(form_of))

    @abstractmethod
    def _read(self, characters: Integers, starts: Integers, lengths: Integers) -> Tensor:
        """(words, width)"""


class CharacterCnn(_Characters):
    """A convolution over three characters, max-pooled over the word (Ma and Hovy 2016)."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        super()._build(argument, vocabulary)
        self.width = self.settings.character_filters
        self.edge = nn.Parameter(torch.zeros(1, self.settings.character_width))
        self.filters = nn.Linear(3 * self.settings.character_width, self.width)

    def _read(self, characters: Integers, starts: Integers, lengths: Integers) -> Tensor:
        offsets = np.cumsum(lengths) - lengths
        spelled = characters[np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())]
        windows = np.stack([np.roll(spelled, 1), spelled, np.roll(spelled, -1)], axis=1)
        windows[offsets, 0] = windows[offsets + lengths - 1, 2] = self.numbering.size

        # Words share most of their windows, so each distinct one is filtered once.
        shape = (self.numbering.size + 1,) * 3
        distinct, window_of = np.unique(np.ravel_multi_index(windows.T, shape), return_inverse=True)
        members = np.stack(np.unravel_index(distinct, shape), axis=1).ravel()
        vectors = torch.cat([self.table.weight, self.edge]).index_select(0, self.tensor(members))
        responses = self.filters(vectors.view(len(distinct), -1))
        return F.embedding_bag(self.tensor(window_of), responses, self.tensor(offsets), mode="max")


class CharacterLstm(_Characters):
    """The final state of each direction of an LSTM over the word (Lample et al. 2016)."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        super()._build(argument, vocabulary)
        units, directions = self.settings.character_units, self.settings.character_directions
        self.lstm = Lstm(self.settings.character_width, units, directions=directions)
        self.width = self.lstm.width

    def _read(self, characters: Integers, starts: Integers, lengths: Integers) -> Tensor:
        packing = Packing.of(lengths, self.device)
        spelled = self.tensor(characters[packing.rows(starts)])
        states = self.lstm(self.table.weight.index_select(0, spelled), packing)
        units = self.settings.character_units
        firsts = self.tensor(np.argsort(packing.sequence[: packing.count]))
        ends = states.index_select(0, torch.cat([packing.last[firsts], firsts]))
        return torch.cat([ends[: packing.count, :units], ends[packing.count :, units:]], dim=1)
