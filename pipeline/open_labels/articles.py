"""An article's open labels, voted on by its definition, description, title, infobox, categories."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from entitype.common.names.spelling import split_qualifier
from entitype.pipeline.catalog.facts import MOST_OPEN_LABELS
from entitype.pipeline.languages.rules import load_table
from entitype.pipeline.open_labels.parsers import phrase_parser
from entitype.pipeline.open_labels.phrases import Label
from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.records import Article
from entitype.pipeline.types.families import PERSON, PLACE, family
from entitype.pipeline.types.maps import is_within

_MOST_HEADS, _MOST_MODIFIED = 4, 2
_DEFINITION_VOTES, _NAME_VOTES = 3, 2  # a category has one
_LEAST_SHARE = 0.2  # of the first head's votes
_FIRST_SENTENCE_WITHIN, _PROVING_PARAGRAPHS = 500, 6
_NEVER = "(?!)"
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}|\d{3})\. [A-Z]|。")


def article_labels(article: Article, types: Sequence[str], language: str) -> list[str]:
    """Return the labels, best first. `types` are the article's FIGER types, which rule some out."""
    return _reader(language).labels(article, types)


class _LabelReader:
    def __init__(self, language: str) -> None:
        rules = load_table(language).get("types", {})
        self._phrases = phrase_parser(language)
        self._definition = re.compile(self._phrases.rules.definition).search
        self._hatnote = re.compile(self._phrases.rules.hatnote).match
        self._affix = re.compile(rules.get("infobox_affix", "^infobox ?| infobox$"))
        self._no_entity = re.compile(rules.get("no_entity_title", _NEVER)).search
        self._topic = re.compile(rules.get("topic_title", _NEVER)).search

    def labels(self, article: Article, types: Sequence[str]) -> list[str]:
        if article.disambiguation or self._no_entity(article.title):
            return []
        if not types and self._topic(article.title):
            return []
        heads: dict[str, int] = {}
        modified: dict[str, dict[str, int]] = {}
        own = types[0] if types else None
        for (head, longer, _), votes in self._votes(article):
            said = self._phrases.types.get(longer) or self._phrases.types.get(head)
            own = own or (said if votes > 1 else None)
            if said and _conflict(said, own, is_category=votes == 1):
                continue
            heads[head] = heads.get(head, 0) + votes
            if longer:
                under = modified.setdefault(head, {})
                under[longer] = under.get(longer, 0) + votes
        ranked, labels = _ranked(heads)[:_MOST_HEADS], list[str]()
        for head in ranked:
            if heads[head] >= _LEAST_SHARE * heads[ranked[0]]:
                labels.append(head)
                labels += _ranked(modified[head])[:_MOST_MODIFIED] if head in modified else ()
        return list(dict.fromkeys(labels))[:MOST_OPEN_LABELS]

    def _votes(self, article: Article) -> Iterator[tuple[Label, int]]:
        phrases, paragraphs = self._phrases, Paragraphs.of(article.paragraphs)
        lead = (
            text
            for text, section in zip(paragraphs.texts[:2], paragraphs.sections, strict=False)
            if not section
        )
        opening = next((text for text in lead if not self._hatnote(text)), "")
        description = article.description
        if not phrases.capitalises_nouns:
            description = description[:1].lower() + description[1:]
        for text in filter(None, (self._defined_as(opening), description)):
            for label in phrases.of_description(text):
                yield label, _DEFINITION_VOTES
        name, qualifier = split_qualifier(article.title)
        boxes = (self._affix.sub("", box).strip() for box in article.infoboxes[:1])
        for text in (qualifier, *(phrases.rules.infoboxes.get(box, box) for box in boxes)):
            if text and (named := phrases.of_name(text)):
                yield named, _NAME_VOTES
        start = paragraphs.texts[:_PROVING_PARAGRAPHS]
        for category in article.categories:
            if category != name and (filed := phrases.of_category(category)):
                if not filed.unproven or any(f" {filed.unproven}" in text for text in start):
                    yield filed, 1
                elif filed.modified:
                    yield Label(filed.head), 1

    def _defined_as(self, opening: str) -> str:
        """Return what follows "is a" in the first sentence."""
        found = self._definition(opening, 0, _FIRST_SENTENCE_WITHIN)
        if not found or _SENTENCE_END.search(opening, 0, found.start()):
            return ""
        return opening[found.end() :]


_reader = cache(_LabelReader)


@cache
def _conflict(said: str, own: str | None, *, is_category: bool) -> bool:
    """Whether a label of the type `said` contradicts the article's `own` type.

    Categories mislead: a band is filed under "artists", and a charity under "sleep disorders".
    """
    if own is None:
        return family(said) == PERSON
    if (family(said) == PERSON) != (family(own) == PERSON):
        return True
    are_kin = family(said) == family(own) != PLACE or is_within(said, own) or is_within(own, said)
    return is_category and not are_kin


def _ranked(votes: dict[str, int]) -> list[str]:
    return sorted(votes, key=votes.__getitem__, reverse=True)
