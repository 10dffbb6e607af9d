"""Each product's stamp covers the code and rules that it uses, and no more."""

import ast
import shutil
from pathlib import Path

import pytest

from entitype.pipeline.job import stamps
from entitype.pipeline.job.steps import WORK_OF
from entitype.pipeline.languages import rules

ROOT = Path(__file__).parents[2]
MERGING = {"redirects", "facts", "entities", "links", "catalog"}
TERMS = {"candidates", "candidate-index", "holders", "terms"}
LINKS = {"link-names", "link-ranges", "link-table"}
LABELS = {"pages", "wikidata", *TERMS, "shards"}
ENGLISH = "pipeline/languages/en.toml"


def fingerprints(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stamps, "_ROOT", root)
        patch.setattr(rules, "_FOLDER", root / "pipeline/languages")
        patch.setattr(stamps, "load_table", rules.load_table.__wrapped__)
        uncached = stamps.code_fingerprint.__wrapped__
        return {product: uncached(stamps.DEPENDENCIES[product], "en") for product in WORK_OF}


@pytest.mark.parametrize(
    ("file", "marker", "expected"),
    [
        ("common/text.py", "\nMAX_LINE", set(WORK_OF) - MERGING - TERMS - LINKS),
        (ENGLISH, "\n[mentions.pronouns]", {"shards"}),
        (ENGLISH, "\n[types.heads]", LABELS),
        (ENGLISH, "\n[labels.singulars]", LABELS),
        (ENGLISH, "\n[mentions.introductions]", LABELS),  # the end of `nouns`
        (ENGLISH, "\n[print]", {"tables", *LABELS}),
        ("pipeline/languages/de.toml", "\n[print]", set()),
        ("pipeline/types/data/dbpedia.toml", "\n", {"tables"}),
        ("pipeline/types/data/wikidata_classes.tsv", "\n", {"wikidata"}),
        ("pipeline/mentions/finders/dates.py", "\n\n\n", {"shards"}),
        ("pipeline/inspection/stats.py", "\n\n\n", set()),
    ],
)
def test_a_change_restamps_the_tasks_that_use_it(tmp_path, file, marker, expected):
    for package in ("common", "pipeline"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=lambda *_: ["__pycache__"])
    before, text = fingerprints(tmp_path), (tmp_path / file).read_text()
    assert marker in text
    (tmp_path / file).write_text(text.replace(marker, f"\nadded = []{marker}", 1))
    assert {product for product, _ in fingerprints(tmp_path).items() - before.items()} == expected


def test_imports_are_found_as_pythons_own_parser_finds_them():
    for path in ROOT.glob("pipeline/**/*.py"):
        expected = {
            f"{node.module}.{alias.name}"
            if stamps._source(f"{node.module}.{alias.name}".removeprefix("entitype."))
            else node.module
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("entitype.")
            for alias in node.names
        }
        assert {f"entitype.{module}" for module in stamps._imports(path)} == expected, path


def test_every_product_and_every_rule_table_is_listed():
    assert {
        product: f"entitype.pipeline.{uses.modules[0]}"
        for product, uses in stamps.DEPENDENCIES.items()
    } == {product: function.__module__ for product, function in WORK_OF.items()}
    folder = ROOT / "pipeline"
    listed = {
        path
        for uses in stamps.DEPENDENCIES.values()
        for one in uses.files
        for path in folder.glob(one)
    }
    tables = {path for suffix in ("toml", "tsv") for path in folder.rglob(f"*.{suffix}")}
    tables.add(folder / "../common/abbreviations/languages.json")
    tables.add(folder / "../common/records/fields.toml")
    assert listed == {path for path in tables if "languages" not in path.parts}
