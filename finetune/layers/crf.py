"""A linear-chain CRF (Lafferty et al. 2001) over packed sentences."""

import torch
from torch import Tensor, nn

from entitype.finetune.layers import lattice
from entitype.finetune.layers.packing import Packing
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.decoding.crf import CrfDecoder

_LEAST_PROBABILITY = 1e-12


class Crf(nn.Module):
    """`emissions` are (tokens, tags) and paths are (tokens,), both in packed order."""

    start_mask: Tensor
    move_mask: Tensor
    end_mask: Tensor
    is_legal: Tensor

    def __init__(self, tags: Bioes, *, constrained: bool = True) -> None:
        super().__init__()
        self.tags = tags
        self.start = nn.Parameter(torch.zeros(tags.size))
        self.moves = nn.Parameter(torch.zeros(tags.size, tags.size))
        self.end = nn.Parameter(torch.zeros(tags.size))
        for name, allowed in zip(
            ("start_mask", "move_mask", "end_mask"), tags.allowed(), strict=True
        ):
            mask = torch.where(torch.as_tensor(allowed | (not constrained)), 0.0, -torch.inf)
            self.register_buffer(name, mask, persistent=False)
        self.register_buffer(
            "is_legal", torch.as_tensor(tags.allowed()[1]).float(), persistent=False
        )

    def loss(self, emissions: Tensor, path: Tensor, packing: Packing) -> Tensor:
        """The negative log-likelihood, summed over the sentences."""
        return lattice.path_loss(*self._lattice(emissions, packing), path, packing)

    def soft_loss(self, emissions: Tensor, probabilities: Tensor, packing: Packing) -> Tensor:
        """Return the expectation of `loss` under a Markov chain with these tag marginals.

        Legal BIOES transitions form closed groups, so the marginals of neighbouring tokens
        determine such a chain.
        """
        before, after = probabilities[packing.previous], probabilities[packing.count :]
        reaching = (before @ self.is_legal).clamp(min=_LEAST_PROBABILITY)
        steps = self.is_legal * (before.T @ (after / reaching))
        return lattice.expected_loss(
            *self._lattice(emissions, packing), probabilities, steps, packing
        )

    def decoder(self) -> CrfDecoder:
        """Return a decoder with a copy of the current weights."""
        weights = (
            self.start + self.start_mask,
            self.moves + self.move_mask,
            self.end + self.end_mask,
        )
        return CrfDecoder(self.tags, *(one.detach().cpu().double().numpy() for one in weights))

    def _lattice(self, emissions: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        ends = torch.cat([packing.mirror[packing.last], packing.last])
        edges = torch.stack([self.start + self.start_mask, self.end + self.end_mask])
        edges = edges.to(emissions).repeat_interleave(packing.count, 0)
        return emissions.index_add(0, ends, edges), self.moves + self.move_mask
