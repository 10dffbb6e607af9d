"""Further mentions of linked entities, by the anchor texts that other articles use for them."""

from entitype.common.names.spelling import ends_in_lower_case
from entitype.pipeline.columns.strings import ending_with, holds
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.aliases import are_standalone_names
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.sources import MentionSource


def add_anchors(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    known = batch.referents
    anchors, referents = context.other_names(batch, redirects=False)
    unfit = context.are_nationalities(anchors, known.names[referents], known.types[referents])
    # `Norway's` and `Norwegian law` are not whole names.
    unfit |= ending_with(anchors, context.word_lists.possessives)
    unfit |= holds(ends_in_lower_case, anchors) | holds(str.islower, anchors)
    anchors, referents = anchors[~unfit], referents[~unfit]
    alone = are_standalone_names(context, batch, anchors, referents)
    names.add(anchors[alone], referents[alone], MentionSource.ANCHOR, only_if_new=True)
