"""A corpus's card, as Hugging Face's own library reads it."""

import json
from pathlib import Path

import pytest
from huggingface_hub import DatasetCard

from entitype.common.output import layouts
from entitype.common.output.survey import LocalFiles, Survey
from entitype.pipeline.job.card import corpus_card

SAMPLE = Path(__file__).parents[1] / "samples" / "corpus-v3"
MANIFEST = json.loads((SAMPLE / "manifest.json").read_text())
WIKIPEDIA = {"kind": "wikimedia", "licence": "CC BY-SA 4.0"}
UNKNOWN = [{"kind": kind, "licence": None} for kind in ("wiki", "documents")]


def card(**changes):
    return corpus_card(MANIFEST | {"language": "en", "source": WIKIPEDIA} | changes)


def is_ours(text, folder):
    (folder / "manifest.json").write_text(json.dumps(MANIFEST))
    (folder / "README.md").write_text(text)
    return "README.md" in Survey.of(LocalFiles(folder), layouts.CORPUS).ours


@pytest.mark.parametrize(
    ("language", "stated"), [("en", ["en"]), ("no", ["no"]), ("zh-min-nan", ["zh"]), ("test", None)]
)
def test_the_language_is_an_iso_code(language, stated, tmp_path):
    assert DatasetCard(card(language=language)).data.language == stated
    assert is_ours(card(language=language), tmp_path)


def test_only_a_known_licence_is_claimed():
    assert DatasetCard(card()).data.license == "cc-by-sa-4.0"
    for source in UNKNOWN:
        assert DatasetCard(card(source=source)).data.license is None
        assert "CC BY" not in card(source=source)


def test_labels_are_listed_by_number_and_stay_text(tmp_path):
    text = card(labels=["/person", "<b>\n# {x}"])
    assert '\n\n    0 "/person"\n    1 "<b>\\n# {x}"\n\n' in text
    assert is_ours(text, tmp_path)


@pytest.mark.parametrize("source", [WIKIPEDIA, *UNKNOWN])
def test_a_card_is_ours_until_someone_adds_to_it(source, tmp_path):
    text = card(source=source)
    assert is_ours(text, tmp_path)
    assert not is_ours(text + "Cite us.\n", tmp_path)
    assert not is_ours(text.replace("annotations_", "license: cc-by-4.0\nannotations_"), tmp_path)


def test_the_card_of_earlier_releases_is_ours(tmp_path):
    assert is_ours((SAMPLE.with_name("corpus-v1") / "README.md").read_text(), tmp_path)
