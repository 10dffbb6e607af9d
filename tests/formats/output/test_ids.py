"""An entity's id and title, in Python and in each output."""

import copy
import csv
import io
import json
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entitype.formats.labelled.reading import read_sentences
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.output.tagged import write_tagged
from entitype.formats.results import Entity, RankedType, TaggedItem
from entitype.formats.sentences import Sentence, Span

TEXT = "Ada Berg takes B12"
KNOWN = {"id": "D1|D2", "title": 'Vitamin B-12 "<?>"', "link_score": 0.5, "wikidata_id": "Q7"}
PLAIN, LINKED = Entity(0, 8, "Ada Berg", "PER", 1.0), Entity(15, 18, "B12", "DRUG", 0.75)
SPLIT = Sentence(TEXT.split(), [Span(0, 2, "PER"), Span(3, 4, "DRUG")])
ITEM = TaggedItem(
    TEXT, [PLAIN, LINKED._replace(**KNOWN)], 1, sentences=[SPLIT], fields={"text": TEXT}
)
EXPECTED = [PLAIN._asdict() | dict.fromkeys(KNOWN), LINKED._asdict() | KNOWN]


def written(to, item=ITEM, **more):
    schema = pa.schema({"text": pa.string()})
    output_format = OutputFormat(
        to, types=["PER", "DRUG"], schema=schema, ids=True, links=True
    )._replace(**more)
    parts = list(write_tagged([[item]], output_format))
    return b"".join(parts) if to == "parquet" else "".join(parts).removeprefix("\ufeff")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_an_entity_is_five_fields_and_keeps_its_other_attributes():
    entity = ITEM.entities[1]
    assert entity == (15, 18, "B12", "DRUG", 0.75)
    assert list(entity._asdict()) == ["start", "end", "text", "type", "score"]
    for same in (pickle.loads(pickle.dumps(entity)), copy.copy(entity), entity._replace(start=1)):
        assert {name: getattr(same, name) for name in KNOWN} == KNOWN
    assert (LINKED.id, LINKED.title, LINKED.link_score, LINKED.wikidata_id) == (None,) * 4
    with pytest.raises((ValueError, TypeError), match="titel"):
        entity._replace(titel="B12")


def test_every_entity_has_the_keys_that_were_asked_for():
    assert json.loads(written("jsonl"))["entities"] == EXPECTED
    assert json.loads(rows(written("sheet"))[0]["entities"]) == EXPECTED
    assert pq.read_table(io.BytesIO(written("parquet")))["entities"].to_pylist() == [EXPECTED]
    assert list(json.loads(written("jsonl", links=False))["entities"][0]) == [*PLAIN._fields, "id"]


@pytest.mark.parametrize("rankings", [None, [[RankedType("/a", 1.0)]] * 2])
def test_a_row_has_the_entitys_id_beside_the_records(rankings):
    item = ITEM._replace(id="r9", rankings=rankings)
    plain, linked = rows(written("csv", item, id_name="id", fine_types=bool(rankings)))
    assert (plain["id"], plain["title"], plain["input_id"]) == ("", "", "r9")
    assert {name: linked[name] for name in KNOWN} == KNOWN | {"link_score": "0.5"}


def test_conllu_has_them_in_misc_and_still_reads_back(tmp_path):
    (path := tmp_path / "out.conllu").write_text(text := written("conllu"))
    misc = [line.split("\t")[9] for line in text.splitlines() if "\t" in line]
    assert misc[0] == "NER=B-PER"
    assert misc[3] == 'NER=B-DRUG|Id=D1%7CD2|Title=Vitamin_B-12_"<?>"|LinkScore=0.5|Wikidata=Q7'
    assert [sentence.entities for sentence in read_sentences(path)] == [SPLIT.entities]


def test_label_studio_and_text_show_them():
    plain, linked = json.loads(written("label-studio"))[0]["predictions"][0]["result"]
    assert "meta" not in plain
    assert linked["meta"] == {"text": ['D1|D2, Vitamin B-12 "<?>"'], **KNOWN}
    assert written("text") == '[Ada Berg PER] takes [B12 DRUG = D1|D2, Vitamin B-12 "<?>"]\n'


def test_a_page_links_only_to_the_web():
    page = written("html", wiki="https://en.wikipedia.org/wiki/")
    assert page.count("<a ") == 1
    assert 'href="https://en.wikipedia.org/wiki/Vitamin_B-12_%22%3C%3F%3E%22"' in page
    assert "<?>" not in page
    for wiki in (None, "javascript:alert(1)//"):
        assert "<a " not in written("html", wiki=wiki)
