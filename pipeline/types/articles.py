"""An article's types from the dump alone: its infoboxes, short description and categories."""

import re
from collections import Counter
from functools import cache

from entitype.pipeline.languages.rules import load_table
from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.records import Article
from entitype.pipeline.types.head_nouns import HeadNouns
from entitype.pipeline.types.maps import PERSON_TYPE, by_name, is_within, load_map, most_specific

_MAX_TYPES = 4
_DESCRIPTION_VOTES = 3  # a category has one
_CATEGORIES_A_VOTE = 4  # with no infobox, a type needs one vote for every so many categories
_NEVER = "(?!)"
_QUALIFIER = re.compile(r" \([^()]*\)$")


def article_types(article: Article, language: str) -> tuple[str, ...]:
    """Return FIGER types, the most reliable first, or none if the page has too little evidence."""
    return _rules(language).types(article)


class _Rules:
    def __init__(self, language: str) -> None:
        rules = load_table(language).get("types", {})
        shared = load_map("infoboxes")
        self._infoboxes = by_name(shared["infoboxes"]) | by_name(rules.get("infoboxes", {}))
        self._kinds = frozenset(shared["kinds"])
        self._heads = HeadNouns(rules)
        self._affix = re.compile(rules.get("infobox_affix", "^infobox ?| infobox$"))
        self._person = re.compile(rules.get("person_category", _NEVER))
        self._no_entity = re.compile(rules.get("no_entity_title", _NEVER))
        self._topic = re.compile(rules.get("topic_title", _NEVER))

    def types(self, article: Article) -> tuple[str, ...]:
        if article.disambiguation or self._no_entity.search(article.title):
            return ()
        votes = self._votes(article)
        boxes = [choices for name in article.infoboxes if (choices := self._choices(name))]
        of_people = [
            type_ for choices in boxes for type_ in choices if is_within(type_, PERSON_TYPE)
        ]
        if (of_people or not boxes) and any(map(self._person.search, article.categories)):
            return _refined([*of_people, PERSON_TYPE], votes)
        if boxes:
            choice = max(boxes[0], key=lambda type_: _support(type_, votes))
            others = of_people if is_within(choice, PERSON_TYPE) else []
            return _refined([choice, *others], votes)
        return self._without_infobox(article, votes)

    def _votes(self, article: Article) -> Counter[str]:
        votes: Counter[str] = Counter()
        for type_ in self._heads.of_description(article.description):
            votes[type_] += _DESCRIPTION_VOTES
        votes.update(filter(None, map(self._heads.of_category, article.categories)))
        return votes

    def _choices(self, infobox: str) -> list[str]:
        """Return the types that an infobox allows. An unknown one is parsed like a description."""
        name = self._affix.sub("", infobox).strip()
        for key in (name, name.partition("/")[0]):
            if key in self._infoboxes:
                return self._infoboxes[key].split()
        return self._heads.of_description(name)[:1]

    def _without_infobox(self, article: Article, votes: Counter[str]) -> tuple[str, ...]:
        """Type a page by a clear majority of votes.

        A page with categories is a person only by those, if the language has a rule for them.
        """
        if not votes or self._topic.search(article.title):
            return ()
        root = max((_root(type_) for type_ in votes), key=lambda root: _support(root, votes))
        support = _support(root, votes)
        if support * 2 <= votes.total() or support * _CATEGORIES_A_VOTE < len(article.categories):
            return ()
        if root == PERSON_TYPE and article.categories and self._person.pattern != _NEVER:
            return ()
        best = next(type_ for type_, _ in votes.most_common() if is_within(type_, root))
        if best not in self._kinds and _is_common_noun(article):
            return ()
        return _refined([best], votes)


_rules = cache(_Rules)


def _refined(types: list[str], votes: Counter[str]) -> tuple[str, ...]:
    """Add the subtypes that have a fair share of the votes. A person can be several things."""
    parent = PERSON_TYPE if is_within(types[0], PERSON_TYPE) else types[0]
    ranked = [(type_, n) for type_, n in votes.most_common() if type_.startswith(f"{parent}/")]
    subtypes = [type_ for type_, n in ranked if n * 3 >= ranked[0][1]]
    if parent != PERSON_TYPE:
        subtypes = [type_ for type_ in subtypes[:1] if votes[type_] >= votes[parent]]
    return most_specific([*types, *subtypes])[:_MAX_TYPES]


def _support(parent: str, votes: Counter[str]) -> int:
    return sum(count for type_, count in votes.items() if is_within(type_, parent))


def _root(type_: str) -> str:
    return "/" + type_.split("/")[1]


def _is_common_noun(article: Article) -> bool:
    """Whether the title is no name: "Suspension bridge" is filed under bridges, but is not one."""
    title = _QUALIFIER.sub("", article.title)
    if " " in title and title[1:].islower() and not title[0].isdigit():
        return True
    lowered = title[:1].lower() + title[1:]
    opening = Paragraphs.of(article.paragraphs).texts[:3]
    return lowered != title and any(f" {lowered}" in text for text in opening)
