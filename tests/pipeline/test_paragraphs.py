from itertools import compress

from hypothesis import given
from hypothesis import strategies as st

from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.records import Link, Paragraph

places, texts = st.integers(0, 5), st.text("aå ", max_size=5)
links = st.lists(st.builds(Link, places, places, texts), max_size=3)
bold = st.lists(st.tuples(places, places), max_size=2)


@given(st.lists(st.tuples(st.builds(Paragraph, texts, texts, links, bold), st.booleans())))
def test_the_columns_hold_what_the_chosen_records_do(pairs):
    records, kept = [record for record, _ in pairs], [flag for _, flag in pairs]
    columns, chosen = Paragraphs.of(records).only(kept), list(compress(records, kept))
    assert list(columns) == chosen
    assert columns.anchors() == [one.text[a:b] for one in chosen for a, b, _ in one.links]
