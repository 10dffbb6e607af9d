"""A file that never labels some type is silent about it, and must not teach that there is none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from entitype.common.progress import note
from entitype.finetune.data.records import Sentence, Span
from entitype.finetune.training.parts import Part

Finder = Callable[[Sequence[Sentence]], Iterable[Iterable[Span]]]


def supplied(part: Part, types: Sequence[str], tagger: str, find: Finder) -> Part:
    """With the tagger's entities of those `types` that a sentence's file never labels."""
    whole, silences = list[Sentence](), list[frozenset[str]]()
    for name, file in part.files:
        if silent := frozenset(types) - types_in(file):
            note(f"{name} labels no {', '.join(sorted(silent))}. {tagger} supplies those.")
            added = ([span for span in spans if span.type in silent] for spans in find(file))
            file = list(map(_with, file, added))
        whole += file
        silences += [silent] * len(file)
    return replace(part, file=whole, supplied=silences)


def types_in(sentences: Iterable[Sentence]) -> set[str]:
    return {span.type for sentence in sentences for span in sentence.entities}


def _with(sentence: Sentence, added: Sequence[Span]) -> Sentence:
    own = sentence.entities
    free = [new for new in added if all(new.end <= s.start or s.end <= new.start for s in own)]
    return replace(sentence, entities=sorted([*own, *free]))
