import json
from unicodedata import category

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.formats.labelled.reading import SentenceStream, read_sentences
from entitype.formats.segmenter import Segmenter
from entitype.formats.segmenter.atoms import ATOM, find_atoms
from entitype.formats.sentences import Sentence
from tests.common.test_words import ABBREVIATED


def split(segmenter, text):
    return " | ".join(" ".join(sentence.texts) for sentence in segmenter.split(text))


def tokens_of(segmenter, text):
    return [token for sentence in segmenter.split(text) for token in zip(*sentence, strict=True)]


def learn(*sentences):
    return Segmenter.learn([Sentence(sentence.split()) for sentence in sentences] * 10)


ANCORA = learn(
    "Ada_Berg llegó a Buenos_Aires a_partir_de el lunes .",
    "_ Vive en el Banco_de_España , dijo Jon_Lie .",
    "L' home d' Oslo va a l' escola .",
)
CHINESE = learn("北京 是 中國 的 首都 。", "我們 喜歡 北京 。")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. O'Brien didn't pay $1,000.50.", "Mr. O'Brien did n't pay $ 1,000.50 ."),
        ('"Go!" she said. "Ada\'s gone." Why?', '" Go ! " she said . | " Ada \'s gone . " | Why ?'),
        ("See https://a.no/b?c=1, or a@b.no...", "See https://a.no/b?c=1 , or a@b.no ..."),
        ("The U.S. Oslo-based #firm\nfell", "The U.S. Oslo - based #firm | fell"),
        ("他說：「好。」她走了。", "他 說 ： 「 好 。 」 | 她 走 了 。"),
        ("e\u0301 👩\u200d🔬🇳🇴", "é 👩\u200d🔬 🇳🇴"),
        (" \t\n", ""),
        ("Apollo 11, 50 years after June 9, 1994", "Apollo 11 , 50 years after June 9 , 1994"),
        ("It fell in 1990. 50 men saw 'Oslo'", "It fell in 1990 . | 50 men saw ' Oslo '"),
        (
            "It binds kinase A. The U.S. It met J. Berg",
            "It binds kinase A . | The U.S. | It met J. Berg",
        ),
        (
            "Roe v. Wade and Berg et al. (2020) agree.",
            "Roe v. Wade and Berg et al. ( 2020 ) agree .",
        ),
        ("Sheﬃeld's ﬁrm", "Sheffield 's firm"),
    ],
)
def test_without_a_corpus_the_usual_rules_hold(text, expected):
    assert split(Segmenter(), text) == expected


ENGLISH = learn("Mr. Berg saw amazon.com in 1931 .", "He left the U.S. [ sic ] on May 3 .")


@pytest.mark.parametrize(
    "sentences",
    [
        "It fell.[2]| Ada left.[a][note 1]| “So?”[citation needed]| 1931 came.[7]",
        "It fell. [2, 3]| Ada left.¹²| Jon stayed.4,5| We went.[^1]|She came. [7]",
        "See Dr.[1] Berg and No.4 Squadron at 3.5 Volt.[2] or so.",
        "雨停了。[1]|她走了。",
        "It fell in 1931.|Ada left (twice).|I stayed!|Did Jon?|No.",
        "See ASP.NET, St.Louis, Amazon.Com, java.util.List and www.oslo.Example today.",
        "वह गई।| वह आई॥|ठीक",
        "डॉ. शर्मा आए।| यह किताब.| वह गई",
        "جاء د. أحمد.| نعم",
        "Пришёл проф. Ивано\u0301в.| She left.|McCoy stayed.",
        "هل جاء؟| وہ آیا۔| نعم",
        'He joined NASA.|She left.|"Why?" he said.| Jon said "go."|Ada went.[5]: 12| No.',
        "Τι κάνεις;| Καλά είμαι.",
        "Zum 100. Fest kam am 2. Tag die 3. Armee.| I am 25.| She left.",
        "ሰላም ነው።| እሺ",
        "Նա եկավ։| Նա գնաց։",
        "ის წავიდა.| ის მოვიდა.",
        "Am 3. Oktober kam er im 2. Zug.| Er war 25.| Sie ging.",
        *ABBREVIATED,
    ],
)
@pytest.mark.parametrize("segmenter", [Segmenter(), ENGLISH], ids=["rules", "learned"])
def test_sentences_end_where_a_reader_ends_them(segmenter, sentences):
    text = sentences.replace("|", "")
    found = [text[sentence.starts[0] : sentence.ends[-1]] for sentence in segmenter.split(text)]
    assert found == [sentence.strip() for sentence in sentences.split("|")]


