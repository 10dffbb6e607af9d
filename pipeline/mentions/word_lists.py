"""The words of one language that the finders need: the `[mentions]` part of its table."""

import re
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, Field

from entitype.common.settings import Settings
from entitype.pipeline.mentions.patterns import NOTHING
from entitype.pipeline.types.families import PERSON, family

_ENDINGS = re.compile(r"(.*)\((.*)\)(.*)")


def _split(listed: str) -> frozenset[str]:
    """Parse a comma-separated list. `Dan(e|es|ish)` gives three words, and `'` also gives `’`."""
    words = set()
    for word in (" ".join(entry.split()) for entry in listed.split(",")):
        if parts := _ENDINGS.fullmatch(word):
            words |= {parts[1] + ending + parts[3] for ending in parts[2].split("|")}
        elif word:
            words.add(word)
    return frozenset(words | {word.replace("'", "’") for word in words})


Words = Annotated[frozenset[str], BeforeValidator(_split)]
Groups = Annotated[dict[str, Words], Field(default_factory=dict)]
_NONE = frozenset[str]()
_UNIT_SYMBOLS = _split(
    "km, m, cm, mm, km2, km², m2, m², m3, m³, ha, kg, mg, ml, km/h, m/s, °, °C, °F, kW, MW, GW, "
    "kHz, MHz, GHz"
)


class PronounLists(Settings):
    male: Words = _NONE
    female: Words = _NONE
    thing: Words = _NONE
    group: Words = _NONE
    empty: str = NOTHING
    """A pattern for what follows a pronoun that stands for nothing, as in "it is said that"."""


class WordLists(Settings):
    """Every list may be left out; pipeline/languages/README.md says what each is for."""

    spaced: bool = True
    capitalises_nouns: bool = False
    double_surnames: bool = False

    function_words: Words = _NONE
    connectors: Words = _NONE
    conjunctions: Words = _NONE
    particles: Words = _NONE
    abbreviations: Words = _NONE
    possessives: Words = _NONE
    honorifics: Words = _NONE
    name_suffixes: Words = _NONE
    company_suffixes: Words = _NONE
    given_names: Words = _NONE
    not_names: Words = _NONE
    first_words: Groups
    last_words: Groups
    nouns: Groups
    introductions: Groups
    cues: Groups

    nationalities: Groups
    nationality_endings: Words = _NONE
    as_language: str = NOTHING

    months: Words = _NONE
    weekdays: Words = _NONE
    eras: Words = _NONE
    before_years: Words = _NONE
    dates: tuple[str, ...] = ()

    cardinals: Words = _NONE
    ordinals: Words = _NONE
    ordinal_prefixes: Words = _NONE
    ordinal_endings: Words = _NONE
    scales: Words = _NONE
    not_numbers: str = NOTHING
    percent: Words = _NONE
    currencies: Words = _NONE
    units: Words = _NONE

    determiners: Words = _NONE
    articles: Words = _NONE
    copulas: Words = _NONE
    pronouns: PronounLists = PronounLists()

    @cached_property
    def countries(self) -> dict[str, str]:
        """Maps each nationality word to the title of its country."""
        return _inverted(self.nationalities)

    @cached_property
    def first_word_types(self) -> dict[str, str]:
        return _inverted(self.first_words)

    @cached_property
    def last_word_types(self) -> dict[str, str]:
        return _inverted(self.last_words)

    @cached_property
    def noun_types(self) -> dict[str, str]:
        return _inverted(self.nouns)

    @cached_property
    def introduced_types(self) -> dict[str, str]:
        """Maps words such as `painter` to the type of a name that follows them."""
        people = {noun: label for noun, label in self.noun_types.items() if family(label) == PERSON}
        return people | _inverted(self.introductions)

    @cached_property
    def all_units(self) -> frozenset[str]:
        return self.units | _UNIT_SYMBOLS

    @cached_property
    def never_names(self) -> frozenset[str]:
        """Words that are no name on their own, whatever their capital."""
        capitalised = {word.capitalize() for word in self.function_words}
        return self.not_names | self.honorifics | self.months | self.weekdays | capitalised

    @cached_property
    def never_aliases(self) -> frozenset[str]:
        return self.never_names.union(self.countries)


def _inverted(groups: dict[str, frozenset[str]]) -> dict[str, str]:
    """Map each word to the first key that lists it."""
    return {word: key for key, words in reversed(groups.items()) for word in words}
