"""A tagger's confusions and each mistake in its sentence, for a terminal or a browser."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from entitype.common.templates import template
from entitype.formats.evaluation import Scores
from entitype.formats.evaluation.mistakes import Confusion, Errors, Mistake
from entitype.formats.evaluation.thresholds import Threshold
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.output.texts import Segments, bracketed, escape_controls, segments
from entitype.formats.results import Entity
from entitype.formats.sentences import Span, spans_within

# Without a limit, a file that is one long sentence would be repeated whole for each mistake.
_CONTEXT_WORDS = 50


class _Excerpt(NamedTuple):
    """The words that a mistake covers, as each side has them, and the sentence around them."""

    place: str
    before: str
    words: str
    after: str
    gold: Segments
    predicted: Segments

    @classmethod
    def of(cls, mistake: Mistake) -> "_Excerpt":
        tokens, spans = mistake.sentence.tokens, [*mistake.gold, *mistake.predicted]
        start, end = min(span.start for span in spans), max(span.end for span in spans)
        first, last = max(0, start - _CONTEXT_WORDS), end + _CONTEXT_WORDS
        words, offsets = surface_of(tokens[start:end])

        def marked(side: Sequence[Span]) -> Segments:
            own = [
                (offsets[a][0], offsets[b - 1][1], t) for a, b, t in spans_within(side, start, end)
            ]
            return segments(words, [Entity(a, b, words[a:b], kind, 1.0) for a, b, kind in own])

        return cls(
            PurePath(mistake.sentence.place).name,
            " ".join(["…"] * (first > 0) + tokens[first:start]),
            words,
            " ".join(tokens[end:last] + ["…"] * (last < len(tokens))),
            marked(mistake.gold),
            marked(mistake.predicted),
        )


def write_text(errors: Errors, scores: Scores) -> Iterator[str]:
    yield f"\n{_summary(errors)}\n"
    if not errors.groups:
        return
    rows = [("count", *Confusion._fields)] + [
        (f"{len(group):,}", kind, escape_controls(gold) or "-", escape_controls(predicted) or "-")
        for (kind, gold, predicted), group in errors.groups.items()
    ]
    counts, kinds, golds = (max(len(row[column]) for row in rows) for column in range(3))
    yield "\n"
    for count, kind, gold, predicted in rows:
        yield f"{count:>{counts}}  {kind:<{kinds}}  {gold:<{golds}}  {predicted}\n"
    types = list(scores.by_type)
    for confusion, group in errors.groups.items():
        yield f"\n== {escape_controls(_title(confusion))} ({len(group):,})\n"
        for one in map(_Excerpt.of, group):
            sentence = f"{one.before} «{one.words}» {one.after}".strip()
            yield (
                f"\n{escape_controls(f'{one.place}: {sentence}')}\n"
                f"  gold       {bracketed(one.gold, types)}\n"
                f"  predicted  {bracketed(one.predicted, types)}\n"
            )


def write_html(
    errors: Errors, scores: Scores, thresholds: Sequence[Threshold], title: str
) -> Iterator[str]:
    """One page that needs no other file and runs no script."""
    shifted = [m for c, group in errors.groups.items() if c.kind == "wrong boundary" for m in group]
    stream = template(__file__, "errors.html.jinja").stream(
        title=title,
        summary=_summary(errors),
        scores=scores,
        thresholds=thresholds,
        types={name: number for number, name in enumerate(scores.by_type)},
        cells={key: (n, len(group)) for n, (key, group) in enumerate(errors.groups.items())},
        shifted_gold=Counter(span.type for mistake in shifted for span in mistake.gold),
        shifted_predicted=Counter(span.type for mistake in shifted for span in mistake.predicted),
        groups=[
            (_title(c), len(group), map(_Excerpt.of, group)) for c, group in errors.groups.items()
        ],
    )
    stream.enable_buffering(200)
    return stream


def _summary(errors: Errors) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in errors.kinds.most_common())
    return f"Mistakes: {kinds or 'none'}."


def _title(confusion: Confusion) -> str:
    return f"{confusion.kind}: {' as '.join(filter(None, confusion[1:]))}"
