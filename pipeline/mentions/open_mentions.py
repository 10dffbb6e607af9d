"""The open mentions of some articles: names that have open labels, and terms."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entitype.common.arrays import Integers
from entitype.common.names.spelling import is_common_noun
from entitype.common.shards import OPEN_MENTION
from entitype.pipeline.catalog.facts import SEPARATOR
from entitype.pipeline.columns.hashing import Slots
from entitype.pipeline.columns.records import MentionColumns
from entitype.pipeline.columns.strings import Columns, Flags, Strings, holds, slices, strings
from entitype.pipeline.mentions.batch import AnnotationBatch, Marks
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.letters import CAPITAL
from entitype.pipeline.mentions.name_labels import NameLabels
from entitype.pipeline.mentions.referents import NO_ENTITY
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.term_index import find_terms
from entitype.pipeline.mentions.type_sets import NO_LABEL
from entitype.pipeline.open_labels.parsers import phrase_parser
from entitype.pipeline.types.families import NAMED_FAMILIES

_KINDS = pa.array(["name", "term"])
_FINDS_NAMES = np.array(
    [one.kind == "name" and one != MentionSource.NATIONALITY for one in MentionSource]
)


@dataclass(frozen=True)
class _Found(Columns):
    """Open mentions as columns. Each one's `labels` are joined by tabs."""

    starts: Integers
    ends: Integers
    is_term: Flags
    titles: Strings
    types: Integers
    labels: Strings


class OpenLabeller:
    def __init__(self, context: Context, language: str, terms: Slots) -> None:
        self._context, self._terms, self._phrases = context, terms, phrase_parser(language)
        self._names = NameLabels(context, self._phrases)
        self._types = pa.array(context.types.labels, pa.string())

    def mentions(self, batch: AnnotationBatch, marks: Marks, types: Integers) -> MentionColumns:
        """Return the open mentions. `marks` are in text order, with label numbers in `types`."""
        is_name = _FINDS_NAMES[marks.sources]
        marks, types, known = marks[is_name], types[is_name], batch.referents
        labels, is_term = self._name_labels(batch, marks), self._are_terms(batch, marks)
        titles = known.titles[marks.referents]
        found = _Found(marks.starts, marks.ends, is_term, titles, types, labels)
        found += self._find_terms(batch)
        has_labels = found.labels.astype(bool)
        kept = np.flatnonzero(has_labels | (found.is_term & (found.types != NO_LABEL)))
        kept = kept[np.argsort(found.starts[kept], kind="stable")]
        found = found[kept]

        joined = pa.array(found.labels, pa.string(), mask=~has_labels[kept])
        split = pc.split_pattern(joined, SEPARATOR)
        details = [
            _KINDS.take(found.is_term.astype(np.int8)),
            pa.array(found.titles, pa.string()),
            self._types.take(pa.array(found.types, mask=found.types == NO_LABEL)),
            pa.ListArray.from_arrays(split.offsets, split.values),  # empty in place of null
        ]
        offsets = batch.to_article_offsets(found.starts)
        fields = pa.StructArray.from_arrays(details, fields=list(OPEN_MENTION)[2:])
        return MentionColumns(offsets, offsets + found.ends - found.starts, fields)

    def _name_labels(self, batch: AnnotationBatch, marks: Marks) -> Strings:
        """Return each name's labels: from the catalog, its title, or the first noun before it."""
        known, catalog = batch.referents, self._context.catalog_lookup.catalog
        labels, used = np.full(len(known), "", object), np.zeros(len(known), bool)
        used[marks.referents] = True
        listed = used & (known.entities != NO_ENTITY)
        labels[listed] = catalog.open_labels(known.entities[listed])
        bare = used & known.tracked & ~labels.astype(bool)
        titles = np.where(listed[bare], known.titles[bare], known.names[bare])
        labels[bare] = self._names.of_names(titles, known.types[bare])

        lacking = np.flatnonzero(~labels.astype(bool)[marks.referents])
        referents = marks.referents[lacking]
        said = self._names.of_introductions(batch, marks.starts[lacking], known.types[referents])
        shared = said.astype(bool) & known.tracked[referents]
        introduced, firsts = np.unique(referents[shared], return_index=True)
        labels[introduced] = said[shared][firsts]
        found: Strings = labels[marks.referents]
        found[lacking] = np.where(known.tracked[referents], found[lacking], said)
        return found

    def _are_terms(self, batch: AnnotationBatch, marks: Marks) -> Flags:
        """Whether each mention is a term: one that is listed in lower case, or written so."""
        titles = batch.referents.titles[marks.referents]
        found = holds(is_common_noun, titles, among=marks.sources == MentionSource.LISTED)
        lower = np.flatnonzero(~found & (batch.classes[marks.starts] & CAPITAL == 0))
        found[lower] = holds(
            str.islower, slices(batch.text, marks.starts[lower], marks.ends[lower])
        )
        return found

    def _find_terms(self, batch: AnnotationBatch) -> _Found:
        context, catalog = self._context, self._context.catalog_lookup.catalog
        starts, ends, entities = find_terms(self._terms, batch.codes, batch.words.bytes)
        kept = batch.are_free(starts, ends)
        kept &= (batch.classes[starts] & CAPITAL == 0) | batch.start_sentences(starts)
        entities, places = np.unique(entities[kept], return_inverse=True)
        titles, labels = catalog.titles(entities), catalog.open_labels(entities)
        bare = ~labels.astype(bool)
        labels[bare] = strings(map(self._phrases.of_term, titles[bare].tolist()))
        sets = context.catalog_lookup.types(entities)
        is_miscast = context.types.are(sets, *NAMED_FAMILIES)
        types = np.where(is_miscast, NO_LABEL, context.types.first_labels[sets])
        is_term = np.ones(len(places), bool)
        return _Found(
            starts[kept], ends[kept], is_term, titles[places], types[places], labels[places]
        )
