"""Numbers. The span is the numeral; a sign or unit makes it money, a percentage or a measure."""

import re

import numpy as np

from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.patterns import LETTER, any_of, with_capitals
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.scanner import Scanner, edges_of_matches
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.types import families

_CURRENCY_SIGNS = frozenset("$€£¥₹₽₩")
_PERCENT_SIGNS = frozenset("%％‰")
_DIGITS = r"(?<!\d[.,])\d{1,24}+(?:[.,]\d{1,24}+|[ \u202f]\d{3}(?!\d)){0,8}"
_RANGE_END = r"(?:[-–]| \w{1,3} )[\d.,]{1,24}"
# Indexed by the group that matches in the pattern of units. Ordinals have no group.
_LABELS = families.CARDINAL, families.PERCENT, families.MONEY, families.MEASURE, families.ORDINAL


class NumberFinder:
    def __init__(self, word_lists: WordLists) -> None:
        cardinals = with_capitals(word_lists.cardinals)
        cardinal, scale = any_of(cardinals), any_of(word_lists.scales)
        joined = rf"(?:-{cardinal})?" if word_lists.spaced else rf"{cardinal}{{0,8}}"
        ending, spelled = any_of(word_lists.ordinal_endings), any_of(word_lists.ordinals)
        ordinal = rf"\d{{1,6}}{ending}|(?:{cardinal}-)?{spelled}"
        amount = rf"(?:{_DIGITS}|{cardinal}{joined})(?: ?{scale}){{0,2}}"
        ordinal += rf"|{any_of(word_lists.ordinal_prefixes)}{amount}"
        self._scanner = Scanner(
            rf"(?!{word_lists.not_numbers})(?:(?P<ordinal>{ordinal})|{amount})",
            [*cardinals, *word_lists.ordinals, *word_lists.ordinal_prefixes],
            digits=True,
        )
        percent = any_of(word_lists.percent | _PERCENT_SIGNS)
        money = any_of(word_lists.currencies | _CURRENCY_SIGNS)
        self._unit = re.compile(
            rf"(?:{_RANGE_END})?[ -]?(?:({percent})|({money})|({any_of(word_lists.all_units)}))"
            rf"(?!(?<={LETTER}){LETTER})"
        ).match

    def mark(self, context: Context, batch: AnnotationBatch) -> None:
        matches, text, unit = self._scanner.everywhere(batch), batch.text, self._unit
        starts, ends = edges_of_matches(matches)
        ordinal = np.array([bool(found["ordinal"]) for found in matches], bool)
        kinds = np.where(ordinal, _LABELS.index(families.ORDINAL), _LABELS.index(families.MONEY))
        others = ~ordinal & ~batch.has_at(starts - 1, "".join(_CURRENCY_SIGNS))
        kinds[others] = [
            found.lastindex if (found := unit(text, end)) else 0 for end in ends[others].tolist()
        ]
        values = batch.add(Referents.of(np.array(list(map(context.types.alone, _LABELS)))))
        batch.mark(starts, ends, MentionSource.NUMBER, values[kinds])
