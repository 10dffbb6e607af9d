"""Labels all remaining names as untyped, so that training does not take them for plain words."""

import numpy as np

from entitype.pipeline.columns.hashing import is_in
from entitype.pipeline.columns.strings import holds
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED


def mark_untyped(context: Context, batch: AnnotationBatch, runs: CapitalisedRuns) -> None:
    # One word that opens a sentence counts only if it has its capital elsewhere too.
    sure = ~batch.start_sentences(runs.starts)
    if context.word_lists.capitalises_nouns:
        sure = holds(str.isupper, runs.texts, among=sure)
    hashes = batch.hashes(runs)
    runs = runs[is_in(hashes[sure | runs.has_space], hashes) & (runs.ends - runs.starts > 1)]
    unknown = batch.add(Referents.of(np.array([UNTYPED])))
    batch.mark(runs.starts, runs.ends, MentionSource.UNTYPED, unknown.repeat(len(runs)))
