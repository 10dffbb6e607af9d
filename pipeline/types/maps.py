"""The maps from infoboxes, DBpedia classes and Wikidata classes to FIGER types."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

PERSON_TYPE = "/person"

_DATA = files("entitype.pipeline.types") / "data"


class WikidataClass(NamedTuple):
    """A line of a Wikidata map. `type` is None for a class whose instances are no entities."""

    id: int
    type: str | None
    label: str


@cache
def load_map(name: str) -> dict[str, Any]:
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


def load_wikidata_map(name: str) -> list[WikidataClass]:
    lines = (_DATA / f"wikidata_{name}.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [
        WikidataClass(int(id_[1:]), None if type_ == "-" else type_, label)
        for id_, type_, label in rows
    ]


def by_name(names_by_types: Mapping[str, str]) -> dict[str, str]:
    """Invert a map's `"/type" = "name, name"` lines."""
    return {
        " ".join(name.split()): types
        for types, names in names_by_types.items()
        for name in names.split(",")
    }


def most_specific(types: Iterable[str]) -> tuple[str, ...]:
    """The types in their order, once each, and without those that another one implies."""
    distinct = dict.fromkeys(types)
    parents = {type_.rpartition("/")[0] for type_ in distinct}
    return tuple(type_ for type_ in distinct if type_ not in parents)


def is_within(type_: str, parent: str) -> bool:
    return f"{type_}/".startswith(f"{parent}/")
