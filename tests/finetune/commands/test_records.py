"""Records in, records out."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entitype.finetune import Tagger
from entitype.formats.labelled import read_sentences
from tests.finetune import toy
from tests.finetune.commands.tiny_classifier import write_classifier
from tests.finetune.typed_table import typed_table
from tests.formats.output.test_texts import Page

RECORDS = [
    {"id": "n7", "body": "Ada Berg left Oslo.", "meta": {"tags": ["a", None]}, "n": 2**70},
    {"id": "n8", "body": None},
    {"id": "n9", "body": "Mira visited Lyon. Jon Lie painted Bergen.", "late": 1.5},
]
FOUND = [["Ada Berg", "Oslo"], [], ["Mira", "Lyon", "Jon Lie", "Bergen"]]


@pytest.fixture
def tag(entitype, tagger, tmp_path, monkeypatch):
    """Tag records, saved as JSON Lines, or the files that are named."""
    monkeypatch.chdir(tmp_path)

    def tag(*arguments, records=None, tagger=tagger):
        if records is not None:
            (tmp_path / "in.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
        result = entitype("tag", tagger, *["in.jsonl"] * (records is not None), *arguments)
        assert result.status == 0, result.err
        return result

    return tag


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def names(records):
    return [[entity["text"] for entity in record.pop("entities")] for record in records]


def rows(result):
    return list(csv.reader(io.StringIO(result.out.removeprefix("\ufeff"))))


def test_json_lines_keep_every_field_and_a_null_text_is_counted(tag):
    found = lines(result := tag(records=RECORDS))
    assert (names(found), found) == (FOUND, RECORDS)
    assert "1 of 3 records. The first is at in.jsonl, line 2" in result.err


def test_a_sheet_is_read_as_one_also_on_standard_input(entitype, tagger, tag, tmp_path):
    content = b'id,date,text\n01,2024-01-02,"Ada left Oslo.\r\nMira visited Lyon."\n'
    (tmp_path / "docs.csv").write_bytes(content)
    [record] = lines(tag("docs.csv"))
    assert lines(entitype("tag", tagger, stdin=content)) == [record]
    assert names([record]) == [["Ada", "Oslo", "Mira", "Lyon"]]
    assert record == {
        "id": "01",
        "date": "2024-01-02",
        "text": "Ada left Oslo.\r\nMira visited Lyon.",
    }


@pytest.mark.parametrize("size", [0, 1500])
def test_parquet_keeps_every_column_and_its_type(tag, tagger, size):
    pq.write_table(typed_table(size), "in.parquet", row_group_size=400)
    tag("in.parquet", "--out", "out.parquet")
    given, found = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    rest = found.drop_columns("entities")
    assert rest.schema.equals(given.schema, check_metadata=True)
    assert rest.to_pylist() == given.to_pylist()
    expected = Tagger.load(tagger).tag(text or "" for text in given["text"].to_pylist())
    spans = [[tuple(e.values())[:4] for e in own] for own in found["entities"].to_pylist()]
    assert spans == [[entity[:4] for entity in tagged.entities] for tagged in expected]


def test_parquets_values_become_json(tag):
    pq.write_table(typed_table(7), "in.parquet")
    _, record, *_, empty = lines(tag("in.parquet"))
    assert [record[name] for name in ("seen", "day", "price", "raw", "meta")] == [
        "2023-11-14T23:13:20.123456790+01:00",
        "2024-01-02",
        "0.01",
        "AQA=",
        {"tags": ["a"], "rank": 1},
    ]
    assert (empty["text"], empty["entities"]) == (None, [])


def test_parquet_has_room_for_fields_that_come_late_or_change_their_type(tag):
    early = [{"text": "", "n": 1, "mixed": 1, "meta": {}, "later": None}] * 1001
    late = {"text": "Ada", "n": 1.5, "mixed": [1], "meta": {}, "later": ["a"], "new": True}
    pq.write_table(pa.table({"text": ["Oslo"], "n": pa.array([3], pa.int8())}), "more.parquet")
    tag("more.parquet", "--to", "parquet", "--out", "out", records=[*early, late])
    *_, first, second, third = pq.read_table("out").drop_columns("entities").to_pylist()
    assert first == {"text": "", "n": 1, "mixed": "1", "meta": "{}", "later": None, "new": None}
    assert second == late | {"mixed": "[1]", "meta": "{}"}
    assert third == dict.fromkeys(late) | {"text": "Oslo", "n": 3}


def test_a_field_that_the_output_needs_is_kept_under_another_name(tag):
    record = {"text": "Ada left Oslo.", "entities": "mine", "input_entities": 1, "item": "x"}
    kept = {"input_input_entities": "mine", "input_entities": 1}
    result = tag(records=[record])
    assert kept.items() | {("item", "x")} <= {
        (k, v) for k, v in lines(result)[0].items() if k != "entities"
    }
    assert "'entities' as 'input_input_entities'" in result.err

    pq.write_table(pa.Table.from_pylist([record]), "in.parquet")
    for flags, more in [
        ((), {"item": "x"}),
        (("--least-certain", 1), {"input_item": "x", "item": 1}),
    ]:
        tag("in.parquet", "--out", "out.parquet", *flags)
        [found] = pq.read_table("out.parquet").to_pylist()
        assert (kept | more).items() <= found.items()
        assert names([found]) == [["Ada", "Oslo"]]


def test_an_entitys_row_ends_with_its_records_id(tag):
    header, *found = rows(tag("--to", "csv", records=RECORDS))
    assert header == ["item", "start", "end", "text", "type", "score", "id"]
    assert [(row[0], row[-1]) for row in found] == [("1", "n7")] * 2 + [("3", "n9")] * 4


def test_a_sheet_has_a_row_for_each_record(tag):
    header, first, second, _ = rows(tag("--to", "sheet", records=RECORDS))
    assert header == ["id", "body", "meta", "n", "late", "entities"]
    assert first[:-1] == ["n7", "Ada Berg left Oslo.", '{"tags":["a",null]}', str(2**70), ""]
    assert [entity["text"] for entity in json.loads(first[-1])] == FOUND[0]
    assert second == ["n8", "", "", "", "", "[]"]


def test_a_sheets_offsets_count_the_apostrophe_of_its_text(tag):
    _, (text, entities) = rows(tag("--to", "sheet", records=[{"text": "- Ada left Oslo."}]))
    found = json.loads(entities)
    assert (text[0], found[-1]["text"]) == ("'", "Oslo")
    assert all(text[one["start"] : one["end"]] == one["text"] for one in found)


def test_fields_and_their_names_stay_text_in_sheets_and_pages(tag):
    name, value = "=cmd|<img src=x>", '@SUM(1)"><script>alert(1)</script>'
    records = [{name: value, "text": "Ada left Oslo.", "+n": "-1+2", "low": "-1.50"}]
    flags = "--columns", "document=cmd_img_src_x"
    header, row = rows(tag("--to", "sheet", records=records))
    assert header[:3] == [f"'{name}", "text", "'+n"]
    assert row[:4] == [f"'{value}", "Ada left Oslo.", "'-1+2", "-1.50"]
    header, row, _ = rows(tag("--to", "csv", *flags, records=records))
    assert (header[-1], row[-1]) == (f"'{name}", f"'{value}")
    page = Page(tag("--to", "html", *flags, records=records).out)
    assert f"{name}: {value}" in page.text
    assert not {"script", "img"} & {element for element, _ in page.elements}


def test_ids_and_texts_come_through_tag_and_convert_unchanged(entitype, tag):
    records = [{"id": "n7", "text": "Ada left Oslo.  Mira visited Lyon."}]
    tag("--columns", "document=id", "--out", "out.jsonl", records=records)
    [found] = lines(entitype("convert", "out.jsonl", "--to", "doccano"))
    assert records[0].items() <= found.items()
    assert [found["text"][a:b] for a, b, _ in found["label"]] == ["Ada", "Oslo", "Mira", "Lyon"]
    assert tag("--to", "conllu", records=records).out.count("# newdoc id = n7\n") == 1


def test_pre_annotations_carry_the_fields_and_old_labels_cannot_pass_for_corrected(tag, tmp_path):
    record = {"id": 7, "text": "Ada left Oslo.", "entities": [[4, 8, "OLD"]], "label": "news"}
    [task] = json.loads(tag("--to", "label-studio", records=[record]).out)
    assert task["data"] == record | {"item": 1}
    tag("--to", "doccano", "--out", "out.jsonl", records=[record])
    found = json.loads((tmp_path / "out.jsonl").read_text())
    assert found["fields"] | {"text": found["text"]} == record
    assert [span.type for span in read_sentences("out.jsonl")[0].entities] == ["PER", "LOC"]


def test_a_token_classifier_and_fine_types_keep_the_fields_too(tag, tmp_path):
    classifier = write_classifier(tmp_path / "classifier", table={"Oslo": "B-LOC"})
    found = lines(tag(records=RECORDS, tagger=classifier))
    assert (names(found), found) == ([["Oslo"], [], []], RECORDS)
    flags = "--types", toy.write_encoder(tmp_path / "encoder")
    tag(*flags, "--out", "out.parquet", records=RECORDS)
    [entity, _] = pq.read_table("out.parquet")["entities"][0].as_py()
    assert entity["types"] == [{"type": "/person", "probability": 1}]
    assert rows(tag(*flags, "--to", "csv", records=RECORDS))[1][-3:] == ["/person", "1.0", "n7"]


def test_unlikely_entities_are_left_out(tag):
    records = [{"text": "Ada Berg left Oslo. Zq xv Wk. Qq Zz left Kk"}]
    every = lines(tag(records=records))[0]["entities"]
    low, high = sorted(entity["score"] for entity in every)[:2]
    flags = "--min-score", (low + high) / 2
    assert lines(tag(*flags, records=records))[0]["entities"] == [
        e for e in every if e["score"] > low
    ]
    assert tag(*flags, "--to", "conll", records=records).out.count("\tB-") == len(every) - 1


def test_wrapped_lines_are_joined_and_offsets_hold_in_the_text_as_it_was(tag, tmp_path):
    text = "Ada\r\nBerg left\r\nOslo.\r\n\r\nMira visited Lyon"
    [record] = lines(tag("--join-lines", records=[{"text": text}]))
    assert all(text[e["start"] : e["end"]] == e["text"] for e in record["entities"])
    assert (names([record]), record) == ([["Ada\r\nBerg", "Oslo", "Mira", "Lyon"]], {"text": text})
    (tmp_path / "in.txt").write_bytes(text.encode())
    assert names(lines(tag("in.txt", "--join-lines"))) == [["Ada\nBerg", "Oslo"], ["Mira", "Lyon"]]
    assert tag("--join-lines", "--to", "conllu", records=[record]).out.count("# text") == 2


def test_several_files_come_in_the_order_given_and_none_may_be_the_output(entitype, tagger, tag):
    tag("--out", "first.jsonl", records=RECORDS[:1])
    found = lines(tag("first.jsonl", records=RECORDS[1:]))
    assert [record["id"] for record in found] == ["n8", "n9", "n7"]
    assert "is an input" in entitype("tag", tagger, "*.jsonl", "--out", "first.jsonl").err


def test_a_file_gets_no_colours(tag, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    tag("--to", "text", "--out", "out", records=RECORDS[:1])
    assert (tmp_path / "out").read_text() == "[Ada Berg PER] left [Oslo LOC].\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--worker", "2"], "--worker is no option. Did you mean --workers"),
        (["--runner=Dask"], "--runner=Dask is no option of `tag` here"),
        (["--to", "parquet"], "--out"),
        (["--phase", "plan", "--out", "file"], "need a folder"),
        (["--task", "0/2", "--out", "folder/"], "--task needs --phase tag"),
        (["--least-certain", "2", "--out", "folder/"], "Give a file"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(entitype, tagger, flags, message):
    result = entitype("tag", tagger, *flags)
    assert (result.status, message in result.err) == (2, True)
