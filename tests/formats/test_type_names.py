import pytest

from entitype.common.errors import InputError
from entitype.formats.type_names import read_find

TYPES = {"person": "person", "party": "political party"}


@pytest.mark.parametrize(
    "find",
    [
        "person,party=political party",
        " person , party = political party ,",
        ["person", "party=political party", "person"],
        TYPES,
    ],
)
def test_a_type_is_a_name_or_has_a_description(find):
    assert read_find(find) == TYPES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_has_a_type_on_each_line_whose_description_may_hold_commas(tmp_path, encoding):
    lines = "# ours", "Person", "", "drug=a medicine, or a médicament", "city,town"
    (path := tmp_path / "types.txt").write_bytes("\r\n".join(lines).encode(encoding))
    described = {"Person": "person", "drug": "a medicine, or a médicament"}
    assert read_find(str(path)) == described | {"city": "city", "town": "town"}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *((name, "sports team") for name in ("sports_team", "SportsTeam", "SPORTS-TEAM")),
        ("PER", "person"),
        ("Fußballverein", "Fußballverein"),
    ],
)
def test_a_name_is_described_by_its_plain_words(name, words):
    assert read_find(name) == {name: words}


def test_a_list_may_be_longer_than_a_file_name():
    assert len(read_find(",".join(f"type {number}" for number in range(999)))) == 999


@pytest.mark.parametrize(
    ("find", "message"),
    [
        (" , ", "names no type"),
        ("party=", "empty side"),
        ("org=company,org=party", "in two ways"),
        ("missing.txt", "does not exist"),
        ("table.csv", "takes a text file"),
        ("columns", "line 1: it has columns"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, monkeypatch, find, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text("drug,a medicine\n")
    (tmp_path / "columns").write_text("drug\ta medicine\n")
    with pytest.raises(InputError, match=message):
        read_find(find)
