"""The linker's choices in the wiki of tests/pipeline/linked_wiki.py."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.links.table import LinkTable
from entitype.formats.results import Entity
from entitype.runtime.linking.linker import Linker
from entitype.runtime.linking.relatedness import DocumentEntities, relatedness

TABLE = LinkTable.open(Path(__file__).parents[1] / "samples" / "link-table-v1")
NAMES = ["Orla", "Mira", "Oslo", "Berg", "Ada Berg", "Nils Lund", "Lund", "Viksund", "Zed", "", "!"]


def linked(*documents, table=TABLE):
    """A document is written as `Ada Berg/PER; Oslo`."""
    mentions = [
        [Entity(0, 1, *re.split("/|$", one, maxsplit=1), 1.0) for one in document.split("; ")]
        for document in documents
    ]
    Linker(table).link(mentions)
    return [[(one.title, one.link_score, one.wikidata_id) for one in own] for own in mentions]


@pytest.mark.parametrize(
    ("document", "last_title"),
    [
        ("Orla", "Orla (river)"),
        ("a. berg", "Ada Berg"),
        ("Norge", "Norway"),
        ("the Orla", "Orla (river)"),
        ("Oslo's", "Oslo"),
        ("c++", "C++"),
        ("北京", "北京"),
        ("Zed", None),
        # by type, family and open label
        ("Mira", "Mira, Norway"),
        ("Mira/PER", "Mira (singer)"),
        ("Mira/musician", "Mira (singer)"),
        ("Orla/ORG", "Orla (band)"),
        ("Orla/rock_band", "Orla (band)"),
        ("Oslo/ship", "Oslo (ship)"),
        ("Oslo/GPE", "Oslo"),
        ("Oslo/PER", None),
        ("Ada Berg/LOC", None),
        ("Norway/PER", "Norway"),  # of no known family
        # by the other entities
        ("Nils Lund; C++; Orla", "Orla (band)"),
        ("Viksund; Orla", "Orla (river)"),
        # surnames
        ("Berg", "Berg (hill)"),
        ("Ada Berg; Berg", "Ada Berg"),
        ("Ada Berg/PER; Berg's/PER", "Ada Berg"),
        ("Ada Berg/PER; Berg/LOC", "Berg (hill)"),
        ("Ada Berg/PER; Zed Berg/PER; Berg/PER", None),
        ("Zed Berg/PER; Ada Berg/PER; Berg/PER", "Ada Berg"),
        ("Nils Lund; Lund", "Nils Lund"),
        ("Old Viksund/ORG; Viksund", "Viksund"),
        ("Lake Oslo; Oslo", "Oslo"),
    ],
)
def test_the_choice(document, last_title):
    assert linked(document)[0][-1][0] == last_title


def test_a_surname_may_come_before_its_full_name_and_shares_its_id():
    [[surname, full]] = linked("Berg/PER; Ada Berg/PER")
    assert surname == full
    assert full[::2] == ("Ada Berg", "Q900000001")


def test_a_score_rises_with_the_evidence():
    scores = [own[-1][1] for own in linked("Zed", "Orla", "Orla/river", "Viksund; Orla/river")]
    assert 0 == scores[0] < scores[1] < scores[2] < scores[3] < 1


def test_an_empty_table_links_nothing():
    assert linked("Oslo; Ada Berg/PER", table=TABLE.pruned(0)) == [[(None, 0, None)] * 2]


_MENTION = st.tuples(st.sampled_from(NAMES), st.sampled_from(["", "PER", "LOC", "band"]))


@given(st.lists(st.lists(_MENTION.map("/".join), min_size=1).map("; ".join), max_size=6))
def test_an_answer_does_not_depend_on_the_batch(documents):
    assert linked(*documents) == [linked(one)[0] for one in documents]


_NAMED = st.tuples(st.integers(0, len(TABLE.arrays["in_links"]) - 1), st.integers(0, 5))


@given(st.lists(_NAMED, min_size=1), st.lists(_NAMED, min_size=1))
def test_relatedness_is_a_sum_of_cosines(candidates, context):
    """Three names make a document."""

    def cosine(*entities):
        one, other = (set(TABLE.runs("neighbours", np.array([e]))[0]) for e in entities)
        return len(one & other) / math.sqrt(len(one) * len(other))

    def named(pairs):
        entities, names = np.array(pairs).T
        return DocumentEntities(entities, names // 3, names)

    expected = [
        sum(cosine(entity, other) for other, its in context if its // 3 == own // 3 and its != own)
        for entity, own in candidates
    ]
    found = relatedness(TABLE, named(candidates), named(context))
    assert found == pytest.approx(expected, abs=1e-3)
