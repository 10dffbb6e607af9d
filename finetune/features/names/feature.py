"""`names:SOURCE`: what a name table knows of each token."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from entitype.common.arrays import Integers
from entitype.common.files import fingerprint
from entitype.common.progress import warn
from entitype.finetune.features.base import FileFeature
from entitype.finetune.features.names.sources import open_names
from entitype.finetune.features.names.votes import Votes
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.name_lookup import ListMatches
from entitype.runtime.features.names import TokenMatches
from entitype.runtime.features.text import Text

# A list that was made from the training data covers every entity, and would teach the tagger that
# no other name exists. So training hides a share of the matches, which rises through _HIDDEN as the
# list's coverage of the entities rises through _LISTED.
_LISTED, _HIDDEN = (0.75, 0.95), (0.0, 0.5)


class NameFeature(FileFeature[TokenMatches]):
    """The table is pruned before training, so the tagger trains with the table that it stores.

    The feature has weights, its `votes`, only if the source is a user's list.
    """

    votes: Votes | None

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        most_bytes = round(self.settings.names_megabytes * 1e6)
        self.inputs = open_names(argument, self.read).pruned(most_bytes)
        self.name, self.table, self.width = argument, self.inputs.table, self.inputs.width
        self.fingerprint, self.votes = self.table.fingerprint, None
        if (lookup := self.inputs.lookup) is not None:
            self.fingerprint = fingerprint(self.fingerprint, lookup.fingerprint)
            self.votes = Votes(lookup.labels, vocabulary.types)

    def prepare(self, text: Text) -> TokenMatches:
        matched = self.inputs.prepare(text)
        if text.reused and (matched.best < 0).all():
            warn(f"A labelled file has none of the names in {self.name}. Check that list.")
        if text.reused and matched.looked_up:
            share = _listed_share(matched.looked_up, text)
            return matched._replace(hidden=float(np.interp(share, _LISTED, _HIDDEN)))
        return matched

    def forward(self, prepared: TokenMatches, rows: Integers) -> Tensor:
        return self.tensor(self.inputs.arrays(prepared, rows)["names"])

    def vote(
        self, vectors: Tensor, prepared: TokenMatches, rows: Integers
    ) -> tuple[Tensor, Tensor]:
        """Return `vectors` and the list's tag scores. In training, some matches are hidden."""
        assert self.votes
        assert prepared.looked_up
        types, match, roles = prepared.looked_up
        scores = self.votes.forward(self.tensor(types[match[rows]]), self.tensor(roles[rows]))
        if not (self.training and prepared.hidden):
            return vectors, scores
        matches, places = np.unique(match[rows], return_inverse=True)
        shown = torch.rand(len(matches), device=self.device) >= prepared.hidden
        shown = (shown | self.tensor(matches < 0))[self.tensor(places), None]
        return vectors * shown, scores * shown

    def export(self, folder: Path) -> None:
        self.inputs.save(folder)


def _listed_share(looked_up: ListMatches, text: Text) -> float:
    """Return the share of a labelled text's entities that the lookup matches exactly."""
    firsts, ends = (np.flatnonzero(looked_up.roles[:, [role, 3]].any(1)) for role in (0, 2))
    found = set(zip(firsts.tolist(), (ends + 1).tolist(), strict=True))
    origins = zip((np.cumsum(text.lengths) - text.lengths).tolist(), text.sentences, strict=True)
    spans = [(at + span.start, at + span.end) for at, one in origins for span in one.entities]
    return sum(span in found for span in spans) / max(1, len(spans))
