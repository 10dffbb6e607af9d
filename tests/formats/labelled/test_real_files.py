"""Files as other tools save them, against counts that were made without these readers."""

import csv
import gzip
import re

import pytest

from entitype.common.errors import InputError

SETTLED_BY = {
    "derived-tokens-ner_tags-int.jsonl": {
        "labels": "O,B-PER,I-PER,B-ORG,I-ORG,B-LOC,I-LOC,B-MISC,I-MISC"
    }
}


def test_each_form_has_its_expected_outcome_and_counts(read, shared_data):
    with (shared_data / "expected.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        expected = {row["file"]: row for row in rows}
    for path in sorted((shared_data / "ner-forms").iterdir()):
        row = expected[f"ner-forms/{path.name}"]
        try:
            found = read(path)
        except InputError:
            assert "refuse" in row["outcome"], path
            if path.name not in SETTLED_BY:
                continue
            found = read(path, **SETTLED_BY[path.name])
        else:
            assert row["outcome"] == ("refuse or report" if found.findings.counts else "read"), path
        counts = {
            "sentences": len(found.sentences),
            "records": len({sentence.document for sentence in found.sentences}),
            "tokens": sum(map(len, found.tokens))
            - found.findings.counts["spans off the token grid"],
            "entities": len(found.entities),
        }
        wanted = {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", row["counts"])}
        assert {name: counts[name] for name in wanted} == wanted, path


def test_one_corpus_in_four_forms_gives_the_same_sentences(read, shared_data):
    names = ["tokens-ner_tags.jsonl", "bilou.conll", "bioes.conll", "latin1.conll"]
    first, *others = (read(shared_data / "ner-forms" / f"derived-{name}") for name in names)
    assert all(other.sentences == first.sentences for other in others)


@pytest.mark.parametrize(
    ("name", "sentences", "entities"),
    [
        ("wnut17/train.conll", 3394, 1975),
        ("wnut17/test.conll", 1287, 1079),
        ("fin/test.conll", 303, 318),
    ],
)
def test_corpora_have_their_published_counts(read, shared_data, name, sentences, entities):
    found = read(shared_data / "ner" / name)
    assert (len(found.sentences), len(found.entities)) == (sentences, entities)


@pytest.mark.parametrize("corpus", ["en_ewt", "ca_ancora"])
def test_a_treebank_gives_exactly_its_numbered_lines(read, shared_data, corpus):
    path = shared_data / "ner" / corpus / "dev.conllu.gz"
    words = re.findall(r"^\d+\t([^\t]+)", gzip.decompress(path.read_bytes()).decode(), re.M)
    found = read(path)
    assert [token for tokens in found.tokens for token in tokens] == words
    assert all(sentence.heads for sentence in found.sentences)
