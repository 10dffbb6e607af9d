"""Further mentions of linked entities, by their titles, redirects and this article's anchors."""

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.catalog.qualifiers import before_commas
from entitype.pipeline.columns.strings import (
    Flags,
    Strings,
    containing,
    ending_with,
    holds,
    strings,
)
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.types.families import PERSON, PLACE


def add_aliases(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    known, suffixes = batch.referents, context.word_lists.company_suffixes
    tracked = np.flatnonzero(known.tracked)
    own = known.names[tracked]
    placed = containing(own, ", ") & context.types.are(known.types[tracked], PLACE, PERSON, "")
    firms = ending_with(own, suffixes)
    firms = holds(lambda name: name.rpartition(" ")[2] in suffixes, own, among=firms)
    heads = before_commas(own[placed])
    shorter = strings(name.rpartition(" ")[0].rstrip(",") for name in own[firms])

    redirects, targets = context.other_names(batch, redirects=True)
    fit = ~context.are_nationalities(redirects, known.names[targets], known.types[targets])

    texts = np.concatenate([own, heads, shorter, redirects[fit]])
    referents = np.concatenate([tracked, tracked[placed], tracked[firms], targets[fit]])
    order = np.argsort(referents, kind="stable")
    names.add(texts[order], referents[order], MentionSource.ALIAS)

    links = batch.marks[batch.marks.sources == MentionSource.LINK]
    texts = batch.spans(links.starts, links.ends).texts
    others = np.flatnonzero(texts != known.names[links.referents])
    others = others[are_standalone_names(context, batch, texts[others], links.referents[others])]
    names.add(texts[others], links.referents[others], MentionSource.ALIAS)


def are_standalone_names(
    context: Context, batch: AnnotationBatch, texts: Strings, referents: Integers
) -> Flags:
    """Whether each anchor text would name its target even without the link.

    It would not in `[[2004 Summer Olympics|Athens]]`, where the dump mostly uses the text for
    something else or has it as a title, nor in `[[Siege of Charleston|Charleston]]`.
    """
    known, connectors = batch.referents, context.word_lists.connectors

    def follows_connector(text: str, name: str) -> bool:
        return name.endswith(f" {text}") and name[: -len(text) - 1].rpartition(" ")[2] in connectors

    things = ~context.types.are(known.types[referents], PLACE, PERSON)
    alone = ~holds(follows_connector, texts, known.names[referents], among=things)
    candidates = context.catalog_lookup.candidates(texts)
    has_claim = candidates.is_title.copy()
    has_claim[candidates.firsts()] = True
    is_other = candidates.entities != known.entities[referents[candidates.owners]]
    alone[candidates.owners[has_claim & is_other]] = False
    return alone
