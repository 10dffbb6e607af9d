"""Links whose text is a name, typed by their target."""

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.names.spelling import ends_in_lower_case, looks_like_name
from entitype.pipeline.columns.strings import Flags, Strings, containing, holds, lengths
from entitype.pipeline.mentions.batch import AnnotationBatch, Spans
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.dates import DateFinder
from entitype.pipeline.mentions.finders.guesses import TypeGuesser
from entitype.pipeline.mentions.finders.nationalities import NationalityFinder
from entitype.pipeline.mentions.names import LONGEST_NAME
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.types.families import COMMON_FAMILIES

_EDGES = ' ,;:"“”«»'


class LinkFinder:
    def __init__(
        self,
        context: Context,
        nationalities: NationalityFinder,
        guesses: TypeGuesser,
        dates: DateFinder,
    ) -> None:
        self._context, self._nationalities = context, nationalities
        self._guesses, self._dates = guesses, dates
        self._determiners = tuple(f"{word} " for word in context.word_lists.determiners)
        self._possessives = tuple(context.word_lists.possessives)

    def read(self, batch: AnnotationBatch) -> None:
        """Record the entities that the articles link to, and label the links if that is enabled."""
        context = self._context
        links, entities = self._names(batch)
        referents = context.referents(batch, links.articles, entities)
        batch.record_links(referents, links.starts)
        types = self._types(batch, links, referents)
        names = batch.referents.names[referents]
        others = np.flatnonzero(links.texts != names)
        words = others[context.are_nationalities(links.texts[others], names[others], types[others])]
        referents[words] = self._nationalities.of_links(
            batch, links[words], referents[words], types[words]
        )
        if context.settings.links:
            batch.mark(links.starts, links.ends, MentionSource.LINK, referents)

    def _names(self, batch: AnnotationBatch) -> tuple[Spans, Integers]:
        """Return the links whose text is a name, and their entities."""
        catalog_lookup, given = self._context.catalog_lookup, batch.articles.links
        starts = batch.from_article_offsets(given.starts)
        links, targets = batch.spans(starts, starts + given.ends - given.starts), given.targets
        if not self._context.settings.common_nouns:
            capitalised = ~holds(str.islower, links.texts)
            links, targets = links[capitalised], targets[capitalised]
        self._trim(links, targets)
        entities, sizes = catalog_lookup.resolve(targets.tolist()), links.ends - links.starts
        usable = (entities >= 0) & (sizes > 0) & (sizes <= LONGEST_NAME)
        links, entities = links[usable], entities[usable]

        wanted = self._are_names(batch, links, entities)
        if self._context.settings.common_nouns:
            wanted |= holds(
                str.islower, links.texts, among=catalog_lookup.types(entities) != UNTYPED
            )
        wanted &= ~holds(self._dates.is_date, links.texts, among=wanted)
        return links[wanted], entities[wanted]

    def _trim(self, links: Spans, targets: Strings) -> None:
        """Drop any punctuation, determiner or possessive that an editor included in a link."""
        determiners, possessives = self._determiners, self._possessives

        def may_be_loose(text: str) -> bool:
            is_loose = text.startswith(determiners) or text.endswith(possessives)
            return is_loose or text.strip().strip(_EDGES) != text

        for link in np.flatnonzero(holds(may_be_loose, links.texts)).tolist():
            text, target = links.texts[link], targets[link].decode()
            if text != target:
                links.texts[link] = kept = self._trimmed(text, target)
                links.starts[link] += text.rfind(kept)
        links.ends[:] = links.starts + lengths(links.texts)

    def _trimmed(self, text: str, target: str) -> str:
        kept = text.strip().strip(_EDGES).strip()
        first, _, rest = kept.partition(" ")
        if first in self._context.word_lists.determiners and rest:
            kept = rest.lstrip()
        if kept[-2:] in self._possessives and kept[:-2] in target and kept not in target:
            kept = kept[:-2].rstrip()
        return kept

    def _are_names(self, batch: AnnotationBatch, links: Spans, entities: Integers) -> Flags:
        """Whether each link's text is a name, unlike `French history` or an initial `Water`."""
        context, texts = self._context, links.texts
        types, named = context.catalog_lookup.types(entities), holds(looks_like_name, texts)
        common = named & ((types == UNTYPED) | context.types.are(types, *COMMON_FAMILIES))
        named &= ~holds(ends_in_lower_case, texts, among=common)

        unmarked = batch.caseless[links.articles] | context.word_lists.capitalises_nouns
        unmarked &= common & named & (types != UNTYPED)
        named[unmarked] = context.settings.common_nouns

        unsure = common & named & ~unmarked & batch.start_sentences(links.starts)
        unsure[unsure] = ~containing(texts[unsure], " ")
        unsure = holds(lambda text: text[1:].islower(), texts, among=unsure)
        named &= ~batch.occur_in_lower_case(texts, links.articles, unsure)
        return named & ~context.catalog_lookup.mostly_lower_case(entities, unsure)

    def _types(self, batch: AnnotationBatch, links: Spans, referents: Integers) -> Integers:
        """Return each link's type.

        An untyped entity gets a type from the first link that follows a noun such as `the painter`,
        and has it from there on.
        """
        types = batch.referents.types[referents]
        if not self._context.settings.guesses:
            return types
        untyped = np.flatnonzero(types == UNTYPED)
        guessed = self._guesses.from_introductions(batch, links[untyped])
        typed, guessed = untyped[guessed != UNTYPED], guessed[guessed != UNTYPED]
        retyped, firsts = np.unique(referents[typed], return_index=True)
        batch.referents.types[retyped] = guessed[firsts]
        since = np.zeros(len(batch.referents), np.int64)
        since[retyped] = typed[firsts]
        is_known = np.arange(len(links)) >= since[referents]
        return np.where(is_known, batch.referents.types[referents], UNTYPED)
