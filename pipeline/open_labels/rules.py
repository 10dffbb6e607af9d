"""How a language says what something is: the `[labels]` part of its table."""

from functools import cache
from typing import Annotated

from pydantic import BeforeValidator, Field

from entitype.common.settings import Settings, check_settings
from entitype.pipeline.languages.rules import load_table

_NEVER = "(?!)"


def _split(listed: str) -> frozenset[str]:
    return frozenset(filter(None, (" ".join(entry.split()) for entry in listed.split(","))))


Phrases = Annotated[frozenset[str], BeforeValidator(_split)]
_NONE = frozenset[str]()


class LabelRules(Settings):
    """Every rule may be left out; docs/types.md says what each is for."""

    definition: str = _NEVER
    hatnote: str = _NEVER
    maintenance_category: str = _NEVER
    singulars: dict[str, str] = Field(default_factory=dict)
    not_plural: str = _NEVER
    conjunction: str = ", "
    stops: Phrases = _NONE
    prepositions: Phrases = _NONE
    participle: str = _NEVER
    adjective: str = _NEVER
    agent_noun: str = _NEVER
    kinds_of: Phrases = _NONE
    nouns: Phrases = _NONE
    compounds: Phrases = _NONE
    not_heads: Phrases = _NONE
    not_category_heads: Phrases = _NONE
    not_modifiers: Phrases = _NONE
    not_modifier: str = _NEVER
    term_heads: Phrases = _NONE
    name_heads: dict[str, str] = Field(default_factory=dict)
    infoboxes: dict[str, str] = Field(default_factory=dict)


@cache
def label_rules(language: str) -> LabelRules:
    table = load_table(language).get("labels", {})
    return check_settings(LabelRules, table, source=f"the table for {language}")
