"""Where a tagger's trees and parts of speech come from."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import Protocol

from entitype.common.errors import InputError
from entitype.formats.sentences import Sentence
from entitype.runtime.parsing.trees import random_trees

_FIELD_NAMES = {"pos": "parts of speech", "heads": "dependency trees", "relations": "relations"}


class Parser(Protocol):
    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]: ...


@dataclass(frozen=True)
class Syntax:
    """`reads` are the fields that the network reads, and `trees` is the setting of that name."""

    reads: Set[str]
    trees: str
    seed: int
    parser: Parser | None

    @property
    def needs(self) -> frozenset[str]:
        """The fields that the input itself must have."""
        return frozenset(() if self.parser else self.reads)

    def for_training(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """Keep what the sentences have, and let the parser supply the rest."""
        return self._complete(sentences, keep=True)

    def for_tagging(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """As `for_training`, but with predicted trees the parser overrides the given fields."""
        return self._complete(sentences, keep=self.trees != "predicted")

    def _complete(self, sentences: Sequence[Sentence], *, keep: bool) -> Sequence[Sentence]:
        lacking = any(s.tokens and not getattr(s, field) for s in sentences for field in self.reads)
        if self.parser and (lacking or not keep):
            parsed = self.parser.parse(sentences)
            sentences = list(map(_fill, sentences, parsed)) if keep else parsed
        return random_trees(sentences, self.seed) if self.trees == "random" else sentences


def check_fields(needs: Set[str], sentences: Sequence[Sentence], name: str) -> None:
    """Refuse sentences that lack a field of `needs`. `name` is their source, for the message."""
    for sentence in sentences if needs else ():
        size = len(sentence.tokens)
        place = f"{name}, line {sentence.line}" if sentence.line else name
        if lacking := [f for f in needs if len(getattr(sentence, f) or ()) != size]:
            raise InputError(
                f"{place}: no {' or '.join(_FIELD_NAMES[f] for f in sorted(lacking))}, which "
                "this tagger reads. Give a CoNLL-U file that has them, or train with "
                "--set parser=spacy:NAME, or with a model and features that need none."
            )
        if "heads" in needs and not all(0 <= h <= size for h in sentence.heads or ()):
            raise InputError(f"{place}: a head lies outside its sentence. Correct the tree.")


def _fill(given: Sentence, parsed: Sentence) -> Sentence:
    tree = given if given.heads and given.relations else parsed
    return replace(given, pos=given.pos or parsed.pos, heads=tree.heads, relations=tree.relations)
