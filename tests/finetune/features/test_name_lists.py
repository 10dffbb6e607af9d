import csv
import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.names.list_files import MOST_TYPES
from entitype.common.names.lists import read_names
from entitype.common.names.uses import Use
from entitype.common.records.file import RecordFile
from entitype.common.records.options import RecordOptions
from entitype.finetune.features.names.sources import open_names
from entitype.pipeline.dump.sources import find_files
from entitype.pipeline.types.type_tables import read_table
from tests.common.name_tables import all_cells, key_of
from tests.common.tables import csv_text, json_lines, parquet

TYPED = [("aspirin", "DRUG"), ("Smith, Jøhn", "PER"), ("vitamin D", "DRUG")]
NAMES = [name for name, _ in TYPED]
TSV = "".join(f"{name}\t{type_}\n" for name, type_ in TYPED)
CSV = 'aspirin,DRUG\n"Smith, Jøhn",PER\nvitamin D,DRUG\n'


def saved(tmp_path, content):
    path = tmp_path / "names"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_list(path, **options):
    return read_names(RecordFile(path, RecordOptions(**options)))


def read(tmp_path, content, **options):
    return sorted(
        (entry.name, *entry.types) for entry in read_list(saved(tmp_path, content), **options)
    )


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        CSV,
        TSV.encode("utf-16"),
        gzip.compress(CSV.encode("cp1252"), mtime=0),
        "\ufeffOur names,\r\n,\r\nName,Type\r\n" + CSV.replace("\n", "\r\n") + ",\r\n",
        "sep=;\n" + TSV.replace("\t", ";"),
        "# ours\ndrug,class\n" + CSV,
        "Begriff\tArt\n" + TSV,
        "term\tkind\n" + TSV,
        "Our names\n" + CSV,
        "Our names,\nAs of May,\n,\n" + CSV,
        "Exported in May, by Ada\n" + CSV,
        "".join(f"{name}\t{type_}\tsee page {n}\n" for n, (name, type_) in enumerate(TYPED)),
        "".join(f"{name}\tchecked\t{type_}\tQ{n}\n" for n, (name, type_) in enumerate(TYPED)),
        CSV.replace("PER", "PER,a note"),
        "".join(f"{number}\t{name}\t{type_}\t0.5\n" for number, (name, type_) in enumerate(TYPED)),
        "id\tlabel\tnote\tname\n" + "".join(f"Q1\t{t}\tchecked\t{name}\n" for name, t in TYPED),
        json_lines({"label": type_, "pattern": name, "id": "x"} for name, type_ in TYPED),
        json_lines({"label": t, "pattern": [{"ORTH": w} for w in n.split()]} for n, t in TYPED),
        json.dumps({"entities": [{"name": n, "types": [t]} for n, t in TYPED]}, indent=2),
        json.dumps(TYPED),
        json.dumps([{"text": name, "entityType": type_} for name, type_ in TYPED], indent=0),
        json.dumps({"name": dict(enumerate(NAMES)), "type": {0: "DRUG", 1: "PER", 2: "DRUG"}}),
        json.dumps({"name": NAMES, "type": ["DRUG", "PER", "DRUG"]}),
        "id\ttitle\tname\ttype\n" + "".join(f"1\tThe Hon\t{n}\t{t}\n" for n, t in TYPED),
        "#name,Entity Type\n" + CSV,
        parquet([{"type": type_, "name": name} for name, type_ in TYPED]),
        json.dumps(dict(TYPED)),
        json.dumps({name: [type_] for name, type_ in TYPED}),
        json.dumps({"DRUG": ["aspirin", "vitamin D"], "PER": ["Smith, Jøhn"]}),
    ],
)
def test_a_typed_list_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == sorted(TYPED)
    assert sorted((name, *types) for name, types in read_table(tmp_path / "names")) == sorted(TYPED)


