"""Runs the mention finders over a batch of articles, the most reliable first."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa

from entitype.common.settings import check_settings
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.columns.hashing import Slots
from entitype.pipeline.columns.records import Articles, MentionColumns
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.catalog_lookup import CatalogLookup
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.acronyms import add_acronyms
from entitype.pipeline.mentions.finders.aliases import add_aliases
from entitype.pipeline.mentions.finders.anchors import add_anchors
from entitype.pipeline.mentions.finders.dates import DateFinder
from entitype.pipeline.mentions.finders.first_names import add_first_names
from entitype.pipeline.mentions.finders.guesses import TypeGuesser
from entitype.pipeline.mentions.finders.links import LinkFinder
from entitype.pipeline.mentions.finders.listed import mark_listed
from entitype.pipeline.mentions.finders.nationalities import NationalityFinder
from entitype.pipeline.mentions.finders.neighbours import add_neighbours, mark_neighbours
from entitype.pipeline.mentions.finders.nominals import NominalFinder
from entitype.pipeline.mentions.finders.numbers import NumberFinder
from entitype.pipeline.mentions.finders.pronouns import PronounFinder
from entitype.pipeline.mentions.finders.subject import add_subject, read_subject
from entitype.pipeline.mentions.finders.surnames import add_surnames, mark_surnames
from entitype.pipeline.mentions.finders.titles import mark_titles
from entitype.pipeline.mentions.finders.untyped import mark_untyped
from entitype.pipeline.mentions.gazetteer import GazetteerMatch
from entitype.pipeline.mentions.name_forms import NameForms
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.open_mentions import OpenLabeller
from entitype.pipeline.mentions.pruning import Pruner
from entitype.pipeline.mentions.runs import RunScanner
from entitype.pipeline.mentions.settings import MentionSettings
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.term_index import NO_TERMS
from entitype.pipeline.mentions.type_sets import NO_LABEL, UNTYPED, TypeSets
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.wikitext import Wiki

_Finder = TypeVar("_Finder")


class Annotator:
    """Finds and types mentions. Keep one per process, since it compiles patterns and tables."""

    def __init__(
        self, catalog: Catalog, wiki: Wiki, settings: MentionSettings, terms: Slots = NO_TERMS
    ) -> None:
        word_lists = check_settings(
            WordLists, wiki.table.get("mentions", {}), source=f"the table for {wiki.language}"
        )
        types = TypeSets(catalog)
        self._context = context = Context(
            CatalogLookup(catalog), types, word_lists, NameForms(word_lists), settings
        )
        self._labels = pa.array(types.labels, pa.string())
        self._candidates = pa.array(types.sets, pa.list_(pa.string()))
        self._open_labeller = OpenLabeller(context, wiki.language, terms)
        self._scanner = RunScanner(word_lists)
        self._pruner = Pruner(context)
        self._dates = DateFinder(word_lists)
        nationalities, guesses = NationalityFinder(context), TypeGuesser(context)
        self._links = LinkFinder(context, nationalities, guesses, self._dates)

        # These finders only propose names to search for. If two entities share a name, the one that
        # was mentioned nearest gets it.
        self._namers = _switched_on(
            (settings.subject, add_subject),
            (settings.aliases, add_aliases),
            (settings.surnames, add_surnames),
            (settings.acronyms, add_acronyms),
            (settings.anchors, add_anchors),
            (settings.first_names, add_first_names),
            (settings.neighbours, add_neighbours),
        )
        self._run_finders = _switched_on(
            (settings.nationalities, nationalities.mark),
            (settings.neighbours, mark_neighbours),
            (settings.titles, mark_titles),
            (settings.guesses, guesses.mark),
            (settings.surnames, mark_surnames),
            (settings.untyped, mark_untyped),
        )
        self._word_finders = _switched_on(
            (settings.numbers, NumberFinder(word_lists).mark),
            (settings.nominals, NominalFinder(word_lists).mark),
            (settings.pronouns, PronounFinder(word_lists).mark),
        )

    def annotate(self, articles: Articles, listed: Sequence[GazetteerMatch] = ()) -> MentionColumns:
        """Return the mentions. For plain documents, `listed` has the gazetteer's matches."""
        context, batch = self._context, AnnotationBatch(articles)
        read_subject(context, batch)
        self._links.read(batch)

        runs = self._scanner.scan(batch)
        if listed:
            mark_listed(context, batch, runs, listed, self._dates)
        names = EntityNames(context, batch)
        for add in self._namers:
            add(context, batch, names)
        names.mark(runs)
        if context.settings.dates:
            self._dates.mark(context, batch)
        for mark_runs in self._run_finders:
            runs = runs.unlabelled(batch)
            mark_runs(context, batch, runs)
        for mark_words in self._word_finders:
            mark_words(context, batch)

        return self._mentions(batch)

    def _mentions(self, batch: AnnotationBatch) -> MentionColumns:
        settings, known = self._context.settings, batch.referents
        marks = batch.marks[np.argsort(batch.marks.starts, kind="stable")]
        if not settings.untyped:
            marks = marks[known.types[marks.referents] != UNTYPED]
        types = known.types[marks.referents]
        labels = self._context.types.first_labels[types]
        if settings.context_types:
            labels = self._pruner.labels(batch, marks)
        numbers = pa.array(labels.astype(np.int32), mask=labels == NO_LABEL)
        details = {
            "type": self._labels.take(numbers),
            "label": numbers,
            "candidates": self._candidates.take(types),
            "entity": pa.array(known.titles, pa.string()).take(marks.referents),
            "kind": pa.array([one.kind for one in MentionSource]).take(marks.sources),
            "source": pa.array([one.name.lower() for one in MentionSource]).take(marks.sources),
            "primary": pa.array(known.primary[marks.referents]),
        }
        starts = batch.to_article_offsets(marks.starts)
        fields = pa.StructArray.from_arrays(details.values(), list(details))
        opened = self._open_labeller.mentions(batch, marks, labels)
        return MentionColumns(starts, starts + marks.ends - marks.starts, fields, opened)


def _switched_on(*finders: tuple[bool, _Finder]) -> list[_Finder]:
    return [finder for wanted, finder in finders if wanted]
