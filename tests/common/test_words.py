import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.words import split_sentences, split_words

TEXTS = st.text(st.sampled_from([*"aB1.,!?\"' \n\u00a0\u0301北。"]) | st.characters(codec="utf-8"))
ABBREVIATED = [
    "It grew (Fig. 3, Eq. 2 and Figs. 4-5), as Berg et al. (2019) found.| Lund agreed.",
    "The court cited Berg v. Lund and Roe v. The State.| It said no.",
    "Acme Inc. Chief Executive John S. Berg left Bolt Corp.| He is 60.",
    "It lacks kinase A.| The drug binds cyclin B.| It works on J. A. Berg and T. S. Lund.",
    "She left the U.S.| She met the U.S. First Army at 5 p.m.| Then she slept.",
    "It is 5 m.| Berg saw it, and so did I.| Lund joined the fund.| Berg met Phil.| Ada left.",
    "Das kostet 5 Mio. Euro bzw. 6 Mio. Dollar, vgl. Abb. 2.| Es sind 3 Mrd.| Die Firma zahlt.",
    "5 Mio. Euro",
    "Er las z. B. Die Zeit.| He read e.g. The Times.",
    "Er kam um 180 n. Chr. mit Otto I. (70) dort an.| 181 war er nicht mehr da.",
    "Vive en la Avda. Colón con el Gral. Ruiz.| Luego se fue.",
    "Hij woont in de gem. Utrecht en werkt bij dhr. Berg.| Zij niet.",
]


def cut(text, split):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize(
    "words",
    [
        "Oslo| |'|s| |4,200.5| |km|.",
        "Jean|-|Luc| |(|B52|)",
        "Zoe\u0308| |हिन्दी",
        "об'єкт| |п’ять| |'|це|'| |l|'|été| |ג'ירפה",
        "北|京|是|NASA|の|1990|年",
    ],
)
def test_words(words):
    parts = words.split("|")
    assert cut("".join(parts), split_words) == [part for part in parts if part != " "]


@pytest.mark.parametrize(
    "sentences",
    [
        "Dr. Berg met J. R. Lund in the U.S. Senate. |She left.",
        'He said "Go." |(They went.) |1990 came.',
        "It is 3.5 km, i.e. short. |¿Y qué? |¡Nada!",
        "北京是首都。|上海不是！|对吗？",
        "Am 3. Tag kam sie. |Sie starb 4. Mai 1950 mit 80. |Im 18. und 19. Saal hängt Nr. 7.",
        "Bei den XX. Spielen stand es 2:1. |April kam. |He was 17. |Then he left.",
        "Пришёл проф. Ивано\u0301в. |डॉ. शर्मा की किताब. |Fin",
        "A heading\n|and a line",
        *ABBREVIATED,
    ],
)
def test_sentences(sentences):
    parts = sentences.split("|")
    assert cut("".join(parts), split_sentences) == [part.strip() for part in parts]


@pytest.mark.parametrize("split", [split_words, split_sentences])
@given(TEXTS)
def test_every_visible_character_is_in_exactly_one_part(split, text):
    parts = cut(text, split)
    assert all(parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