def test_a_cell_of_types_means_the_same_to_a_list_and_to_a_type_table(tmp_path, capsys):
    content = "Oslo,capital city\nLyon,city|port\nAda,PER ARTIST\nJon,/person /person/actor\n"
    expected = [
        ("Oslo", ("capital city",)),
        ("Lyon", ("city", "port")),
        ("Ada", ("PER", "ARTIST")),
        ("Jon", ("/person", "/person/actor")),
    ]
    path = saved(tmp_path, f"name,type\n{content}")
    assert [entry[1:3] for entry in read_list(path)] == list(read_table(path)) == expected
    assert "line 4: read as the types PER, ARTIST" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("title,term,type\nDr,Ada,PER\n", "name=term", ("Ada", "PER")),
        ("name,label,category\nAda,PER,people\n", "type=category", ("Ada", "people")),
        ("name,label,category\nAda,PER,people\n", "type=none", ("Ada",)),
        ("PER\tAda\n", "name=2,type=1", ("Ada", "PER")),
        ("wer;was\nAda;PER\n", "name=wer,type=was", ("Ada", "PER")),
    ],
)
def test_columns_settles_which_field_is_meant(tmp_path, content, columns, expected):
    assert read(tmp_path, content, columns=columns) == [expected]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(NAMES),
        "\n".join(["Name", *NAMES]),
        "\n".join(["Our names", "", *NAMES]),
        "\n".join(["Our names:", *NAMES]),
        'aspirin\r\n"Smith, Jøhn"\r\nvitamin D\r\n',
        "".join(f"{name}\t12\n" for name in NAMES),
        "id;name\n" + "".join(f"Q{number};{name}\n" for number, name in enumerate(NAMES)),
        json.dumps(NAMES, indent=1),
        json.dumps({"names": NAMES}),
        json_lines({"text": name} for name in NAMES),
    ],
)
def test_a_list_without_types_keeps_its_commas(tmp_path, content):
    assert read(tmp_path, content) == sorted((name,) for name in NAMES)


@pytest.mark.parametrize(
    "lines",
    [
        ["Smith, John", "Berg, Ada"],
        ["Smith,John", "Berg,Ada"],
        ["SMITH, JOHN", "BERG, JOHN"],
        ["Austin, TX", "Dallas, TX", "Waco, TX"],
        ["Austin, Texas", "Dallas, Texas", "Oslo"],
    ],
)
def test_commas_that_may_part_columns_are_refused_until_a_header_settles_it(tmp_path, lines):
    with pytest.raises(InputError, match=r"line 1: it is unclear .* just `name`"):
        read(tmp_path, "\n".join(lines))
    assert read(tmp_path, "\n".join(["name", *lines])) == sorted((line,) for line in lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["Paris LOC", "Ada Berg PER", "Oslo LOC"],
        ["NATO /organization", "Oslo /location/city"],
        ["Acme LLC", "Berg & Lie LLP"],
        ["Oslo LOC", "Lyon LOC", "Ada PER", "Smith, John PER"],
    ],
)
def test_last_words_that_may_be_types_are_refused_until_a_header_settles_it(tmp_path, lines):
    with pytest.raises(InputError, match=r"line 1: it is unclear .* a tab"):
        read(tmp_path, "\n".join(lines))
    assert read(tmp_path, "\n".join(["name", *lines])) == sorted((line,) for line in lines)


@pytest.mark.parametrize("lines", [["ADA BERG", "JON LIE"], ["Acme LLC", "Oslo", "Ada Berg"]])
def test_names_may_end_in_capitals(tmp_path, lines):
    assert read(tmp_path, "\n".join(lines)) == sorted((line,) for line in lines)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_quoted_cell_may_hold_line_breaks(tmp_path, delimiter):
    content = 'name|type|note\n"Ada\nBerg"|PER|"sings\nand, at times,\nacts"\nOslo|LOC|\n'
    content = content.replace("|", delimiter)
    assert read(tmp_path, content) == [("Ada Berg", "PER"), ("Oslo", "LOC")]
    assert read(tmp_path, '"Weird Al\nOslo\n12" Mix\n') == [('"Weird Al',), ('12" Mix',), ("Oslo",)]


def test_a_title_and_a_column_of_remarks_are_left_out_with_warnings(tmp_path, capsys):
    content = "Clubs\nBrann\tSports team\tfrom the west coast\nLyn\tSports team\twent bust once\n"
    assert read(tmp_path, content) == [("Brann", "Sports team"), ("Lyn", "Sports team")]
    messages = capsys.readouterr().err
    assert "line 1: 'Clubs' is taken for a title" in messages
    assert "column 3 is not read as types" in messages


def test_types_that_differ_only_in_spelling_are_reported(tmp_path, capsys):
    assert len(read(tmp_path, "Oslo\tloc\nLyon\tLOC\nAda\tPER\n")) == 3
    assert "line 2: 'LOC' and 'loc' count as two types" in capsys.readouterr().err


