"""Runs the finders over an article, from the surest to the least sure."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import TypeVar

from entitype.common.settings import check_settings
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.acronyms import add_acronyms
from entitype.pipeline.mentions.finders.aliases import add_aliases
from entitype.pipeline.mentions.finders.anchors import add_anchors
from entitype.pipeline.mentions.finders.dates import Dates
from entitype.pipeline.mentions.finders.first_names import add_first_names
from entitype.pipeline.mentions.finders.guesses import mark_guesses
from entitype.pipeline.mentions.finders.links import read_links
from entitype.pipeline.mentions.finders.listed import mark_listed
from entitype.pipeline.mentions.finders.nationalities import Nationalities
from entitype.pipeline.mentions.finders.neighbours import add_neighbours, mark_neighbours
from entitype.pipeline.mentions.finders.nominals import Nominals
from entitype.pipeline.mentions.finders.numbers import Numbers
from entitype.pipeline.mentions.finders.pronouns import Pronouns
from entitype.pipeline.mentions.finders.subject import add_subject, read_subject
from entitype.pipeline.mentions.finders.surnames import add_surnames, mark_surnames
from entitype.pipeline.mentions.finders.titles import mark_titles
from entitype.pipeline.mentions.finders.untyped import mark_untyped
from entitype.pipeline.mentions.knowledge import Knowledge
from entitype.pipeline.mentions.listing import Listed
from entitype.pipeline.mentions.names import Names
from entitype.pipeline.mentions.pruning import Pruner, count_company
from entitype.pipeline.mentions.runs import RunScanner
from entitype.pipeline.mentions.settings import MentionSettings
from entitype.pipeline.mentions.shapes import Shapes
from entitype.pipeline.mentions.sheet import Sheet
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.records import Article, Mention
from entitype.pipeline.wikitext import Wiki

_Finder = TypeVar("_Finder")
_START = itemgetter(0)
_MAKE = Mention._make


class Annotator:
    """Make one for each process and keep it: it compiles patterns and remembers look-ups."""

    def __init__(self, catalog: Catalog, wiki: Wiki, settings: MentionSettings) -> None:
        word_lists = check_settings(
            WordLists, wiki.table.get("mentions", {}), source=f"the table for {wiki.language}"
        )
        self._context = context = Context(
            Knowledge(catalog), word_lists, Shapes(word_lists), settings
        )
        self._scanner = RunScanner(word_lists)
        self._pruner = Pruner(context)
        self._nationalities = Nationalities(context)
        self._dates = Dates(word_lists)

        # These only say what names to look for, so that the nearest mention can settle a name
        # that two of them offer.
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
            (settings.nationalities, self._nationalities.mark),
            (settings.neighbours, mark_neighbours),
            (settings.titles, mark_titles),
            (settings.guesses, mark_guesses),
            (settings.surnames, mark_surnames),
            (settings.untyped, mark_untyped),
        )
        self._word_finders = _switched_on(
            (settings.numbers, Numbers(word_lists).mark),
            (settings.nominals, Nominals(word_lists).mark),
            (settings.pronouns, Pronouns(word_lists).mark),
        )

    def annotate(self, article: Article, listed: Sequence[Listed] = ()) -> list[list[Mention]]:
        """Each paragraph's mentions, in order and never overlapping.

        `listed` is where a plain document spells names of the catalog.
        """
        context, sheet = self._context, Sheet(article)
        read_subject(context, sheet)
        read_links(context, sheet, self._nationalities, self._dates)

        runs = self._scanner.scan(sheet)
        mark_listed(context, sheet, runs, listed, self._dates)
        names = Names(sheet, context.word_lists)
        for add in self._namers:
            add(context, sheet, names)
        names.mark(runs)
        if context.settings.dates:
            self._dates.mark(sheet)
        for mark_runs in self._run_finders:
            mark_runs(context, sheet, runs)
        for mark_words in self._word_finders:
            mark_words(sheet)

        return self._mentions(sheet)

    def _mentions(self, sheet: Sheet) -> list[list[Mention]]:
        settings = self._context.settings
        marks = sorted(sheet.marks, key=_START)
        if not settings.untyped:
            marks = [mark for mark in marks if mark[4].types]
        cuts = [bisect_left(marks, start, key=_START) for start in sheet.starts]
        choices = self._pruner.choices(sheet) if settings.context_types else {}
        paragraphs = []
        for offset, (first, last) in zip(sheet.starts, pairwise(cuts), strict=False):
            mentions, company = [], None
            for start, end, kind, source, referent in marks[first:last]:
                types = referent.types
                label = types[0] if types else None
                if choice := choices.get(referent):
                    label = choice.usual
                    if choice.rivals:
                        company = company or count_company(marks[first:last], choices)
                        label = self._pruner.choose(choice, sheet.text, start, end, company)
                span = start - offset, end - offset, kind, source
                mentions.append(_MAKE((*span, label, types, referent.title, referent.primary)))
            paragraphs.append(mentions)
        return paragraphs


def _switched_on(*finders: tuple[bool, _Finder]) -> list[_Finder]:
    return [finder for wanted, finder in finders if wanted]
