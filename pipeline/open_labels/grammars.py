"""Chooses the parser of noun phrases for a language."""

from functools import cache

from entitype.pipeline.languages.rules import load_table
from entitype.pipeline.open_labels.compounding import Compounding
from entitype.pipeline.open_labels.head_first import HeadFirst
from entitype.pipeline.open_labels.head_last import HeadLast
from entitype.pipeline.open_labels.phrases import Phrases


@cache
def phrases_of(language: str) -> Phrases:
    table = load_table(language)
    types = table.get("types", {})
    if types.get("compounds"):
        return Compounding(table)
    return HeadFirst(table) if types.get("head") == "first" else HeadLast(table)
