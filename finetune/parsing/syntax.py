"""A tagger's parser, and its score."""

from collections.abc import Sequence

from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.biaffine import BiaffineParser
from entitype.finetune.parsing.spacy_parser import SpacyParser
from entitype.finetune.settings import TaggerSettings
from entitype.formats.sentences import Sentence
from entitype.runtime.parsing.syntax import Parser, Syntax


def build_syntax(
    settings: TaggerSettings, network: TaggerNetwork, vocabulary: Vocabulary
) -> Syntax:
    """Build the parser that the network needs, if any. A biaffine parser is still untrained."""
    parser: Parser | None = None
    if network.needs and settings.parser == "biaffine":
        parser = BiaffineParser(network.stack.specs, settings, vocabulary, network.needs)
    elif network.needs and settings.spacy_pipeline:
        parser = SpacyParser(settings.spacy_pipeline)
    return Syntax(network.needs, settings.trees, settings.seed, parser)


def attachment_score(gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> float | None:
    """LAS: the percentage of words, punctuation included, with the right head and relation."""
    right = [
        (g.heads[word], g.relations[word]) == (p.heads[word], p.relations[word])
        for g, p in zip(gold, parsed, strict=True)
        if g.heads and g.relations and p.heads and p.relations
        for word in range(len(g.tokens))
    ]
    return 100 * sum(right) / len(right) if right else None
