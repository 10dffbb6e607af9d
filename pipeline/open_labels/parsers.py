"""Chooses the parser of noun phrases for a language."""

from functools import cache

from entitype.pipeline.languages.rules import load_table
from entitype.pipeline.open_labels.compounding import CompoundParser
from entitype.pipeline.open_labels.head_first import HeadFirstParser
from entitype.pipeline.open_labels.head_last import HeadLastParser
from entitype.pipeline.open_labels.phrases import PhraseParser


@cache
def phrase_parser(language: str) -> PhraseParser:
    table = load_table(language)
    types = table.get("types", {})
    if types.get("compounds"):
        return CompoundParser(table)
    return HeadFirstParser(table) if types.get("head") == "first" else HeadLastParser(table)