@pytest.mark.parametrize("write", [parquet, csv_text, json_lines])
def test_a_partitioned_folder_is_one_list(tmp_path, write):
    for name, type_ in [("Oslo", "LOC"), ("Ada", "PER")]:
        (tmp_path / f"type={type_}").mkdir()
        saved(tmp_path / f"type={type_}", write([{"name": name}]))
    assert all_cells(open_names(str(tmp_path)).table) == {
        (key_of("Oslo"), Use.TITLE, "LOC"): 1,
        (key_of("Ada"), Use.TITLE, "PER"): 1,
    }
    parts = map(Path, find_files([str(tmp_path)]))
    assert [row for part in parts for row in read_table(part)] == [
        ("Oslo", ("LOC",)),
        ("Ada", ("PER",)),
    ]


def test_tags_that_repeat_may_stand_before_their_names(tmp_path):
    expected = [("Ada Berg", "PER"), ("Lyon", "LOC"), ("Oslo", "LOC")]
    assert read(tmp_path, "LOC\tOslo\nPER\tAda Berg\nLOC\tLyon\n") == expected


def test_a_stray_tab_or_space_does_not_change_the_columns(tmp_path):
    content = "name,type\nvitamin\tD,DRUG\naspirin, DRUG\nOslo,LOC\n"
    assert read(tmp_path, content) == [("Oslo", "LOC"), ("aspirin", "DRUG"), ("vitamin D", "DRUG")]


def test_types_may_have_any_name_and_some_names_none(tmp_path):
    content = "Brann\tSports team\n#MeToo\nOslo\t/location /location/city\nAda\tPER|GPE\tX\n"
    assert read(tmp_path, content) == [
        ("#MeToo",),
        ("Ada", "PER", "GPE", "X"),
        ("Brann", "Sports team"),
        ("Oslo", "/location", "/location/city"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no names"),
        ("name,type\n", "lists no names"),
        ("name,type\nOslo,LOC\nSmith, John,PER\n", "line 3: .* in double quotes"),
        ("Oslo,LOC\nLyon,LOC\nBodø,LOC\nBern,LOC\nSmith, John\n", "line 5: .* in double quotes"),
        (
            "checked\tDRUG\taspirin\nnew\tDRUG\tinsulin\n",
            "line 1: .* column 1 or 3 holds the names",
        ),
        ("eases most pain,DRUG,aspirin\nup the coast,LOC,Bodø\n", "column 1 or 3 holds the names"),
        ("DRUG\taspirin\nDRUG\tinsulin\n", "line 1: it is unclear"),
        ("".join(f"name {n}\tother {n}\n" for n in range(30)), "line 1: it is unclear"),
        ("LOC Oslo\nPER Ada Berg\n", "line 1: .*'LOC Oslo' starts with a type"),
        ("title,term,type\nDr,Ada,PER\n", "'title', 'term'.*--columns name=NAME"),
        ("name,label,category\nAda,PER,people\n", "'label', 'category'.*--columns type=NAME"),
        ("name,type\n" + "".join(f"a,t{n}\n" for n in range(MOST_TYPES + 1)), "1,001 types"),
        ('{"name": "Oslo"}\n\n{"name": "Lyon"\n', "line 3: this is not valid JSON"),
        ('[{"name": "Oslo"}, {"city": "Lyon"}]', "record 2: .* is not a name"),
        ('{"Oslo": ["city"]}', "unclear whether its keys are names or types"),
        (b"PK\x03\x04" + bytes(range(256)) * 4, "a zip archive or a workbook"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_list_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        open_names(str(saved(tmp_path, content)))


def test_the_table_holds_each_name_once_and_what_is_no_name_is_reported(tmp_path, capsys):
    patterns = ["Ada Berg", [{"LIKE_NUM": True}], "Ada Berg", "?", "word " * 17]
    records = [{"label": "PER", "pattern": pattern} for pattern in patterns] + [{"name": "Oslo"}]
    assert all_cells(open_names(str(saved(tmp_path, json_lines(records)))).table) == {
        (key_of("Ada Berg"), Use.TITLE, "PER"): 1,
        (key_of("Ada"), Use.IN_TITLE, "PER"): 1,
        (key_of("Berg"), Use.IN_TITLE, "PER"): 1,
        (key_of("Oslo"), Use.TITLE, None): 1,
    }
    messages = capsys.readouterr().err
    assert "line 2: this is no name of 1 to 16 words, and is left out, as are 2 more" in messages
    assert "2 names, of the types PER (1)" in messages


names = st.text("ab é,;\"'/", max_size=6).map(lambda text: f"x{text}y")
rows = st.lists(st.tuples(names, st.sampled_from(["DRUG", "/a/b", "Sports team"])), min_size=1)


@given(rows, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, table, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("name", "type"), *table])
    assert [(entry.name, *entry.types) for entry in read_list(path)] == table
