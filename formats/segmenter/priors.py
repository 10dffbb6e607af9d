"""The log-odds that general rules give each gap, which a corpus's evidence can overturn."""

from collections.abc import Container, Sequence
from itertools import filterfalse, pairwise

import regex

from entitype.common.abbreviations.stops import ends_sentence, is_quote_or_bracket
from entitype.formats.segmenter.atoms import usual_joins

_RULE = 3.0
# For what few corpora show, so that noisy weights do not overturn it.
_FIRM_RULE = 12.0

_END = regex.compile(r"[\p{Sentence_Terminal}…།\u037e]+")
_USUAL_STOPS = ".!?…。！？．"
# German writes "im 19. Jahrhundert" and "3. Oktober". English has "I am 25."
_BEFORE_ORDINALS = regex.compile(
    r"(?i)(?:^| )(?:(?<!\bI )am|im|ins|vom|zu[mr]|beim|de[mnrs]|die|(?:sein|ihr)e[mn])$"
)
_AFTER_ORDINALS = regex.compile(
    "Januar|Jänner|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
    "|Jahrhunderts?|Auflage|Platz"
)


def word_priors(
    atoms: Sequence[str], gaps: Sequence[int], unspaced: Container[int] | None = None
) -> list[float]:
    """The log-odds that each gap is inside a word. Only raw text shows which are `unspaced`."""
    usual = usual_joins(atoms, unspaced) if gaps else []
    priors = [_RULE if usual[gap] else -_RULE for gap in gaps]
    for at, gap in enumerate(gaps):
        if atoms[gap + 1] == "." and (ends := ends_sentence(atoms, gap + 1)) is not None:
            if not ends:
                priors[at] = _RULE
            elif len(atoms[gap]) == 1 and not (gap and usual[gap - 1]):
                priors[at] = -_RULE  # the stop in "kinase A. The" is no part of the word
        elif atoms[gap + 1] in (",", ":") and unspaced and gap + 1 not in unspaced:
            # Or "11, 50" would pass for the corpus's "11,50".
            priors[at] = -_FIRM_RULE if atoms[gap].isdecimal() else priors[at]
    return priors


def name_priors(words: Sequence[str]) -> list[float]:
    """The log-odds of joining each two words. Corpora that join any words join those of names."""
    return [1.0 if a[0].isupper() and b[0].isupper() else -_RULE for a, b in pairwise(words)]


def possible_ends(words: Sequence[str]) -> tuple[list[int], list[int], list[float]]:
    """The words except quotes and brackets, the gaps that may end a sentence, and their priors."""
    marks = set(filterfalse(str.isalnum, words))
    quotes, stops = set(filter(is_quote_or_bracket, marks)), set(filter(_END.fullmatch, marks))
    kept = [at for at, word in enumerate(words) if word not in quotes]
    last = stops | {word for word in marks if word.endswith(".")}
    gaps = [
        gap
        for gap, at in enumerate(kept[:-1])
        if words[at] in last and (words[at] in stops or ends_sentence(words, at))
    ]
    return kept, gaps, [_end_prior(words, kept[gap], words[kept[gap + 1]]) for gap in gaps]


def _end_prior(words: Sequence[str], stop: int, after: str) -> float:
    if not after[0].isalnum():
        return -1.0
    if words[stop][0] not in _USUAL_STOPS and words[stop][-1] != ".":
        return _FIRM_RULE
    if words[stop] == "." and ends_sentence(words, stop) is False:
        return -_FIRM_RULE
    if stop and words[stop] == "." and len(words[stop - 1]) < 4 and words[stop - 1].isdecimal():
        before = " ".join(words[max(0, stop - 3) : stop - 1])
        if _AFTER_ORDINALS.fullmatch(after) or _BEFORE_ORDINALS.search(before):
            return -_FIRM_RULE
    # Georgian's letters count as lower case, but start sentences as they are.
    return _RULE if after[0].title() == after[0] else -1.0
