"""Comparing an exported tagger with its original, on the same sentences."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from entitype.common.errors import InputError
from entitype.common.progress import progress
from entitype.formats.documents.inputs import batches_to_tag
from entitype.formats.documents.records import in_batches
from entitype.formats.evaluation import Scores, score
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.tagger import Tagger

SAMPLE = Path(__file__).with_name("sample.txt")
FEW_ENTITIES = 40
LEAST_AGREEMENT = 95.0
"""The F1 of the exported tagger's entities against the original's."""

_LEAST_DIFFERENCES = 4  # two changed entities, which may be chance in a small sample
_MOST_GAP = 0.02  # between two scores in float32


class Comparison(NamedTuple):
    """`gaps` are score differences on the entities that both find. Speeds are in words a second."""

    words: int
    agreement: Scores
    gaps: list[float]
    original_speed: float
    speed: float

    @property
    def percent(self) -> float:
        agreement = self.agreement
        return agreement.f1 if agreement.gold or agreement.predicted else 100.0

    def is_close(self, *, exact: bool) -> bool:
        """Allow a few differences even if `exact`, since an export may break ties differently."""
        counts = self.agreement
        is_noise = counts.gold + counts.predicted - 2 * counts.correct <= _LEAST_DIFFERENCES
        is_rounding = not (exact and self.gaps) or np.quantile(self.gaps, 0.95) <= _MOST_GAP
        return bool(is_rounding and (is_noise or self.percent >= LEAST_AGREEMENT))


def sentences_to_check(tagger: Tagger, path: Path, options: ReadOptions) -> list[Sentence]:
    """Read any file that `tag` reads. Each text is one document."""
    sentences: list[Sentence] = []
    units = (unit for batch in batches_to_tag(path, options) for unit in batch)
    for number, unit in enumerate(units):
        if isinstance(unit, str):
            sentences += (
                Sentence(s.texts, document=-1 - number) for s in tagger.segmenter.split(unit)
            )
        else:
            sentences.append(unit)
    if not any(sentence.tokens for sentence in sentences):
        raise InputError(f"{path} has no text. Give --check a file of your own sentences.")
    return sentences


def compare(original: Tagger, exported: Tagger, sentences: Sequence[Sentence]) -> Comparison:
    words = sum(len(sentence.tokens) for sentence in sentences)
    (before, slow), (after, fast) = (_tagged(one, sentences) for one in (original, exported))
    wanted = [replace(s, entities=list(own)) for s, own in zip(sentences, before, strict=True)]
    pairs = zip(before, after, strict=True)
    gaps = [abs(one[span] - other[span]) for one, other in pairs for span in one.keys() & other]
    return Comparison(
        words, score(wanted, list(map(list, after))), gaps, words / slow, words / fast
    )


def _tagged(tagger: Tagger, sentences: Sequence[Sentence]) -> tuple[list[dict[Span, float]], float]:
    """Return each sentence's entities with their scores, and the seconds that tagging took."""
    tagger.predict(sentences[:1])  # the first call sets things up
    found, started = list[dict[Span, float]](), time.perf_counter()
    with progress("Checking", len(sentences)) as advance:
        for batch in in_batches(sentences):
            found += [{one.span: one.score for one in own} for own in tagger.predict(batch)]
            advance(len(batch))
    return found, time.perf_counter() - started
