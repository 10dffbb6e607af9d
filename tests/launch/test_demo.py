import re
import subprocess

import pytest

from entitype.formats.labelled import read_sentences
from entitype.pipeline.types.type_tables import read_table
from tests.launch.toy import DEMO_DATA, ENTITYPE


@pytest.mark.slow
def test_the_demo_goes_from_real_wikipedia_to_tagged_sentences_offline(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    shorter = ["pretrain.steps=10", "every_tagger.epochs=6", "corpus.workers=1"]
    command = [ENTITYPE, "demo", "--out", "my demo", *(f"--set={change}" for change in shorter)]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)

    assert re.search(r"^corpus .* 106 articles", printed, re.M)
    for tagger in ("bilstm-crf", "syn-lstm-crf"):
        assert re.search(rf"^taggers/{tagger} .* test F1 \d", printed, re.M)
        assert re.search(rf"^{tagger}.*:\n(  .*\n)*  .*\[.* (PER|LOC|ORG)\]", printed, re.M)
    assert "only that the chain works" in printed


def test_every_demo_sentence_is_a_tree_and_stands_in_one_file():
    sentences = [s for file in DEMO_DATA.glob("*.conllu") for s in read_sentences(file)]
    assert len({tuple(sentence.tokens) for sentence in sentences}) == len(sentences) > 100
    for sentence in sentences:
        assert sentence.heads.count(0) == 1
        reached = {0}
        for _ in sentence.heads:
            reached |= {word for word, head in enumerate(sentence.heads, 1) if head in reached}
        assert len(reached) == len(sentence.tokens) + 1


def test_the_demos_types_are_figers(shared_data):
    used = {name for _, types in read_table(DEMO_DATA / "types.tsv") for name in types}
    assert {"/person"} < used <= set((shared_data / "types" / "figer-tags.txt").read_text().split())
