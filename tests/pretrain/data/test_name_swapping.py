from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.shards import NAMES_SCHEMA, SCHEMA, Corpus
from entitype.pretrain import settings
from entitype.pretrain.data.name_swapping import NameSwapper

LABELS = ["/person", "/location", "/person/author", "/event"]
# Each listed name starts with a piece of its own, and none of them is an event.
LISTED = {100: (2, [100, 7, 101, 102], 2), 110: (1, [110], 0), 120: (0, [120, 121], 1)}
NAMES = NameSwapper(
    SimpleNamespace(
        labels=LABELS,
        names=lambda: pa.table(list(zip(*LISTED.values(), strict=True)), schema=NAMES_SCHEMA),
    )
)


def row(number, *parts):
    """A part is a plain piece, or a mention's (pieces, label, kind, source)."""
    pieces, mentions = [], []
    for part in parts:
        if isinstance(part, int):
            pieces.append(part)
            continue
        own, label, kind, source = part
        span = {"piece_start": len(pieces), "piece_end": len(pieces) + len(own)}
        mentions.append({**span, "label": label, "kind": kind, "source": source, "primary": True})
        pieces += own
    return {"id": number, "pieces": pieces, "mentions": mentions}


def swapped(rows, rate=1.0, epoch=0):
    table = pa.Table.from_pylist(rows, SCHEMA)
    return NAMES.swap(table, rate=rate, seed=0, epochs=np.full(len(rows), epoch)).to_pylist()


def parts_of(row):
    """The mentions as (label, pieces), and the plain pieces between them."""
    edges = [0, *(m[end] for m in row["mentions"] for end in ("piece_start", "piece_end")), None]
    runs = [row["pieces"][edges[n] : edges[n + 1]] for n in range(len(edges) - 1)]
    return [(m["label"], run) for m, run in zip(row["mentions"], runs[1::2], strict=True)], runs[
        ::2
    ]


MENTIONS = st.tuples(
    st.lists(st.integers(0, 9), min_size=1, max_size=4),
    st.integers(0, 3),
    st.sampled_from(["name", "name", "pronoun"]),
    st.sampled_from(["link", "nationality"]),
)
ROWS = st.lists(st.lists(st.integers(0, 9) | MENTIONS, min_size=1), min_size=1, max_size=5)


@given(ROWS, st.sampled_from([0.5, 1.0]))
def test_only_names_change_and_each_into_a_listed_name_of_its_kind(parts, rate):
    rows = [row(number, *own) for number, own in enumerate(parts)]
    for before, after in zip(rows, swapped(rows, rate), strict=True):
        assert [after] == swapped([before], rate)
        (old, old_plain), (new, new_plain) = parts_of(before), parts_of(after)
        assert new_plain == old_plain
        for mention, was, now in zip(before["mentions"], old, new, strict=True):
            can = (mention["kind"], mention["source"]) == ("name", "link") and was[0] != 3
            if not can or (rate < 1 and now == was):
                assert now == was
            else:
                assert now == LISTED[now[1][0]][:2]
                assert (now[0] == 1) == (was[0] == 1)


def test_a_surname_becomes_the_last_word_of_its_full_names_replacement():
    parts = ([1, 2], 0, "name", "link"), 5, ([2], 0, "name", "surname")
    found = {tuple(r["pieces"]) for r in swapped([row(n, *parts) for n in range(60)], 0.5)}
    assert found == {(1, 2, 5, 2), (100, 7, 101, 102, 5, 101, 102), (120, 121, 5, 121)}


def test_the_rate_is_kept_and_each_epoch_draws_anew():
    rows = [row(number, ([1], 1, "name", "link")) for number in range(4000)]
    first, second = (
        np.array([r["pieces"] == [110] for r in swapped(rows, 0.3, e)]) for e in (0, 1)
    )
    assert first.mean() == pytest.approx(0.3, abs=0.02)
    assert (first & second).mean() == pytest.approx(0.09, abs=0.02)


def test_stored_masks_and_a_missing_list_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"set masking\.swap=0"):
        settings.load("paper", ["masking.swap=0.5"])
    with pytest.raises(InputError, match=r"names\.parquet is missing"):
        Corpus(tmp_path, {}).names()
