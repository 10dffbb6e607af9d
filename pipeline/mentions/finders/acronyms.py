"""Acronyms: those that the text defines in brackets, and the initials of organisations."""

import re

import numpy as np

from entitype.pipeline.columns.hashing import places_in
from entitype.pipeline.columns.strings import flattened, holds, lengths, slices, strings
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.patterns import UPPER
from entitype.pipeline.mentions.scanner import edges_of_matches
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.types.families import ORGANIZATION, PERSON

_BRACKETED = re.compile(rf"\(({UPPER}[\w&.]{{0,8}}{UPPER}\.?)[)）,;，]")
_CAPITALS = re.compile(rf"\b{UPPER}{{3,10}}\b")
_FEWEST_INITIALS = 3


def add_acronyms(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    known = batch.referents
    impersonal = ~context.types.are(known.types, PERSON)

    defined = list(_BRACKETED.finditer(batch.text.replace("（", "(")))
    brackets, _ = edges_of_matches(defined)
    spaced, attached = (places_in(batch.marks.ends, brackets - gap) for gap in (1, 0))
    before = np.where(spaced >= 0, spaced, attached)
    acronyms, marks = (
        strings(one[1] for one in defined)[before >= 0],
        batch.marks[before[before >= 0]],
    )
    texts = slices(batch.text, marks.starts, marks.ends)
    fit = holds(_shortens, acronyms, texts, among=impersonal[marks.referents])
    names.add(acronyms[fit], marks.referents[fit], MentionSource.ACRONYM)

    subjects = np.flatnonzero(known.primary & impersonal)
    starts = batch.openings[known.articles[subjects]].tolist()
    owners, acronyms = flattened(
        [_CAPITALS.findall(batch.text, start, batch.sentence_end(start)) for start in starts]
    )
    fit = holds(_is_initials_of, acronyms, known.names[subjects[owners]])
    names.add(acronyms[fit], subjects[owners[fit]], MentionSource.ACRONYM)

    organizations = np.flatnonzero(known.tracked & context.types.are(known.types, ORGANIZATION))
    initials = strings(map(_initials, known.names[organizations]))
    fit = lengths(initials) >= _FEWEST_INITIALS
    names.add(initials[fit], organizations[fit], MentionSource.ACRONYM, only_if_new=True)


def _is_initials_of(acronym: str, name: str) -> bool:
    return acronym not in name and _shortens(acronym, _initials(name))


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if word[0].isupper())


def _shortens(acronym: str, name: str) -> bool:
    """Whether the acronym's letters come in the name in order. `Ada Berg (UK)` defines nothing."""
    letters = iter(name.lower())
    return all(letter in letters for letter in acronym.lower() if letter.isalpha())
