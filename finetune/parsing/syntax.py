"""Where a tagger's trees and parts of speech come from."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.models.network import Network
from entitype.finetune.parsing.biaffine import BiaffineParser
from entitype.finetune.parsing.spacy_parser import SpacyParser
from entitype.finetune.parsing.trees import random_trees
from entitype.finetune.settings import TaggerSettings
from entitype.formats.sentences import Sentence


@dataclass(frozen=True)
class Syntax:
    """`reads` are the fields that the network reads, and `trees` is the setting of that name."""

    reads: Set[str]
    trees: str
    seed: int
    parser: BiaffineParser | SpacyParser | None

    @classmethod
    def build(cls, settings: TaggerSettings, network: Network, vocabulary: Vocabulary) -> "Syntax":
        """A biaffine parser comes untrained."""
        parser: BiaffineParser | SpacyParser | None = None
        if network.needs and settings.parser == "biaffine":
            parser = BiaffineParser(network.stack.specs, settings, vocabulary, network.needs)
        elif network.needs and settings.spacy_pipeline:
            parser = SpacyParser(settings.spacy_pipeline)
        return cls(network.needs, settings.trees, settings.seed, parser)

    @property
    def needs(self) -> frozenset[str]:
        """The fields that the input itself must have."""
        return frozenset(() if self.parser else self.reads)

    def for_training(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """Keep what the sentences have, and let the parser supply the rest."""
        return self._complete(sentences, keep=True)

    def for_tagging(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """The same, but with predicted trees the parser's word always counts."""
        return self._complete(sentences, keep=self.trees != "predicted")

    def _complete(self, sentences: Sequence[Sentence], *, keep: bool) -> Sequence[Sentence]:
        lacking = any(s.tokens and not getattr(s, field) for s in sentences for field in self.reads)
        if self.parser and (lacking or not keep):
            parsed = self.parser.parse(sentences)
            sentences = list(map(_fill, sentences, parsed)) if keep else parsed
        return random_trees(sentences, self.seed) if self.trees == "random" else sentences


def attachment_score(gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> float | None:
    """LAS: the percentage of words, punctuation included, with the right head and relation."""
    right = [
        (g.heads[word], g.relations[word]) == (p.heads[word], p.relations[word])
        for g, p in zip(gold, parsed, strict=True)
        if g.heads and g.relations and p.heads and p.relations
        for word in range(len(g.tokens))
    ]
    return 100 * sum(right) / len(right) if right else None


def _fill(given: Sentence, parsed: Sentence) -> Sentence:
    tree = given if given.heads and given.relations else parsed
    return replace(given, pos=given.pos or parsed.pos, heads=tree.heads, relations=tree.relations)
