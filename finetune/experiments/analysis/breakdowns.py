"""F1 on parts of a test set, such as the entities of one type or of one length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Container, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from entitype.formats.evaluation import Scores
from entitype.formats.sentences import Sentence, Span

Predicted = Sequence[Sequence[Span]]


class Breakdown(NamedTuple):
    """The names of the parts, and a function that puts a gold or predicted entity in one."""

    names: Sequence[str]
    of: Callable[[Sentence, Span], str]


def _ranges(tops: Sequence[int], measure: Callable[[Sentence, Span], int]) -> Breakdown:
    bottoms = [1, *(top + 1 for top in tops)]
    names = [f"{a}–{b}" if a < b else str(b) for a, b in zip(bottoms, tops, strict=False)]
    names.append(f"{bottoms[-1]}+")
    return Breakdown(
        names, lambda sentence, span: names[bisect_left(tops, measure(sentence, span))]
    )


# The ranges of Xu et al. 2021, figure 5 and table 6.
SENTENCE_LENGTHS = _ranges([14, 29, 44, 59], lambda sentence, _: len(sentence.tokens))
ENTITY_LENGTHS = _ranges([1, 2, 3, 4, 5], lambda _, span: span.end - span.start)


def types(gold: Sequence[Sentence]) -> Breakdown:
    counts = Counter(span.type for sentence in gold for span in sentence.entities)
    return Breakdown([name for name, _ in counts.most_common()], lambda _, span: span.type)


def seen_in(names: Container[str]) -> Breakdown:
    return Breakdown(
        ["seen", "unseen"],
        lambda sentence, span: "seen" if surface_form(sentence, span) in names else "unseen",
    )


def surface_form(sentence: Sentence, span: Span) -> str:
    return without_spaces("".join(sentence.tokens[span.start : span.end]))


def without_spaces(text: str) -> str:
    """Corpora tokenise "St. John's" differently, but agree on it once spaces are removed."""
    return "".join(text.split())


def split_scores(
    gold: Sequence[Sentence], predicted: Predicted, parts: Breakdown
) -> dict[str, Scores]:
    wanted, found, right = Counter[str](), Counter[str](), Counter[str]()
    for sentence, spans in zip(gold, predicted, strict=True):
        wanted.update(parts.of(sentence, span) for span in sentence.entities)
        for span in spans:
            part = parts.of(sentence, span)
            found[part] += 1
            right[part] += span in sentence.entities
    return {name: Scores(wanted[name], found[name], right[name]) for name in parts.names}


def mean_scores(seeds: Sequence[dict[str, Scores]]) -> dict[str, dict[str, Any]]:
    """Return each part's mean F1 and number of gold entities. A part without any has no F1."""
    means = {}
    for name in seeds[0]:
        filled = [seed[name].f1 for seed in seeds if seed[name].gold]
        means[name] = {
            "f1": fmean(filled) if filled else None,
            "gold": fmean(seed[name].gold for seed in seeds),
        }
    return means
