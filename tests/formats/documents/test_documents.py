"""What `tag` reads: each record's text, with all of its fields as they were."""

import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.formats.documents.file import OutputNeeds
from entitype.formats.documents.inputs import Documents, find_files
from entitype.formats.documents.plain import unwrapped
from entitype.formats.labelled import ReadOptions
from tests.common.tables import csv_text

ROWS = [
    {"id": "007", "date": "2024-01-02", "text": 'Dear all,\nAda said "no"; then\tleft.'},
    {"id": "8", "date": "", "text": " It rained "},
]


def read(path, content=None, wanted=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    documents = Documents(find_files([str(path)]), ReadOptions(**options), wanted or OutputNeeds())
    return [record for batch in documents.batches() for record in batch]


def fields(*arguments, **options):
    return [record.fields for record in read(*arguments, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", csv_text(ROWS)),
        ("no-suffix", csv_text(ROWS)),
        ("a.csv", csv_text(ROWS, quoting=csv.QUOTE_ALL).encode("utf-8-sig")),
        ("a.csv", "sep=;\n" + csv_text(ROWS, delimiter=";") + ";;\n"),
        ("a.csv", "Data\nBy Ada, Oslo, 2024\n\n" + csv_text(ROWS)),
        ("a.txt", csv_text(ROWS, delimiter="\t").encode("utf-16")),
        ("a.csv.gz", gzip.compress(csv_text(ROWS).encode(), mtime=0)),
        ("a.csv", f"```csv\n{csv_text(ROWS)}```\n"),
        ("no-suffix", f"```\n{csv_text(ROWS)}```\n"),
        ("a.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS)),
        ("a.json", json.dumps(ROWS, indent=1)),
        ("a.json", json.dumps({"data": ROWS})),
    ],
    ids=range(12),
)
def test_a_table_gives_its_rows_however_it_was_saved(tmp_path, name, content):
    assert read(tmp_path / name, content) == [(row["text"], row, row["id"]) for row in ROWS]


CELLS = st.text('ab ,;"\n\t=é', max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_cells_that_the_csv_module_wrote_come_back(tmp_path, cells, separator):
    rows = [{"text": text, "id": "x", "note": note} for text, note in cells]
    try:
        found = fields(tmp_path / "a.csv", csv_text(rows, delimiter=separator))
    except InputError as error:  # the lines of a cell have the tabs of whole rows
        found = (
            "--quotes" in str(error)
            and separator == "\t"
            and fields(tmp_path / "a.csv", quotes=True)
        )
    assert found == rows


@pytest.mark.parametrize(
    ("content", "options", "texts"),
    [
        (
            "text\nAda left, at last\nIt rained\n",
            {"format": "csv"},
            ["Ada left, at last", "It rained"],
        ),
        ('id\ttext\n1\t"Go\n2\tnow" she said\n', {}, ['"Go', 'now" she said']),
        ("id,review\n1,Ada left\n", {"columns": "text=Review"}, ["Ada left"]),
        ("1,Ada left\n2,It rained\n", {"columns": "text=2"}, ["Ada left", "It rained"]),
        ("form,text,blood\n10-K,Ada left,O\n", {"columns": "text=text"}, ["Ada left"]),
        ("Hello, text\nAda left, at last\n", {}, ["Hello, text", "Ada left, at last"]),
        ("Content\nAda left\n", {}, ["Content", "Ada left"]),
        ('{"id": "a", "text": null}\n{"id": "b"}\n{"text": NaN}\nnull\n', {}, [""] * 4),
        ('{"n": 1, "review": "Ada left"}\n', {}, ["Ada left"]),
        ('[{"data": {"text": "Ada left"}, "made": "2 May"}]', {}, ["Ada left"]),
    ],
)
def test_the_texts_are_told_from_the_rest(tmp_path, content, options, texts):
    assert [record.unit for record in read(tmp_path / "file", content, **options)] == texts


@pytest.mark.parametrize(
    "content",
    [
        "sentence,word,tag\n1,Ada,B-PER\n1,Berg,I-PER\n1,left,O\n",
        "text,label\nAda,B-PER\nBerg,I-PER\nleft,O\n",
        '[{"word": "Ada", "tag": "B-PER"}, {"word": "Berg"}, {"word": "left", "tag": "O"}]',
    ],
)
def test_a_word_a_row_is_still_one_sentence(tmp_path, content):
    [record] = read(tmp_path / "a.csv", content)
    assert record.unit.tokens == ["Ada", "Berg", "left"]
    assert record.fields == {"text": "Ada Berg left"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,review\n1,Ada left\n", "'id', 'review'.*--columns text=NAME"),
        ("a.csv", "id,kind,review\n1,document,Ada left\n2,note,Hi\n", "--columns text=NAME"),
        ("a.csv", "id,text\n1,Ada left, at last\n", "line 2: the row has 3 cells"),
        ("a.csv", 'id,text\n1,"Ada left\n2,It rained\n', "line 2: .*--no-quotes"),
        ("a.jsonl", '{"text": "Ada"}\n{"text": "Ada"}\n{"text": ["a"]}\n', "line 3: .* is no text"),
        ("a.jsonl", '{"text": "Ada"}\n{"text": "Ada\n', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"title": "Ada left", "review": "It rained"}\n', "--columns text="),
        ("a.parquet", "PAR1\x15 cut short", "no whole Parquet file"),
    ],
)
def test_a_wrong_or_ambiguous_file_names_the_place_or_the_flag(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


def test_no_column_is_lost_to_an_empty_or_repeated_name(tmp_path):
    assert fields(tmp_path / "a.csv", ",text,x,x\n0,Ada left,a,b\n") == [
        {"Unnamed: 0": "0", "text": "Ada left", "x": "a", "x.1": "b"}
    ]


def test_json_keeps_huge_integers_and_survives_half_an_emoji(tmp_path, capsys):
    row = {"id": 2**80 + 1, "text": "😀 Ada \ud83d"}
    assert fields(tmp_path / "a", json.dumps(row)) == [row | {"text": "😀 Ada \ufffd"}]
    assert "U+FFFD" in capsys.readouterr().err


def test_records_of_tokens_keep_their_fields_and_gain_their_text(tmp_path):
    rows = [{"id": 1, "tokens": ["Ada", "left"]}, {"id": 2, "tokens": ["Oslo"]}]
    found = fields(tmp_path / "a", "\n\n".join(map(json.dumps, rows)))
    assert found == [row | {"text": " ".join(row["tokens"])} for row in rows]


def test_so_do_rows_of_tokens_in_a_sheet(tmp_path):
    row = {"id": "1", "tokens": "['Ada', 'left']"}
    assert fields(tmp_path / "a.csv", csv_text([row])) == [row | {"text": "Ada left"}]


def test_globs_and_folders_give_their_files_in_order_and_lines_name_their_file(tmp_path):
    for name in ("b.txt", "a.txt", "_SUCCESS"):
        (tmp_path / name).write_text(name)
    expected = [{"file": str(tmp_path / name), "text": name} for name in ("a.txt", "b.txt")]
    assert fields(tmp_path) == fields(tmp_path / "*.txt") == expected
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "*.csv")


def test_an_empty_file_among_others_adds_nothing(tmp_path):
    (tmp_path / "a.csv").touch()
    (tmp_path / "b.csv").write_text(csv_text(ROWS))
    documents = Documents(find_files([str(tmp_path)]), ReadOptions(), OutputNeeds())
    assert (documents.id_name, set(documents.schema().names)) == ("id", set(ROWS[0]))


def test_wrapped_plain_text_comes_by_the_paragraph(tmp_path):
    found = read(
        tmp_path / "a", "Ada\r\nleft.\r\n \r\n\r\nIt rained.", OutputNeeds(paragraphs=True)
    )
    assert [record.unit for record in found] == ["Ada\nleft.", "It rained."]


def test_only_blank_lines_and_lists_keep_their_breaks():
    assert unwrapped("a\r\nb\nc\r\n\r\nd\n \ne:\n- f\ng") == "a  b c\r\n\r\nd\n \ne:\n- f g"


@given(st.text("a- \r\n\t", max_size=20))
def test_unwrapping_moves_no_character(text):
    assert all(
        a == b or a + b in ("\r ", "\n ") or (b == "\xad" and a != "a")
        for a, b in zip(text, unwrapped(text), strict=True)
    )


def test_a_broken_word_loses_its_hyphen_unless_a_capital_follows():
    seen = unwrapped("Copen-\nhagen, Rhein-\n Main -\nso 3-\n4 a-\n\nb").replace("\xad", "")
    assert seen == "Copenhagen, Rhein-Main - so 3- 4 a-\n\nb"
