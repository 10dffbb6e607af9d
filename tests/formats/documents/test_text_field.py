"""Which field of a record is tagged, and that no record is lost on the way."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entitype.common.errors import InputError
from tests.common.tables import csv_text, json_lines, parquet
from tests.formats.documents.test_documents import fields, read

TEXT = "Ada Berg left Oslo on Monday."
WRITERS = {"a.csv": csv_text, "a.jsonl": json_lines, "a.parquet": parquet}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "record",
    [
        {"body": "It rained all day, and all of the night too.", "text": TEXT},
        {"id": "1", "document": "a.pdf", "body": TEXT},
        {"document": "Annual report.pdf", "body": TEXT},
        {"title": "A visit", "author": "Jon Lie", "content": TEXT},
        {"text": TEXT, "tokens": ["ada", "berg", "oslo"]},
    ],
    ids=lambda record: ",".join(record),
)
def test_text_wins_or_else_the_only_field_that_could_be_meant(tmp_path, name, record):
    [found] = read(tmp_path / name, WRITERS[name]([record]))
    assert (found.unit, list(found.fields)) == (TEXT, list(record))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "record",
    [
        {"author": "Jon Lie", "message": TEXT},
        {"document": "Annual report.pdf", "message": TEXT},
        {"data": "Mon 2 Jan 2024", "message": TEXT},
        {"body": "City Council", "message": TEXT},
        {"content": "text/html", "message": TEXT},
        {"words": ["travel", "north"], "message": TEXT},
        {"author": "Jon Lie", "message": "岚小禾去了澄溪镇。"},
    ],
    ids=lambda record: ",".join(record),
)
def test_a_second_field_that_could_be_meant_is_settled_by_columns(tmp_path, name, record):
    with pytest.raises(InputError, match="--columns text=NAME"):
        read(tmp_path / name, WRITERS[name]([record]))
    [found] = read(tmp_path / name, columns="text=message")
    assert found.unit == record["message"]


def test_a_date_is_no_text_whatever_its_name(tmp_path):
    records = [{"data": "2024-01-02 10:00", "testo": TEXT}]
    assert read(tmp_path / "a.jsonl", json_lines(records))[0].unit == TEXT
    with pytest.raises(InputError, match="--columns text=NAME"):  # its header could be a record
        read(tmp_path / "a.csv", csv_text(records))


def test_paragraphs_beside_an_author_are_asked_for_and_joined(tmp_path):
    record = {"author": "Jon Lie", "paragraphs": [TEXT, "It rained."]}
    with pytest.raises(InputError, match=r"'author', 'paragraphs'.*--columns text=NAME"):
        read(tmp_path / "a.jsonl", json_lines([record]))
    found = fields(tmp_path / "a.jsonl", columns="text=paragraphs")
    assert found == [record | {"text": f"{TEXT}\n\nIt rained."}]


def test_labelled_tokens_are_taken_beside_a_title(tmp_path):
    record = {"title": "A visit", "tokens": ["Ada", "left"], "ner_tags": [1, 0]}
    assert read(tmp_path / "a.jsonl", json_lines([record]))[0].unit.tokens == ["Ada", "left"]


@pytest.mark.parametrize("header", ["#,type,text", "#id,type,text", "# id,type,text"])
def test_a_header_may_start_with_a_hash(tmp_path, header):
    found = read(tmp_path / "a.csv", f"{header}\n1,text,{TEXT}\n2,text,It rained.\n")
    assert [record.unit for record in found] == [TEXT, "It rained."]


@pytest.mark.parametrize(
    "top", ["#,type,message\n1,text", "# n,type,message\na,text", "1,data", "a,data", "a,text"]
)
def test_no_record_is_taken_for_the_header(tmp_path, top):
    with pytest.raises(InputError, match="--columns text=NAME"):
        read(tmp_path / "a.csv", f"{top},{TEXT}\nb,news,It rained.\n")
    given = "message" if "message" in top else "3"
    found = read(tmp_path / "a.csv", columns=f"text={given}")
    assert [record.unit for record in found] == [TEXT, "It rained."]


@pytest.mark.parametrize(
    "rows",
    [
        "a1,content\na2,{}",
        "7,text\n8,{}",
        "ann@x.org,content\nbo@y.no,{}",
        "3f2a9c,content\n77be01,{}",
        "news,data\nnews,{}",
        "2024-01-02,body,x\n2024-02-03,{},y",
    ],
)
def test_a_first_record_whose_text_is_a_usual_name_is_kept(tmp_path, rows):
    with pytest.raises(InputError, match="text=NUMBER"):
        read(tmp_path / "a.csv", rows.format(TEXT))
    assert len(read(tmp_path / "a.csv", columns="text=2")) == 2


def test_a_doubtful_header_is_announced_with_the_flag_that_keeps_it(tmp_path, capsys):
    assert len(read(tmp_path / "a.csv", f"ann,content\nbob,{TEXT}\n")) == 1
    assert "line 1 as its header, unless you pass --columns text=NUMBER" in capsys.readouterr().err
    assert [one.unit for one in read(tmp_path / "a.csv", columns="text=2")] == ["content", TEXT]


@pytest.mark.parametrize("header", ["sku,text", "id,content"])
def test_a_sure_header_stays_one_where_the_column_is_numbered(tmp_path, header):
    [record] = read(tmp_path / "a.csv", f"{header}\n1,{TEXT}\n", columns="text=2")
    assert record.unit == TEXT


@pytest.mark.parametrize("value", ["a.pdf", "Annual report.DOCX", "https://example.org/a"])
def test_names_of_files_are_tagged_only_if_their_field_is_named(tmp_path, value):
    with pytest.raises(InputError, match=r"'content' holds names of files.*--columns text=NAME"):
        read(tmp_path / "a.jsonl", json_lines([{"content": value}] * 2))
    assert read(tmp_path / "a.jsonl", columns="text=content")[0].unit == value
    assert len(read(tmp_path / "a.jsonl", json_lines([{"content": value}, {"content": TEXT}]))) == 2


@pytest.mark.parametrize("header", ["id,content,q1", "id,text,2024", ",data,n"])
def test_a_header_may_have_numbers(tmp_path, header):
    assert [record.unit for record in read(tmp_path / "a.csv", f"{header}\n1,{TEXT},5\n")] == [TEXT]


def test_a_word_of_a_column_file_is_no_header(tmp_path):
    [record] = read(tmp_path / "a", "The\tDT\ntext\tNN\nends\tVBZ\n", format="conll")
    assert record.unit.tokens == ["The", "text", "ends"]


@pytest.mark.parametrize(("header", "ids"), [("id\ttext", "1\t"), ("text", "")])
def test_stray_quotes_in_a_tsv_file_never_join_its_records(tmp_path, header, ids):
    texts = ['"Go on', "It rained", 'a pipe of 12"']
    content = f"{header}\n" + "".join(f"{ids}{text}\n" for text in texts)
    with pytest.raises(InputError, match=r"line 2: .*stray quote.*--no-quotes"):
        read(tmp_path / "a.tsv", content)
    assert [record.unit for record in read(tmp_path / "a.tsv", quotes=False)] == texts


def test_sparks_backslashes_escape_only_within_quotes(tmp_path):
    content = 'path,text\n\\\\host\\a,"Ada said \\"no\\", in C:\\\\"\n'
    assert fields(tmp_path / "a.csv", content) == [
        {"path": "\\\\host\\a", "text": 'Ada said "no", in C:\\'}
    ]


def test_a_part_without_rows_adds_nothing(tmp_path):
    table = pa.table({"n": [1], "review": [TEXT]})
    pq.write_table(table[:0], tmp_path / "part-0.parquet")
    pq.write_table(table, tmp_path / "part-1.parquet")
    assert fields(tmp_path) == table.to_pylist()


def test_partitions_are_integers_only_where_all_of_them_are(tmp_path):
    for folder in (
        "year=2024/zip=01234",
        "year=2024/zip=50",
        "year=__HIVE_DEFAULT_PARTITION__/zip=x",
    ):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "part-0.parquet").write_bytes(parquet([{"text": TEXT}]))
    found = [(row["year"], row["zip"]) for row in fields(tmp_path)]
    assert found == [(2024, "01234"), (2024, "50"), (None, "x")]
