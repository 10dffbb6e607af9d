"""Short documents among columns of many types, with nulls at every level."""

import random
from datetime import date
from decimal import Decimal

import pyarrow as pa

from tests.finetune.toy import NAMES, VERBS


def typed_table(size):
    rng = random.Random(0)

    def text():
        words = NAMES["PER"], VERBS, [*NAMES["LOC"], "".join(rng.choices("aeiklmor", k=5)).title()]
        return " ".join(map(rng.choice, words)) + "."

    def column(value, kind):
        return pa.array([value(n) if (n + 1) % 7 else None for n in range(size)], kind)

    nested = pa.struct({"tags": pa.list_(pa.string()), "rank": pa.int8()})
    columns = {
        "id": pa.array(range(size), pa.uint32()),
        "text": column(lambda n: text() if n % 11 else "", pa.large_string()),
        "seen": column(lambda n: 1_700_000_000_123_456_789 + n, pa.timestamp("ns", "Europe/Oslo")),
        "day": column(lambda n: date(2024, 1, 1 + n % 28), pa.date32()),
        "price": column(lambda n: Decimal(n).scaleb(-2), pa.decimal128(12, 2)),
        "weight": column(lambda n: n / 3, pa.float32()),
        "raw": column(lambda n: bytes([n % 256, 0]), pa.binary()),
        "source": column(lambda n: "abc"[n % 3], pa.string()).dictionary_encode(),
        "meta": column(lambda n: {"tags": ["a", None][: n % 3], "rank": n % 5 or None}, nested),
        "counts": column(lambda n: [("a", n)], pa.map_(pa.string(), pa.int64())),
        "nothing": pa.nulls(size),
    }
    return pa.table(columns, metadata={"owner": "Ada"})
