"""The catalog, word lists and settings that every finder is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.catalog.qualifiers import unqualified
from entitype.pipeline.columns.hashing import grouped, numbered
from entitype.pipeline.columns.strings import Flags, Strings, containing, ending_with, holds
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.catalog_lookup import CatalogLookup
from entitype.pipeline.mentions.letters import WordSet
from entitype.pipeline.mentions.name_forms import NameForms
from entitype.pipeline.mentions.referents import NO_ENTITY, Referents
from entitype.pipeline.mentions.settings import MentionSettings
from entitype.pipeline.mentions.type_sets import UNTYPED, TypeSets
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.types.families import KNOWN_FAMILIES, PERSON, PLACE, family
from entitype.pipeline.types.maps import PERSON_TYPE

_A_PLACE, _SETTLEMENT = "/location", "/location/city"
_REGIONS = ("/location/province", "/location/county")
_LANDSCAPE = ("/location/body_of_water", "/geography", "/park", "/person")


@dataclass(frozen=True)
class Context:
    catalog_lookup: CatalogLookup
    types: TypeSets
    word_lists: WordLists
    name_forms: NameForms
    settings: MentionSettings

    @cached_property
    def given_names(self) -> WordSet:
        return WordSet(self.word_lists.given_names)

    def referents(self, batch: AnnotationBatch, articles: Integers, entities: Integers) -> Integers:
        """Return the referent for each pair of article and entity, adding those that are new.

        An entity without a type gets one guessed from the words of its title.
        """
        known = batch.referents
        rows = np.flatnonzero(known.tracked & (known.entities != NO_ENTITY))
        pairs = grouped(known.entities[rows], known.articles[rows]), grouped(entities, articles)
        numbers, firsts = numbered(np.concatenate(pairs))
        new = firsts[len(rows) :] - len(rows)
        articles, entities = articles[new], entities[new]

        titles, types = (
            self.catalog_lookup.catalog.titles(entities),
            self.catalog_lookup.types(entities),
        )
        if self.settings.guesses:
            untyped = types == UNTYPED
            types[untyped] = list(map(self._guess, titles[untyped]))
        names = unqualified(titles)
        added = Referents.of(
            types, articles=articles, names=names, titles=titles, entities=entities, tracked=True
        )
        return np.append(rows, batch.add(added))[numbers[len(rows) :]]

    def other_names(self, batch: AnnotationBatch, *, redirects: bool) -> tuple[Strings, Integers]:
        """Return the redirects, or the anchors, of the typed referents, and each one's referent.

        Most occur nowhere in the article, and are filtered out before more work is spent on them.
        """
        known = batch.referents
        rows = np.flatnonzero(
            known.tracked & (known.types != UNTYPED) & (known.entities != NO_ENTITY)
        )
        names = self.catalog_lookup.catalog.aliases(known.entities[rows], redirects=redirects)
        texts, rows = unqualified(names.texts) if redirects else names.texts, rows[names.owners]
        held = batch.may_contain(texts, known.articles[rows])
        return texts[held], rows[held]

    def people(self, batch: AnnotationBatch) -> Integers:
        """Return the referents that are people: by type, or by name if the type is a user's own."""
        known = batch.referents
        unclear = known.tracked & (known.types != UNTYPED)
        unclear &= ~self.types.are(known.types, *KNOWN_FAMILIES)
        named = holds(
            lambda name: self.name_forms.of_name(name) == PERSON_TYPE, known.names, among=unclear
        )
        return np.flatnonzero(named | (known.tracked & self.types.are(known.types, PERSON)))

    def may_be_people(self, types: Integers) -> Flags:
        return self.types.are(types, PERSON) | ~self.types.are(types, *KNOWN_FAMILIES)

    def are_nationalities(self, texts: Strings, names: Strings, types: Integers) -> Flags:
        """Whether each text is a listed nationality, or derives from a place's name: `Athenian`."""
        derived = self.types.are(types, PLACE)
        places = texts[derived]
        endings = self.word_lists.nationality_endings
        derived[derived] = ending_with(places, endings) & ~containing(places, " ")
        derived = holds(lambda text, name: text not in name, texts, names, among=derived)
        return derived | holds(self.word_lists.countries.__contains__, texts)

    def _guess(self, title: str) -> int:
        label = self.name_forms.of_title(title)
        # `Mill Creek, Ohio` is how a settlement is titled, whatever it is named after.
        if ", " in title and (label is None or label.startswith(_LANDSCAPE)):
            within = self.catalog_lookup.catalog.resolve(title.rpartition(", ")[2])
            if within and within.types and family(within.types[0]) == PLACE:
                label = _SETTLEMENT if within.types[0] in _REGIONS else _A_PLACE
        return self.types.in_use(label) if label else UNTYPED
