"""Supplying another tagger's predictions for the types that a labelled file leaves unmarked."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace

from entitype.common.errors import InputError
from entitype.common.progress import note
from entitype.finetune.training.parts import DataPart
from entitype.formats.sentences import Sentence, Span

Finder = Callable[[Sequence[Sentence]], Iterable[Iterable[Span]]]


def unmarked_types(file: Sequence[Sentence], known: Set[str], supply: Set[str]) -> frozenset[str]:
    """Return those of a tagger's `known` types that may occur in the file without a label.

    These are all the known types if the file labels only new ones, and otherwise those in `supply`.
    In any other case the labels are taken as complete, since they may be meant to correct the
    tagger.
    """
    labelled = types_in(file)
    return frozenset(known if labelled and labelled.isdisjoint(known) else supply - labelled)


def check_supply(supply: Iterable[str], known: Sequence[str], tagger: str) -> None:
    if unknown := sorted(set(supply) - set(known)):
        raise InputError(
            f"{tagger} cannot supply {', '.join(unknown)}. "
            f"Give --supply some of its types: {','.join(known)}."
        )


def with_missing_labels(
    part: DataPart,
    unmarked: Callable[[Sequence[Sentence]], frozenset[str]],
    tagger: str,
    find: Finder,
) -> DataPart:
    """Add the tagger's entities of the types that each of the part's files leaves `unmarked`."""
    whole, by_sentence = list[Sentence](), list[frozenset[str]]()
    for name, file in part.files:
        if types := unmarked(file):
            note(f"{name} labels no {', '.join(sorted(types))}. {tagger} supplies those.")
            added = ([span for span in spans if span.type in types] for spans in find(file))
            file = list(map(_with, file, added))
        whole += file
        by_sentence += [types] * len(file)
    return replace(part, file=whole, supplied=by_sentence)


def types_in(sentences: Iterable[Sentence]) -> set[str]:
    return {span.type for sentence in sentences for span in sentence.entities}


def non_overlapping(spans: Iterable[Span], others: Sequence[Span]) -> list[Span]:
    """The spans that overlap none of the others."""
    return [one for one in spans if all(one.end <= s.start or s.end <= one.start for s in others)]


def _with(sentence: Sentence, added: Sequence[Span]) -> Sentence:
    own = sentence.entities
    return replace(sentence, entities=sorted([*own, *non_overlapping(added, own)]))
