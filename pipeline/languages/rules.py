"""The rule tables: what holds on every wiki, and one file for each language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from entitype.pipeline.languages.mediawiki import mediawiki_words
from entitype.pipeline.records import Site

_FOLDER = files("entitype.pipeline.languages")
_EVERY_WIKI = "every_wiki.toml"


def language_of(site: Site, language: str | None) -> str:
    """Return the language that the user gave, or else the header's, or else English."""
    from_database = (site.database or "").removesuffix("wiki").replace("_", "-")
    code = (language or site.language or from_database or "en").strip().lower().replace("_", "-")
    base = code.partition("-")[0]
    return base if code not in languages() and base in languages() else code


@cache
def languages() -> tuple[str, ...]:
    """Return the codes of the languages that have a rule file."""
    names = (file.name for file in _FOLDER.iterdir() if file.name != _EVERY_WIKI)
    return tuple(sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml")))


@cache
def load_table(language: str) -> dict[str, Any]:
    """Merge MediaWiki's words, `every_wiki.toml` and the language's file. Later ones win."""
    table: dict[str, Any] = _merge(mediawiki_words(language), _read(_EVERY_WIKI))
    return _merge(table, _read(f"{language}.toml")) if language in languages() else table


def _read(name: str) -> dict[str, Any]:
    table = tomllib.loads(_FOLDER.joinpath(name).read_text(encoding="utf-8"))
    table["print"] = {
        template: (rule,) if isinstance(rule, str) else tuple(rule)
        for templates, rule in table.get("print", {}).items()
        for template in templates.split(", ")
    }
    return table


def _merge(under: Any, over: Any) -> Any:
    """Merge tables and concatenate lists. Any other value, such as a print rule, is replaced."""
    if isinstance(under, dict):
        return under | {key: _merge(under.get(key), value) for key, value in over.items()}
    return under + over if isinstance(under, list) else over
