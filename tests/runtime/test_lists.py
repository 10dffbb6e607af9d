"""A list of names as a tagger, and before one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.names import list_files
from entitype.formats.results import NameListOptions, ScoredSentence, ScoredSpan
from entitype.formats.segmenter import Segmenter
from entitype.runtime import Sentence, Tagger

NAMES = [
    *("aspirin", "vitamin D", "vitamin", "5-fluorouracil", "Measles", "Water", "The City", "May"),
    *("Ada Berg", "Oslo", "Oslo City", "São Paulo", "US", "NORDIC RAIL", "Acme Inc.", "Vega"),
    *("P", "Caffeine", "caffeine"),
    *("C++", "C#", ".NET", "4711", "北京", "Vega (band)", "Dusk (film)", "poly(ADP-ribose)"),
]


def saved(folder, content):
    (folder / "names").write_text(content, encoding="utf-8")
    return folder / "names"


def listed(folder, content):
    return Tagger.load(f"names:{saved(folder, content)}")


def found(tagger, text):
    return [(one.text, one.type, one.id) for one in tagger.tag([text])[0].entities]


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    """Each name is its own id."""
    entries = [{"name": name, "type": "T", "id": name} for name in NAMES]
    return listed(tmp_path_factory.mktemp("list"), json.dumps(entries))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take Aspirin, or aspirins.", {"Aspirin": "aspirin"}),
        (
            "It has vitamin\xa0D, and as\xadpirin.",
            {"vitamin\xa0D": "vitamin D", "as\xadpirin": "aspirin"},
        ),
        ("They gave 5 fluorouracil.", {"5 fluorouracil": "5-fluorouracil"}),
        ("He left SAO PAULO.", {"SAO PAULO": "São Paulo"}),
        ("It sold Nordic Rail, a nordic rail firm.", {"Nordic Rail": "NORDIC RAIL"}),
        ("Tell us about the US.", {"US": "US"}),
        ("We left Oslo. City life is dull.", {"Oslo": "Oslo"}),
        ("The city is Oslo-based.", {"Oslo": "Oslo"}),
        ("We read the Oslo Accords at length in New Vega.", {}),
        ("Ada Berg Leaves Oslo for Good", {"Ada Berg": "Ada Berg", "Oslo": "Oslo"}),
        (
            "We met President Ada Berg of Acme Inc today.",
            {"Ada Berg": "Ada Berg", "Acme Inc": "Acme Inc."},
        ),
        ("Yesterday Oslo paid Acme Inc. for good.", {n: n for n in ("Oslo", "Acme Inc.")}),
        ("We use C++, C# and .NET, not C or NET.", {n: n for n in ("C++", "C#", ".NET")}),
        ("Water is scarce. So save water.", {}),
        ("Caffeine is caffeine, at P < 0.05.", {"Caffeine": "caffeine", "caffeine": "caffeine"}),
        ("May we go? He had measles.", {}),
        (
            "We saw Dusk and Vega, and 4711.",
            {"Dusk": "Dusk (film)", "Vega": "Vega", "4711": "4711"},
        ),
        ("A poly bag of poly(ADP-ribose).", {"poly(ADP-ribose)": "poly(ADP-ribose)"}),
        ("他住在北京。", {"北京": "北京"}),
        ("", {}),
    ],
)
def test_names_are_found_and_their_lookalikes_are_not(tagger, text, expected):
    assert {words: known for words, _, known in found(tagger, text)} == expected


def test_split_sentences_get_whole_tokens(tagger):
    sentences = [Sentence(["São_Paulo", "and", "Oslo-based", "C", "+", "+"]), Sentence([])]
    spans, none = tagger.predict(sentences)
    assert [(one.start, one.end, one.id) for one in spans] == [(0, 1, "São Paulo"), (3, 6, "C++")]
    assert not none
    assert tagger.tag_probabilities(sentences).argmax(1).tolist() == [4, 0, 0, 1, 2, 3]


phrases = st.lists(st.sampled_from(["ab", "ba", "abba", "øl"]), min_size=1, max_size=4).map(tuple)


@settings(max_examples=40)
@given(st.sets(phrases, min_size=1), st.lists(phrases, max_size=4))
def test_the_finds_are_the_longest_from_left_to_right(tmp_path_factory, names, parts):
    rows = "".join(f"{' '.join(name)},{'-'.join(name)}\n" for name in names)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(list_files, "NAMES_AT_ONCE", 2)
        tagger = listed(tmp_path_factory.mktemp("list"), f"name,id\n{rows}")
    tokens, expected, at = sum(parts, ()), [], 0
    while at < len(tokens):
        ends = [end for end in range(at + 1, len(tokens) + 1) if tokens[at:end] in names]
        expected += [(at, end, "-".join(tokens[at:end])) for end in ends[-1:]]
        at = max(ends, default=at + 1)
    [spans] = tagger.predict([Sentence(list(tokens))])
    assert [(one.start, one.end, one.id) for one in spans] == expected


@pytest.mark.parametrize(
    ("content", "known"),
    [
        ("ID;Type;Name\r\n007;LOC;Oslo\r\n", "007"),
        ("name,type,MeSH ID,type_id\nOslo,LOC,D1,4\n", "D1"),
        ("Q585\tOslo\tLOC\nQ456\tLyon\tLOC\n", "Q585"),
        ("Oslo,LOC,700000\nLyon,LOC,500000\n", None),
        ('[{"name": "Oslo", "type": "LOC", "id": 7.0}, {"name": "Lyon", "id": null}]', "7"),
        (
            '{"label": "LOC", "pattern": "Lyon"}\n' * 300
            + '{"label": "LOC", "pattern": "Oslo", "id": "o"}\n',
            "o",
        ),
    ],
    ids=range(6),
)
def test_ids_are_read_from_every_form_of_list(tmp_path, content, known):
    assert found(listed(tmp_path, content), "in Oslo") == [("Oslo", "LOC", known)]


def test_two_columns_of_ids_need_the_flag(tmp_path):
    with pytest.raises(InputError, match="--columns id="):
        listed(tmp_path, "name,type,mesh_id,wikidata_id\nOslo,LOC,D1,Q1\n")


AMBIGUOUS = """name,type,id
Jordan,LOC,land
Jordan,PER,player
Paris,LOC,france
Paris,LOC,texas
Apple,ORG,firm
apple,FOOD,fruit
IL-2,GENE,il2
Lyon,,lyon
"""


def test_a_name_with_several_entries_gets_no_guessed_id(tmp_path):
    [(_, entities)] = listed(tmp_path, AMBIGUOUS).tag(["in Jordan, Paris, Lyon, Apple or apple"])
    assert [(one.type, one.score, one.id) for one in entities] == [
        ("LOC", 0.5, "land"),
        ("LOC", 1.0, None),
        ("NAME", 1.0, "lyon"),
        ("ORG", 1.0, "firm"),
        ("FOOD", 1.0, "fruit"),
    ]


class EveryLongWord:
    """Its tokens end only at spaces, and each with three letters is a person."""

    types, needs = ["PER"], frozenset()
    segmenter = Segmenter.learn([Sentence(["an", "Apple-made", "or", "well-made", "a-b"])] * 50)

    def assess(self, sentences):
        spans = (
            [ScoredSpan(at, at + 1, "PER", 0.9) for at, word in enumerate(s.tokens) if word[2:]]
            for s in sentences
        )
        return [ScoredSentence(own, 0.9) for own in spans]


def test_the_list_goes_first_and_the_tagger_settles_what_it_leaves_open(tmp_path):
    tagger = Tagger(EveryLongWord(), NameListOptions.of(saved(tmp_path, AMBIGUOUS)))
    text = "in Jordan or Lyon an Apple-made il2 or Mira"
    assert "Apple-made" in tagger.segmenter.split(text)[0].texts
    expected = [
        ("Jordan", "PER", "player"),
        ("Lyon", "PER", "lyon"),
        ("Apple", "ORG", "firm"),
        ("il2", "PER", "il2"),
        ("Mira", "PER", None),
    ]
    assert found(tagger, text) == expected
    tokens = text.replace("-made", "").split()
    [spans] = tagger.predict([Sentence(tokens)])
    assert [(tokens[one.start], one.type, one.id) for one in spans] == expected
    assert set(tagger.types) >= {"PER", "ORG"}
