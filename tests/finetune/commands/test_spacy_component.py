import shutil
from importlib.metadata import entry_points

import pytest

spacy = pytest.importorskip("spacy")


def entities(doc):
    return [(span.text, span.label_) for span in doc.ents]


def test_spacy_finds_the_component_through_its_entry_point():
    [point] = entry_points(group="spacy_factories", name="entitype")
    assert point.load().__module__ == "entitype.finetune.spacy_component"


def test_a_saved_pipeline_fills_doc_ents_without_the_first_folder(tagger, tmp_path):
    shutil.copytree(tagger, tmp_path / "first")
    nlp = spacy.blank("en")
    nlp.add_pipe("entitype", config={"model": str(tmp_path / "first")})
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "first")
    doc, empty = spacy.load(tmp_path / "pipeline").pipe(["Ada Berg left Oslo.", ""])
    assert entities(doc) == [("Ada Berg", "PER"), ("Oslo", "LOC")]
    assert 0.5 < doc.ents[0]._.entitype_score <= 1
    assert not empty.ents


@pytest.mark.parametrize(
    ("overwrite", "first"), [(False, ("Berg", "X")), (True, ("Ada Berg", "PER"))]
)
def test_earlier_entities_are_kept_unless_overwritten(tagger, overwrite, first):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "Berg"}])
    nlp.add_pipe("entitype", config={"model": str(tagger), "overwrite_ents": overwrite})
    assert entities(nlp("Ada Berg left Oslo.")) == [first, ("Oslo", "LOC")]