def test_a_comma_before_a_space_is_a_token_even_if_the_corpus_has_such_numbers():
    assert split(learn("It costs 11,50 or 12,75 ."), "It costs 11, 50 or 12,75") == (
        "It costs 11 , 50 or 12,75"
    )


def test_a_bar_ends_a_sentence_where_it_is_typed_for_a_danda():
    assert len(Segmenter().split("वह गई | वह आई| Oslo | Lyon")) == 3


def test_invisible_characters_are_no_tokens_and_offsets_count_them():
    text = "\ufeffAda\u200e's \u202bOs\xadlo\u202c \u200d Ber\u200bgen\u200bLyon.\u200f Ja\x1a"
    assert split(Segmenter(), text) == "Ada 's Oslo Bergen Lyon . | Ja"
    written = [text[start:end] for _, start, end in tokens_of(Segmenter(), text)]
    assert written == ["Ada", "'s", "Os\xadlo", "Ber\u200bgen", "Lyon", ".", "Ja"]
    assert split(Segmenter(), "می\u200cروم") == "می\u200cروم"


@given(
    st.lists(
        st.text(max_size=3) | st.sampled_from([*' \0\x1f\xa0\ud800.:"', "www", "n't", "@a.no"])
    )
)
def test_the_short_cut_for_plain_words_finds_the_patterns_own_atoms(parts):
    line = "".join(parts)
    expected = [(match.group(), *match.span()) for match in ATOM.finditer(line)]
    assert list(zip(*find_atoms(line), strict=True)) == expected


def test_hyphens_and_contractions_follow_the_corpus():
    text = "I don't like well-known firms."
    joined = learn("We don't want a well-paid job .", "I don't see long-known art .")
    parted = learn("We do n't want a well - paid job .", "I do n't see long - known art .")
    assert split(joined, text) == "I don't like well-known firms ."
    assert split(parted, text) == "I do n't like well - known firms ."


def test_ancoras_names_and_phrases_become_one_token_also_when_unseen():
    assert split(ANCORA, "Vive a partir de el lunes, dijo Mira Holt.") == (
        "Vive a_partir_de el lunes , dijo Mira_Holt ."
    )
    assert split(ANCORA, "L’home va a l'escola.") == "L' home va a l' escola ."


def test_chinese_is_split_into_the_corpus_own_words_or_characters():
    assert split(CHINESE, "我們喜歡中國。北京是首都。") == "我們 喜歡 中國 。 | 北京 是 首都 。"
    assert split(learn("北 京 是 首 都 。"), "北京是首都。") == "北 京 是 首 都 。"


def test_tokens_are_spelled_as_in_the_corpus():
    treebank = learn("`` Ada -LRB- 3 -RRB- left '' .")
    assert split(treebank, "“Jon (4) left”") == "`` Jon -LRB- 4 -RRB- left ''"


def test_a_stored_segmenter_splits_alike():
    text = "Mira Holt llegó a l'escola. Vive en Oslo."
    stored = Segmenter.from_json(json.loads(json.dumps(ANCORA.to_json())))
    assert stored.split(text) == ANCORA.split(text) != Segmenter().split(text)


@given(st.text() | st.text("Aa n't.\"_)北。1,[] \n\u00ad\u0301\u200d\u200b"))
def test_tokens_hold_every_visible_character_once_and_in_order(text):
    def seen(text):
        return [c for c in "".join(text.split()) if category(c) not in ("Cc", "Cf")]

    for segmenter in (Segmenter(), ANCORA, CHINESE):
        tokens = tokens_of(segmenter, text)
        pieces = [text[start:end] for _, start, end in tokens]
        assert seen("".join(pieces)) == seen(text)
        assert all(piece == piece.strip() != "" for piece in pieces)
        assert all(spelling for spelling, _, _ in tokens)


@pytest.mark.parametrize(("corpus", "least"), [("en_ewt", 0.97), ("zh_gsd", 0.65)])
def test_real_text_is_split_into_the_treebanks_own_tokens(shared_data, corpus, least):
    """The small test file is learned from, to save time; the benchmark uses the training file."""
    folder = shared_data / "ner" / corpus
    segmenter = Segmenter.learn(read_sentences(folder / "test.conllu.gz"))
    found = total = 0
    for sentence in SentenceStream(folder / "dev.conllu.gz", labelled=False):
        text, offsets = sentence.surface
        found += len({token[1:] for token in tokens_of(segmenter, text)} & set(offsets))
        total += len(offsets)
    assert found / total > least
