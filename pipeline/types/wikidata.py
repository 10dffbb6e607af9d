"""Types from a Wikidata JSON dump: what an item is an instance of, and what a person does."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import orjson

from entitype.pipeline.types.maps import PERSON_TYPE, load_wikidata_map, most_specific

HUMAN = 5

_INSTANCE_OF, _SUBCLASS_OF, _OCCUPATION = "P31", "P279", "P106"
_MAX_STEPS = 8  # Wikidata's upper classes are so tangled that a longer path says nothing
_MAX_TYPES = 4


class WikidataItem(NamedTuple):
    """Ids are numbers: Q5 is 5. `title` is None for a class that has no page on the wiki.

    Only a class keeps its `label`, which is in the wiki's language.
    """

    id: int
    title: str | None
    classes: tuple[int, ...] = ()
    occupations: tuple[int, ...] = ()
    superclasses: tuple[int, ...] = ()
    label: str | None = None


def read_item(line: bytes, database: str, language: str = "en") -> WikidataItem | None:
    """Read a line of the dump, unless it has neither a page on the wiki nor a superclass.

    Raises ValueError for a line that should hold an item and does not.
    """
    # Most lines are of no use, and this is many times quicker than parsing them.
    if f'"{database}"'.encode() not in line and b'"P279"' not in line:
        return None
    try:
        entity = orjson.loads(line.strip().removesuffix(b","))
        if not entity["id"].startswith("Q"):
            return None
        claims = entity.get("claims") or {}
        sitelink = (entity.get("sitelinks") or {}).get(database, {})
        superclasses = _values(claims, _SUBCLASS_OF)
        label = (entity.get("labels") or {}).get(language, {}) if superclasses else {}
        item = WikidataItem(
            id=int(entity["id"][1:]),
            title=sitelink if isinstance(sitelink, str) else sitelink.get("title"),
            classes=_values(claims, _INSTANCE_OF),
            occupations=_values(claims, _OCCUPATION),
            superclasses=superclasses,
            label=label if isinstance(label, str) else label.get("value"),
        )
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not a Wikidata entity ({error!r})") from None
    return item if item.title or item.superclasses else None


def _values(claims: Mapping[str, Any], property_: str) -> tuple[int, ...]:
    """The items that the best statements name: the preferred ones, or else the normal ones."""
    statements = [
        one if isinstance(one, dict) else {"value": one} for one in claims.get(property_, ())
    ]
    best = [statement for statement in statements if statement.get("rank") == "preferred"] or [
        statement for statement in statements if statement.get("rank") != "deprecated"
    ]
    return tuple(dict.fromkeys(filter(None, map(_value, best))))


def _value(statement: Mapping[str, Any]) -> int | None:
    """Return the id that a statement names. In a simplified dump, a statement is just "Q5"."""
    if "mainsnak" not in statement:
        value = statement["value"] or ""
        return int(value[1:]) if value.startswith("Q") else None
    snak = statement["mainsnak"]
    if snak["snaktype"] != "value" or "datavalue" not in snak:
        return None
    value = snak["datavalue"]["value"]
    return int(value.get("numeric-id") or value["id"][1:])


class ClassGraph:
    """The subclass graph, from `(class, superclass)` pairs in any order. It may have cycles."""

    def __init__(self, edges: Iterable[tuple[int, int]]) -> None:
        subclasses: defaultdict[int, list[int]] = defaultdict(list)
        for class_, superclass in edges:
            subclasses[superclass].append(class_)
        self._classes = _Closure("classes", subclasses)
        self._kinds = _Closure("kinds", subclasses)
        self._occupations = _Closure("occupations", subclasses)

    def types(self, item: WikidataItem) -> tuple[str, ...]:
        """Return an item's FIGER types, the most reliable first."""
        if HUMAN in item.classes:
            types = [*self._occupations.types(item.occupations), PERSON_TYPE]
        else:
            types = self._classes.types(item.classes) or self._kinds.types(item.superclasses)
        return most_specific(types)[:_MAX_TYPES]


class _Closure:
    """Gives each class the type of the nearest class above it that a map lists."""

    def __init__(self, map_name: str, subclasses: Mapping[int, list[int]]) -> None:
        self._listed = load_wikidata_map(map_name)
        level = {listed.id: line for line, listed in enumerate(self._listed)}
        self._nearest = dict(level)  # for each class, a line of the map
        for _ in range(_MAX_STEPS):
            below: dict[int, int] = {}
            for class_, line in level.items():
                for subclass in subclasses.get(class_, ()):
                    if subclass not in self._nearest:
                        below[subclass] = min(line, below.get(subclass, line))
            self._nearest |= below
            level = below

    def types(self, classes: Iterable[int]) -> list[str]:
        """Return the classes' types, by how many classes agree, and then in the listed order."""
        lines = (self._nearest[class_] for class_ in classes if class_ in self._nearest)
        votes = Counter(self._listed[line].type for line in lines)
        return [type_ for type_, _ in votes.most_common() if type_]
