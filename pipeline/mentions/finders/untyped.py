"""Whatever else looks like a name, so that training need not take it for an ordinary word."""

import numpy as np

from entitype.pipeline.columns.hashing import is_in
from entitype.pipeline.columns.strings import holds
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.runs import Runs
from entitype.pipeline.mentions.sheet import Sheet
from entitype.pipeline.mentions.sources import Source
from entitype.pipeline.mentions.type_sets import UNTYPED


def mark_untyped(context: Context, sheet: Sheet, runs: Runs) -> None:
    # One word that opens a sentence counts only if it has its capital elsewhere too.
    sure = ~sheet.open_sentences(runs.starts)
    if context.word_lists.capitalises_nouns:
        sure = holds(str.isupper, runs.texts, among=sure)
    hashes = sheet.hashes(runs)
    runs = runs[is_in(hashes[sure | runs.has_space], hashes) & (runs.ends - runs.starts > 1)]
    unknown = sheet.add(Referents.of(np.array([UNTYPED])))
    sheet.mark(runs.starts, runs.ends, Source.UNTYPED, unknown.repeat(len(runs)))
