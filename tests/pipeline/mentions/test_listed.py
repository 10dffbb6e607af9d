"""A type table's names in plain documents."""

from itertools import chain, combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.pipeline.mentions import Annotator, MentionSettings, gazetteer
from entitype.pipeline.mentions.gazetteer import Gazetteer
from entitype.pipeline.records import Article, Paragraph
from tests.pipeline.catalog.building import build_catalog
from tests.pipeline.labelling import annotate, as_columns
from tests.pipeline.mentions.small_wiki import wiki

NAMES = [
    *("aspirin", "vitamin D", "vitamin", "5-fluorouracil", "Measles", "Water", "The", "The City"),
    *("Ada Berg", "Oslo", "Oslo City", "São Paulo", "US", "NORDIC RAIL", "Acme Inc.", "Vega"),
    *("C++", "C#", ".NET", "1984", "May", "北京", "Gone with the Wind", "Vega (band)"),
    *("Rain (film)", "Rain (song)", "Dusk (film)"),
]


@pytest.fixture(scope="module")
def label(tmp_path_factory):
    """Each name is its own type."""
    catalog = build_catalog(tmp_path_factory.mktemp("listed"), [], {}, {n: [n] for n in NAMES})
    annotators = {
        is_on: Annotator(catalog, wiki("en"), MentionSettings(common_nouns=is_on))
        for is_on in (False, True)
    }

    def label(text, common_nouns=False):
        article = Article("Notes", [Paragraph("First."), Paragraph(text)])
        index = Gazetteer(catalog, any_case=common_nouns)
        found = annotate(annotators[common_nouns], article, listing=index)[1]
        return {text[one.start : one.end]: one.type for one in found if one.source == "listed"}

    return label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take Aspirin, or aspirins.", {"Aspirin": "aspirin"}),
        ("It has vitamin D.", {"vitamin D": "vitamin D"}),
        ("They gave 5 fluorouracil.", {"5 fluorouracil": "5-fluorouracil"}),
        ("He left SAO PAULO.", {"SAO PAULO": "São Paulo"}),
        ("It sold Nordic Rail, a nordic rail firm.", {"Nordic Rail": "NORDIC RAIL"}),
        ("Tell us about the US.", {"US": "US"}),
        ("We left Oslo. City life is dull.", {"Oslo": "Oslo"}),
        ("The city is Oslo-based.", {"Oslo": "Oslo"}),
        ("We read the Oslo Accords at the University of Oslo.", {}),
        ("We met Ada Berg of Acme Inc today.", {"Ada Berg": "Ada Berg", "Acme Inc": "Acme Inc."}),
        ("Yesterday Ada Berg left Acme Inc. for good.", {n: n for n in ("Ada Berg", "Acme Inc.")}),
        ("We use C++, C# and .NET, not C or NET.", {n: n for n in ("C++", "C#", ".NET")}),
        ("Water is scarce, so save water.", {}),
        ("In May, and in 1984, he had measles.", {}),
        ("She saw Gone with the Wind.", {"Gone with the Wind": "Gone with the Wind"}),
        ("We saw Rain, Dusk and Vega.", {"Dusk": "Dusk (film)", "Vega": "Vega"}),
        ("他住在北京。", {"北京": "北京"}),
    ],
)
def test_listed_names_are_found_and_their_lookalikes_are_not(label, text, expected):
    assert label(text) == expected


def test_common_nouns_finds_capitalised_entries_in_lower_case(label):
    assert label("He gave us the measles.", common_nouns=True) == {"measles": "Measles"}


phrases = st.lists(st.sampled_from(["a", "b", "ab", "é"]), min_size=1, max_size=4).map(" ".join)


@given(st.sets(phrases, min_size=1), st.lists(st.lists(phrases, min_size=1), max_size=3))
def test_the_finds_are_those_of_trying_every_run_of_words(tmp_path_factory, names, documents):
    catalog = build_catalog(tmp_path_factory.mktemp("names"), [], {}, dict.fromkeys(names, "T"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gazetteer, "NAMES_AT_ONCE", 2)
        index = Gazetteer(catalog, any_case=False)
    columns = as_columns([Article("A", list(map(Paragraph, texts))) for texts in documents])
    expected = [
        (origin + start, origin + end, text[start:end])
        for origin, text in zip(columns.paragraph_starts, chain(*documents), strict=False)
        for start, end in combinations(range(len(text) + 1), 2)
        if text[start:end] in names and f" {text} "[start] == " " == f"{text} "[end]
    ]
    expected.sort(key=lambda one: (one[0], -one[1]))
    assert [(*one[:2], one.entity.title) for one in index.find(columns)] == expected
