"""The words that a template prints, by the rules in a language table's `[print]` part.

A rule lists patterns, and the first whose fields all have a value is printed. A field is an
argument (`{1}`, `{text}`), `{last}`, `{all}`, `{template}`, `{page}`, or a value that takes
code to work out, such as `{measure}`. It may name a filter: `{2:month}`. `{df:=}` and `{4:=2}`
print nothing, and ask that an argument be given, or have that value.
"""

import re
from collections.abc import Mapping
from typing import Any

from entitype.pipeline.wikitext.limits import MAX_ARGUMENTS
from entitype.pipeline.wikitext.marks import GAP, unindented
from entitype.pipeline.wikitext.quantities import coordinates, measure

Rule = tuple[str, ...]

_FIELD = re.compile(r"\{([\w -]+)(?::([^{}]*))?\}")
_ARGUMENT = re.compile(r"\|((?:[^|\[]++|\[\[[^\[\]]*+\]\]|\[)*+)")
_COUNTRY = re.compile(r"((?:[A-Z]{2,3}\s+)+)([^,]+)")
_NAMED = re.compile(r"([^=\[<]{1,60}+)=")


def split_arguments(text: str) -> dict[str, str]:
    """Read `|a|key=b`, or a parser function's `:a|b`. Unnamed arguments are "1", "2" and so on."""
    arguments = {}
    position = 0
    text = f"|{text[1:]}" if text.startswith(":") else text
    for argument in _ARGUMENT.findall(text)[:MAX_ARGUMENTS]:
        if named := _NAMED.match(argument):
            arguments[named[1].strip()] = argument[named.end() :].strip()
        else:
            position += 1
            arguments[str(position)] = argument.strip()
    return arguments


class TemplateRenderer:
    def __init__(self, table: Mapping[str, Any]) -> None:
        self._table = table
        self.countries = {
            code: " ".join(name.split())
            for codes, name in _COUNTRY.findall(table["countries"])
            for code in codes.split()
        }

    def words(self, rule: Rule, name: str, arguments: dict[str, str], title: str) -> str:
        for pattern in rule:
            parts = _FIELD.split(pattern)  # text, field, filter, text, ...
            words = parts[0]
            for field, filter_, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                if filter_ and filter_.startswith("="):
                    if field not in arguments or filter_[1:] not in ("", arguments[field]):
                        break
                    words += text
                    continue
                value = self._value(field, filter_, name, arguments, title)
                if not value.strip(GAP):
                    break
                words += value + text
            else:
                return unindented(words)
        return ""

    def _value(
        self, field: str, filter_: str | None, name: str, arguments: dict[str, str], title: str
    ) -> str:
        match field:
            case "all":
                return (filter_ or "").join(filter(None, _unnamed(arguments)))
            case "last":
                value = next(filter(None, reversed(_unnamed(arguments))), "")
            case "template":
                value = name
            case "page":
                value = title
            case "measure":
                value = measure(_unnamed(arguments), self._table)
            case "coordinates":
                value = coordinates(_unnamed(arguments), arguments.get("display", "inline"))
            case _:
                value = arguments.get(field, "")
        return self._filtered(value, filter_) if filter_ else value

    def _filtered(self, value: str, filter_: str) -> str:
        match filter_:
            case "upper":
                return value.upper()
            case "ordinal":
                endings = self._table["words"]["ordinal"]
                return value and value.upper() + str(endings.get(value.upper(), endings["*"]))
            case "number":
                return value.lstrip("0") if value.isdecimal() else ""
            case "month":
                months = self._table.get("months", [])
                is_month = value.isdecimal() and len(value) <= 2 and 0 < int(value) <= len(months)
                return str(months[int(value) - 1]) if is_month else value
            case "country":
                return self.countries.get(value) or self._filtered(value, "target")
            case "target":  # short enough to be printed twice, at any depth
                return value if len(value) <= 255 and "[" not in value else ""
            case _:
                return str(self._table.get("words", {}).get(filter_, {}).get(value, ""))


def _unnamed(arguments: dict[str, str]) -> list[str]:
    values: list[str] = []
    while (value := arguments.get(str(len(values) + 1))) is not None:
        values.append(value)
    return values
