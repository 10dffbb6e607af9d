"""A language's rules for open labels: the `[labels]` part of its table."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from entitype.common.settings import Settings

_NEVER = "(?!)"


def _split(listed: str) -> frozenset[str]:
    return frozenset(filter(None, (" ".join(entry.split()) for entry in listed.split(","))))


Words = Annotated[frozenset[str], BeforeValidator(_split)]
_NONE = frozenset[str]()


class LabelRules(Settings):
    """Every rule may be left out; pipeline/languages/README.md says what each is for."""

    definition: str = _NEVER
    hatnote: str = _NEVER
    maintenance_category: str = _NEVER
    singulars: dict[str, str] = Field(default_factory=dict)
    plurals: dict[str, str] = Field(default_factory=dict)
    not_plural: str = _NEVER
    conjunction: str = ", "
    stops: Words = _NONE
    prepositions: Words = _NONE
    links: Words = _NONE
    inflections: str = ""
    participle: str = _NEVER
    agent_noun: str = _NEVER
    kinds_of: Words = _NONE
    nouns: Words = _NONE
    compounds: Words = _NONE
    not_heads: Words = _NONE
    not_head: str = _NEVER
    not_category_heads: Words = _NONE
    not_modifiers: Words = _NONE
    not_modifier: str = _NEVER
    term_heads: Words = _NONE
    name_heads: dict[str, str] = Field(default_factory=dict)
    infoboxes: dict[str, str] = Field(default_factory=dict)

    @property
    def has_definition(self) -> bool:
        return self.definition != _NEVER
