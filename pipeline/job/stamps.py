"""The code and the rule tables that each product's result depends on, as a hash for its stamp."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from entitype.common.files import file_fingerprint, fingerprint
from entitype.pipeline.languages.rules import load_table

_ROOT = Path(__file__).parents[2]

# These modules only move tasks and files about, so they are left out of the stamps. Settings enter
# a stamp by their values.
_PLUMBING = {
    *(f"common.{name}" for name in ("cache", "errors", "files", "progress", "settings")),
    *(
        f"pipeline.{name}"
        for name in ("job.plan", "settings", "job.context", "storage", "job.workspace")
    ),
}
_LATER_RULES = ("types", "labels", "mentions")
_ABBREVIATIONS = "../common/abbreviations/languages.json"
_FAMILIES = "types/data/families.toml"
_FIELDS = "../common/records/fields.toml"
# The finders' word lists that open labels need too. The others can change without a new parse.
_FOR_LABELS = ("capitalises_nouns", "function_words", "nouns")
# Imports are found by a regular expression, since parsing all the modules would take longer than
# the rest of the plan.
_IMPORT = re.compile(r"^ *from entitype\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_NAME = re.compile(r"(?:^|,)[\s(]*(\w+)")


class Dependencies(NamedTuple):
    """The code and rules that a product depends on.

    These are its `modules` with all that they import, and the `files` that match these globs.
    Unless `ignores` is None, they include the language's table without the sections that it names.
    If `[mentions]` is ignored, the `word_lists` from that section still count.
    """

    modules: tuple[str, ...]
    files: tuple[str, ...] = ()
    ignores: tuple[str, ...] | None = None
    word_lists: tuple[str, ...] = ()


DEPENDENCIES = {
    "pages": Dependencies(
        ("job.tasks.pages",),
        ("types/data/infoboxes.toml", _FAMILIES, _FIELDS),
        ("mentions",),
        _FOR_LABELS,
    ),
    "tables": Dependencies(
        ("job.tasks.type_tables", "wikitext.wiki"),
        ("types/data/dbpedia.toml", _FIELDS),
        _LATER_RULES,
    ),
    "items": Dependencies(("job.tasks.items",)),
    "wikidata": Dependencies(
        ("job.tasks.wikidata", "wikitext.wiki"),
        ("types/data/wikidata_*.tsv",),
        ("mentions",),
        _FOR_LABELS,
    ),
    **dict.fromkeys(
        ("redirects", "facts", "entities", "links", "catalog"), Dependencies(("job.tasks.merging",))
    ),
    **dict.fromkeys(
        ("candidates", "candidate-index", "holders", "terms"),
        Dependencies(("job.tasks.terms",), (_FAMILIES,), ("mentions",), _FOR_LABELS),
    ),
    "open-labels": Dependencies(("job.tasks.open_labels",)),
    "sample": Dependencies(("job.tasks.sample",)),
    "titles": Dependencies(("job.tasks.titles",), (_FAMILIES,)),
    "shards": Dependencies(("job.tasks.shards",), (_FAMILIES, _ABBREVIATIONS), ignores=()),
    **dict.fromkeys(
        ("names", "phrases", "plain", "counts", "name-table"),
        Dependencies(("job.tasks.name_table",)),
    ),
    **dict.fromkeys(
        ("link-names", "link-ranges", "link-table"),
        Dependencies(("job.tasks.link_table",), (_FAMILIES,)),
    ),
}


@cache
def code_fingerprint(uses: Dependencies, language: str) -> str:
    files = {path for pattern in uses.files for path in (_ROOT / "pipeline").glob(pattern)}
    seen, pending = set(_PLUMBING), [f"pipeline.{name}" for name in uses.modules]
    while pending:
        if (module := pending.pop()) not in seen and (path := _source(module)):
            seen.add(module)
            files.add(path)
            pending += _imports(path)
    table = load_table(language)
    rules = (
        []
        if uses.ignores is None
        else [part for part in table.items() if part[0] not in uses.ignores]
    )
    rules += [(name, table.get("mentions", {}).get(name)) for name in uses.word_lists]
    return fingerprint([file_fingerprint(path) for path in sorted(files)], json.dumps(rules))


def _source(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next(
        (one for one in (path.with_suffix(".py"), path / "__init__.py") if one.is_file()), None
    )


@cache
def _imports(path: Path) -> list[str]:
    return [
        module if _source(module := f"{package}.{name}") else package
        for package, names in _IMPORT.findall(path.read_text(encoding="utf-8"))
        for name in _NAME.findall(re.sub("#.*", "", names))
    ]
