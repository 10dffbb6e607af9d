"""Values that are easily changed on their way from the input to the output."""

import json
from datetime import datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.common.tables import json_lines

TEXTS = ["Ada Berg left Oslo.", "Zq xv Wk.", "Mira visited Lyon. Qq Zz left"]


@pytest.fixture
def tag(entitype, tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def tag(*arguments):
        result = entitype("tag", tagger, *arguments)
        assert result.status == 0, result.err
        return [json.loads(line) for line in result.out.splitlines()]

    return tag


@pytest.mark.parametrize("name", ["ticket", None])
def test_a_range_index_stays_with_its_rows_when_they_are_ranked(tag, name):
    pd.DataFrame({"text": TEXTS}, pd.RangeIndex(100, 103, name=name)).to_parquet("in.parquet")
    tag("in.parquet", "--least-certain", 3, "--out", "out.parquet")
    found = pd.read_parquet("out.parquet")
    assert list(found["text"]) != TEXTS
    assert (found.index.name, found["text"].to_dict()) == (name, dict(enumerate(TEXTS, 100)))


def test_ranked_rows_of_parquet_and_of_json_share_a_file(tag, tmp_path):
    pq.write_table(pa.table({"text": TEXTS[:2], "n": [0, 1]}), "a.parquet")
    (tmp_path / "b.jsonl").write_text(json_lines([{"text": TEXTS[2], "n": 2}]))
    tag("a.parquet", "b.jsonl", "--least-certain", 3, "--out", "out.parquet")
    found = pq.read_table("out.parquet").to_pylist()
    assert {row["n"]: row["text"] for row in found} == dict(enumerate(TEXTS))


def test_int96_times_keep_the_nanoseconds_that_pandas_wrote(tag):
    table = pa.table({"text": ["Ada"], "at": pa.array([1_000_000_001], pa.timestamp("ns"))})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    assert tag("in.parquet")[0]["at"] == "1970-01-01T00:00:01.000000001"


def test_times_past_the_year_9999_are_unchanged(tag):
    days = (datetime(9999, 12, 31) - datetime(1970, 1, 1)).days + 1
    time = pa.array([days * 86_400_000], pa.timestamp("ms"))
    columns = {
        "at": time,
        "day": pa.array([days], pa.date32()),
        "all": pa.ListArray.from_arrays([0, 1], time),
    }
    pq.write_table(pa.table({"text": ["Ada"], **columns}), "in.parquet")
    [found] = tag("in.parquet")
    assert [found["at"], found["day"]] == ["10000-01-01T00:00:00.000", "10000-01-01"]
    assert found["all"] == [found["at"]]
    tag("in.parquet", "--least-certain", 1, "--out", "out.parquet")
    assert pq.read_table("out.parquet")["at"].chunk(0).equals(time)


def test_decimals_and_durations_have_their_standard_spelling(tag):
    columns = {
        "text": ["Ada", "Ada"],
        "price": pa.array([Decimal(0), Decimal("1e-7")], pa.decimal128(38, 8)),
        "took": [timedelta(days=1, seconds=3661), -timedelta(milliseconds=1500)],
    }
    pq.write_table(pa.table(columns), "in.parquet")
    assert [(row["price"], row["took"]) for row in tag("in.parquet")] == [
        ("0.00000000", "P1DT1H1M1S"),
        ("0.00000010", "-P0DT0H0M1.5S"),
    ]


@pytest.mark.parametrize("values", [[1.5, True], [True, 1.5], [{"a": [1.5]}, {"a": [True]}]])
def test_true_beside_a_fraction_stays_true_in_parquet(tag, tmp_path, values):
    (tmp_path / "in.jsonl").write_text(json_lines({"text": "Ada", "x": x} for x in values))
    tag("in.jsonl", "--out", "out.parquet")
    expected = [json.dumps(value, separators=(",", ":")) for value in values]
    assert pq.read_table("out.parquet")["x"].to_pylist() == expected


@pytest.mark.parametrize("depth", [20, 60, 99, 500])
def test_deep_json_gives_parquet_that_opens_or_is_refused(entitype, tagger, tmp_path, depth):
    nested = "[" * depth + "1" + "]" * depth
    (tmp_path / "in.jsonl").write_text(f'{{"text": "Ada", "x": {nested}}}\n')
    result = entitype("tag", tagger, tmp_path / "in.jsonl", "--out", tmp_path / "out.parquet")
    if depth > 100:
        assert (result.status, "nested over 100 deep" in result.err) == (2, True)
    else:
        assert pq.read_table(tmp_path / "out.parquet")["x"][0].as_py() in (
            nested,
            json.loads(nested),
        )


def test_doccano_gets_the_same_keys_in_every_record_and_none_that_it_uses(tag, entitype, tmp_path):
    records = [{"text": "Ada left.", "data": 1, "cls": 2, "filename": "a"}, {"id": 7, "text": "Hi"}]
    (tmp_path / "in.jsonl").write_text(json_lines(records))
    found = tag("in.jsonl", "--to", "doccano")
    assert [set(one) for one in found] == [{"text", "label", "offsets", "item", "fields"}] * 2
    assert [one["fields"] | {"text": one["text"]} for one in found] == records

    (tmp_path / "export.jsonl").write_text(json_lines(found))
    again = entitype("convert", "export.jsonl", "--to", "doccano").out.splitlines()
    assert [json.loads(line)["fields"] for line in again] == [{}, {"id": 7}]
