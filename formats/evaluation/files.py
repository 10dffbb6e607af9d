"""Gold and predicted entities from files, lined up for scoring."""

from collections.abc import Sequence
from itertools import accumulate, zip_longest
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.progress import warn
from entitype.common.records.file import quote_value
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import SentenceStream
from entitype.formats.sentences import Sentence, Span
from entitype.formats.tags import Scheme

_MOST_CHANGED_WORDS = 0.1


def read_pair(
    gold: Path, predicted: Path | None, options: ReadOptions, *, strict: bool = False
) -> tuple[Sequence[Sentence], list[list[Span]]]:
    """The gold sentences and predicted spans. Without `predicted`, `gold` has both, in columns.

    Its last two columns are then the gold and the predicted tags.
    """
    if predicted:
        sides = [(gold, options), (predicted, options)]
    else:
        both = [options.columns | {"tag": tag} for tag in (options.columns.get("tag", "-2"), "-1")]
        sides = [(gold, options.model_copy(update={"columns": columns})) for columns in both]
    readings = [SentenceStream(*side) for side in sides]
    sentences = [list(reading) for reading in readings]
    if strict:
        schemes = [reading.source.scheme for reading in readings]
        rules = [_strict_rules(scheme, schemes[0]) for scheme in schemes]
        readings = [
            SentenceStream(*side, strict=rule) for side, rule in zip(sides, rules, strict=True)
        ]
        sentences = [list(reading) for reading in readings]
    for reading in readings:
        reading.announce()
    gold_types, predicted_types = (set(reading.types) for reading in readings)
    if gold_types and predicted_types and gold_types.isdisjoint(predicted_types):
        types = " and ".join(quote_value(sorted(side)) for side in (gold_types, predicted_types))
        if not predicted:
            raise InputError(
                f"{gold}: its last two columns share no type ({types}), so they are not gold and "
                "predicted tags. Give the predictions as a second file."
            )
        warn(f"The gold and predicted labels share no type: {types}.")
    return line_up(*sentences)


def line_up(
    gold: Sequence[Sentence], predicted: Sequence[Sentence]
) -> tuple[Sequence[Sentence], list[list[Span]]]:
    """Match sentence to sentence; or, where the two are split differently, by their characters."""
    gold, predicted = ([s for s in side if s.tokens] for side in (gold, predicted))
    if [s.tokens for s in gold] == [s.tokens for s in predicted]:
        return gold, [sentence.entities for sentence in predicted]
    wanted, found = _as_characters(gold), _as_characters(predicted)
    if wanted.tokens == found.tokens:
        return [wanted], [found.entities]
    if [len(s.tokens) for s in gold] == [len(s.tokens) for s in predicted]:
        changed = [
            f"{other.place}: {quote_value(theirs)} stands for the gold word {quote_value(ours)}."
            for sentence, other in zip(gold, predicted, strict=True)
            for ours, theirs in zip(sentence.tokens, other.tokens, strict=True)
            if ours != theirs
        ]
        if len(changed) <= _MOST_CHANGED_WORDS * sum(len(s.tokens) for s in gold):
            warn(f"{changed[0]} Words that differ: {len(changed):,}; they are matched by position.")
            return gold, [sentence.entities for sentence in predicted]
    pairs = zip_longest(wanted.tokens, found.tokens)
    same = next(at for at, (ours, theirs) in enumerate(pairs) if ours != theirs)
    raise InputError(
        f"The files hold different text: {_around(gold, same)}, but {_around(predicted, same)}. "
        "Give predictions for the gold file's sentences, in their order."
    )


def _strict_rules(scheme: Scheme | None, gold: Scheme | None) -> Scheme | None:
    """The scheme whose rules a file must obey. None for IO and IOB1, which allow any sequence.

    Predictions with only I- and B- tags follow the gold file's scheme, unless they show IOB2.
    """
    if scheme in ("bioes", "bilou"):
        return "bioes"
    return None if gold in ("io", "iob1") and scheme != "iob2" else "iob2"


def _letters(token: str) -> str:
    """A token without what tokenisers drop or add: spaces, and AnCora's underscores."""
    return "".join(token.replace("_", " ").split())


def _as_characters(sentences: Sequence[Sentence]) -> Sentence:
    characters: list[str] = []
    entities = []
    for sentence in sentences:
        words = [_letters(token) for token in sentence.tokens]
        starts = list(accumulate(map(len, words), initial=len(characters)))
        entities += [
            Span(starts[start], starts[end], kind) for start, end, kind in sentence.entities
        ]
        characters += "".join(words)
    return Sentence(characters, entities)


def _around(sentences: Sequence[Sentence], character: int) -> str:
    for sentence in sentences:
        for at, token in enumerate(sentence.tokens):
            if (character := character - len(_letters(token))) < 0:
                return f"{sentence.place} has {quote_value(' '.join(sentence.tokens[at : at + 5]))}"
    return f"the other ends after {sentences[-1].place}"
