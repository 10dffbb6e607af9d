"""Random tables, saved as pandas, Spark and Excel save them, come back with their rows whole.

pandas writes its own files. Spark's and Excel's are written here, by those programs' conventions.
"""

import csv
import json
import random
from datetime import datetime, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.common.tables import csv_text, json_lines

PIECES = ['"', '""', '\\"', "\\", ",", ";", "|", "\n", "\r\n", "'", "#", " ", "ø", "é", "data", "7"]


def random_rows(seed):
    """Spark trims its cells, so none starts or ends with a space."""
    rng = random.Random(seed)

    def noise():
        return "".join(rng.choices(PIECES, k=rng.randrange(5)))

    rows = [
        {
            "ticket": 100 + 3 * number,
            "text": f'{rng.choice(["Ada Berg", "Mira", "Zq"])} left "Tromsø"{noise()}.',
            "note": rng.choice([None, f"x{noise()}y"]),
            "code": f"00{rng.randrange(99)}",
            "share": rng.randrange(1000) / 8,
            "paid": rng.random() < 0.5,
            "until": datetime(rng.choice([1500, 2024, 9999]), 1, 2) + timedelta(seconds=number),
            "desk": rng.choice(["news", "world sport", "a/b"]),
        }
        for number in range(rng.randrange(5, 12))
    ]
    order = rng.sample(list(rows[0]), len(rows[0]))
    return [{key: row[key] for key in order} for row in rows]


def as_cells(rows):
    return [{key: "" if value is None else str(value) for key, value in r.items()} for r in rows]


def as_json(rows):
    return [row | {"until": row["until"].isoformat()} for row in rows]


def frame(rows):
    index = pd.RangeIndex(100, 100 + 3 * len(rows), 3, name="ticket")
    return pd.DataFrame(rows, index).drop(columns="ticket")


def pandas_csv(rows, path, sep=","):
    frame(as_cells(rows)).to_csv(path, sep=sep)
    return as_cells(rows)


def pandas_json(rows, path, **options):
    pd.DataFrame(as_json(rows)).to_json(path, **options)
    return as_json(rows)


def pandas_parquet(rows, path):
    frame(rows).to_parquet(path, row_group_size=4)
    return rows


def pandas_partitions(rows, path):
    frame(rows).reset_index().to_parquet(path, partition_cols=["desk"])
    return rows


def spark_parts(rows, path, suffix):
    for desk in {row["desk"] for row in rows}:
        (folder := path / f"desk={desk.replace('/', '%2F')}").mkdir(parents=True)
        (folder / f".part-00000.{suffix}.crc").write_bytes(b"crc\0")
        own = [{k: v for k, v in row.items() if k != "desk"} for row in rows if row["desk"] == desk]
        yield folder / f"part-00000.{suffix}", own
    (path / "_SUCCESS").touch()


def spark_csv(rows, path):
    def cell(text):
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return f'"{escaped}"' if set(text) & set('",\r\n') else text

    for part, own in spark_parts(as_cells(rows), path, "csv"):
        lines = (",".join(map(cell, row)) + "\n" for row in [own[0], *(r.values() for r in own)])
        part.write_bytes("".join(lines).encode())
    return as_cells(rows)


def spark_json(rows, path):
    for part, own in spark_parts(as_json(rows), path, "json"):
        part.write_text(json_lines({k: v for k, v in r.items() if v is not None} for r in own))
    return as_json(rows)


def spark_parquet(rows, path):
    for part, own in spark_parts(rows, path, "snappy.parquet"):
        table = pa.Table.from_pylist(own)
        pq.write_table(table, part, use_deprecated_int96_timestamps=True, store_schema=False)
    return rows


def excel(rows, path, delimiter, encoding):
    path.write_bytes(csv_text(as_cells(rows), delimiter=delimiter).encode(encoding))
    return as_cells(rows)


SAVED = {
    "pandas.csv": pandas_csv,
    "pandas.tsv": lambda *given: pandas_csv(*given, sep="\t"),
    "pandas.jsonl": lambda *given: pandas_json(*given, orient="records", lines=True),
    "pandas.json": pandas_json,
    "pandas-split.json": lambda *given: pandas_json(*given, orient="split"),
    "pandas.parquet": pandas_parquet,
    "pandas-partitions": pandas_partitions,
    "spark-csv": spark_csv,
    "spark-json": spark_json,
    "spark-parquet": spark_parquet,
    "excel.csv": lambda *given: excel(*given, ",", "utf-8-sig"),
    "excel-european.csv": lambda *given: excel(*given, ";", "cp1252"),
    "excel.txt": lambda *given: excel(*given, "\t", "utf-16"),
}


def from_json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def from_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def in_json(value):
    return value.isoformat() if isinstance(value, datetime) else value


def in_a_cell(value):
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, bool) else str(in_json(value))


# The flags, how the output is read, and how it spells a value.
OUTPUTS = [
    (["--to", "jsonl"], from_json_lines, in_json),
    (["--to", "parquet"], lambda path: pq.read_table(path).to_pylist(), lambda value: value),
    (
        ["--to", "parquet", "--least-certain", 99],
        lambda path: pq.read_table(path).to_pylist(),
        lambda value: value,
    ),
    (["--to", "sheet"], from_sheet, in_a_cell),
    (
        ["--to", "doccano"],
        lambda path: [{**one["fields"], "text": one["text"]} for one in from_json_lines(path)],
        in_json,
    ),
    (
        ["--to", "label-studio"],
        lambda path: [task["data"] for task in json.loads(path.read_bytes())],
        in_json,
    ),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SAVED)
def test_every_value_comes_back_on_its_own_row(entitype, tagger, tmp_path, name, seed):
    rows = SAVED[name](random_rows(f"{name}{seed}"), tmp_path / name)
    for number, (flags, read, spelled) in enumerate(OUTPUTS):
        out = tmp_path / f"out{number}"
        result = entitype("tag", tagger, tmp_path / name, *flags, "--out", out)
        assert result.status == 0, result.err
        found = sorted(read(out), key=lambda row: row["ticket"])
        assert [{key: row.get(key) for key in rows[0]} for row in found] == [
            {key: spelled(value) for key, value in row.items()} for row in rows
        ], flags
