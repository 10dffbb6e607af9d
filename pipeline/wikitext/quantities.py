"""The templates whose words need more than a pattern: measures and coordinates."""

import re
from collections.abc import Mapping
from typing import Any

_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,+/e-]*")
_SCALED = re.compile(r"e(3|6|9|12)(\D.*)")


def measure(arguments: list[str], table: Mapping[str, Any]) -> str:
    """`12|km|mi` is "12 km", `5|to|9|m` is "5 to 9 m", and `6|ft|2|in|m` is "6 ft 2 in".

    The converted value only repeats the given one, so it is left out.
    """
    ranges, units = table["words"]["range"], table["words"]["unit"]
    amount, *rest = arguments or [""]
    while len(rest) >= 2 and rest[0] in ranges:
        amount += ranges[rest[0]] + rest[1]
        rest = rest[2:]
    if not amount or not rest:
        return amount
    unit = rest[0]
    if scaled := _SCALED.fullmatch(unit):
        amount += table["words"]["scale"][scaled[1]]
        unit = scaled[2]
    words = f"{amount} {units.get(unit, unit)}"
    if len(rest) >= 3 and _NUMBER.fullmatch(rest[1]) and rest[2].isalpha():
        words += f" {rest[1]} {units.get(rest[2], rest[2])}"
    return words


def coordinates(arguments: list[str], display: str) -> str:
    """`59|55|N|10|45|E` is "59°55′N 10°45′E". Those displayed only beside the title give ""."""
    if "inline" not in display and display not in ("i", "it", "ti"):
        return ""
    halves: list[str] = []
    numbers: list[str] = []
    for argument in arguments:
        if argument in ("N", "S", "E", "W"):
            halves.append("".join(map(str.__add__, numbers, "°′″")) + argument)
            numbers = []
        elif _NUMBER.fullmatch(argument):
            numbers.append(argument)
    return " ".join(halves or [f"{number}°" for number in numbers])
