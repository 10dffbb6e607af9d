"""Linked entities under the texts that other articles link to them with."""

from entitype.common.names.spelling import ends_in_lower_case
from entitype.pipeline.columns.strings import ending_with, holds
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.aliases import name_alone
from entitype.pipeline.mentions.names import Names
from entitype.pipeline.mentions.sheet import Sheet
from entitype.pipeline.mentions.sources import Source


def add_anchors(context: Context, sheet: Sheet, names: Names) -> None:
    known = sheet.referents
    anchors, referents = context.other_names(sheet, redirects=False)
    unfit = context.are_nationalities(anchors, known.names[referents], known.types[referents])
    # `Norway's` and `Norwegian law` are not whole names.
    unfit |= ending_with(anchors, context.word_lists.possessives)
    unfit |= holds(ends_in_lower_case, anchors) | holds(str.islower, anchors)
    anchors, referents = anchors[~unfit], referents[~unfit]
    alone = name_alone(context, sheet, anchors, referents)
    names.add(anchors[alone], referents[alone], Source.ANCHOR, only_if_new=True)
