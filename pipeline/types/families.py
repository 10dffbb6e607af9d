"""The labels of dates and numbers, and how entity types relate to each other."""

from functools import cache
from pathlib import Path

from entitype.common.settings import read_toml

DATE = "/date"
CARDINAL = "/number"
ORDINAL = "/number/ordinal"
MONEY = "/number/money"
PERCENT = "/number/percent"
MEASURE = "/number/measure"
VALUE_LABELS = (DATE, CARDINAL, MEASURE, MONEY, ORDINAL, PERCENT)

PERSON, PLACE, ORGANIZATION = "person", "place", "organization"

_TABLE = read_toml(Path(__file__).parent / "data" / "families.toml")
FAMILIES: dict[str, str] = {top: name for name, tops in _TABLE["families"].items() for top in tops}
COMMON_FAMILIES = frozenset[str](_TABLE["common"]["families"])
NAMED_FAMILIES = frozenset[str](_TABLE["named"]["families"])
KNOWN_FAMILIES = COMMON_FAMILIES.union(_TABLE["families"], _TABLE["things"]["families"])
CO_OCCURRING_TYPES: dict[str, list[str]] = _TABLE["company"]


@cache
def family(label: str) -> str:
    """Return a type's family: `place` for /location/city and /building, or else its top level."""
    top = label.strip("/").partition("/")[0].lower()
    return FAMILIES.get(top, top)


def parent(label: str) -> str:
    return label.rpartition("/")[0]


def corpus_labels(catalog_labels: list[str]) -> list[str]:
    return sorted({*catalog_labels, *VALUE_LABELS})
