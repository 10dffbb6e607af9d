import bz2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.pipeline.types.type_tables import read_table, write_through

ROWS = [("Oslo", ("/location/city", "/location")), ("Orla, Bodø", ("/person",))]
TSV = "Oslo\t/location/city /location\nOrla, Bodø\t/person\n"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"


def read(tmp_path, content):
    path = tmp_path / "types"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_table(path))


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        TSV.encode("utf-16"),
        TSV.encode("cp1252"),
        bz2.compress(TSV.encode()),
        "\ufeff# mine\r\nTitle\tTypes\r\n\r\n" + TSV.replace("\n", "\t\r\n") + "\t\t\r\n",
        "My types\n\ntitle\ttype\n" + TSV,
        'title,types\nOslo,/location/city,/location\n"Orla, Bodø",/person\n',
        "Titel\tTyp\n" + TSV,
        'Oslo,/location/city /location\n"Orla, Bodø",/person\n',
        "sep=;\nOslo;/location/city, /location\nOrla, Bodø;/person\n",
        'Oslo\t/location/city\t/location\n"Orla, Bodø"\t/person\n',
        "Oslo\t/location/city\nOslo\t/location\nOrla, Bodø\t/person\n",
        "id\ttypes\ttitle\n1\t['/location/city', '/location']\tOslo\n2\t/person\tOrla, Bodø\n",
        TSV.replace("Oslo", "https://en.wikipedia.org/wiki/Oslo"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_a_title_reads_the_same_whether_or_not_an_earlier_line_had_its_types(tmp_path):
    lines = ["Oslo", " Orla ", '"Orla, Bodø"', "https://en.wikipedia.org/wiki/Ada", "a\t/b"]
    lines = [f"{title}\t/c /c /d\n" for title in lines]
    alone = [row for line in lines for row in read(tmp_path, line)]
    assert read(tmp_path, "".join(lines)) == alone
    assert alone[2] == ("Orla, Bodø", ("/c", "/d"))
    with pytest.raises(InputError, match="line 2"):
        read(tmp_path, lines[0] + lines[0].removeprefix("Oslo"))


def test_users_labels_are_kept_and_doubts_about_them_are_voiced(tmp_path, capsys):
    rows = read(tmp_path, 'Oslo\tLOC\n"Heroes"\tSONG\nRain\t\nBrann\tSports team\n')
    assert rows == [("Oslo", ("LOC",)), ('"Heroes"', ("SONG",)), ("Brann", ("Sports team",))]
    assert "line 3: 'Rain' has no type" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "gives no title a type"),
        ("title\ttypes\n", "gives no title a type"),
        ("Oslo\t/location\nBergen /location\n", "line 2: 'Bergen /location' is not a row"),
        ("Oslo,/city\nLyon,/city\nOrla, Bodø,/person\n", "line 3: .* in double quotes"),
        ("title,type\nOslo,LOC\nOrla, Bodø,PER\n", "line 3: .* in double quotes"),
        ('{"id": "Q1", "claims": {}}', "after --wikidata"),
        (f"<http://a> {TYPE} <http://b> .\n<http://a> <http://cut", "line 2: not an N-Triples"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


titles = st.text("ab é,;\"'/", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.dictionaries(titles, st.sampled_from([("/a",), ("/a/b", "/c")]), min_size=1))
def test_a_written_table_reads_back(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "written.tsv.gz"
    assert dict(write_through(path, table.items())) == table
    assert dict(read_table(path)) == table


def test_a_table_that_quotes_single_titles_keeps_every_titles_own_quotes(tmp_path):
    rows = read(tmp_path, 'title\ttypes\n"""Heroes"""\t/music\n"Weird Al" Yankovic\t/person\n')
    assert [title for title, _ in rows] == ['"Heroes"', '"Weird Al" Yankovic']


def test_dbpedia_classes_become_the_narrowest_figer_types(tmp_path):
    classes = [("Ada_B\\u00F8", "Agent"), ("Ada_B\\u00F8", "Person"), ("Ada_B\\u00F8", "Cyclist")]
    classes += [("Ada__1", "Person"), ("AC/DC", "Band"), ("Jazz", "MusicGenre")]
    triples = "# started\n" + "".join(
        f"<http://dbpedia.org/resource/{title}> {TYPE} <http://dbpedia.org/ontology/{name}> .\n"
        for title, name in classes
    )
    assert read(tmp_path, triples) == [
        ("Ada_Bø", ("/person/athlete",)),
        ("AC/DC", ("/organization",)),
    ]


def test_real_dbpedia_lines_are_read(shared_data):
    table = dict(read_table(shared_data / "types/dbpedia-instance-types.nt"))
    assert table["%21%21%21"] == ("/organization",)
    assert {("/music",), ("/art/film",), ("/person/athlete",)} <= set(table.values())
