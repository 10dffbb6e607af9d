"""The shapes of spans, and what their offsets count."""

import json
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.finetune.commands.convert import convert
from entitype.formats.labelled import ReadOptions
from entitype.formats.output.sentences import write_jsonl
from tests.formats.labelled.strategies import corpora

TEXT = "We met Ada Berg in Oslo today."
SPANS = [(7, 15, "PER"), (19, 23, "location")]
ENTITIES = [("Ada Berg", "PER"), ("Oslo", "location")]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def each(make):
    return [make(start, end, kind, TEXT[start:end]) for start, end, kind in SPANS]


SHAPES = {
    "words first": each(lambda a, b, kind, words: [words, a, b, kind]),
    "words before the type": each(lambda a, b, kind, words: [a, b, words, kind]),
    "a pair in a list": each(lambda a, b, kind, _: [[a, b], kind]),
    "a pair in an object": each(lambda a, b, kind, w: {"name": w, "type": kind, "span": [a, b]}),
    "a length": each(lambda a, b, kind, _: {"offset": a, "length": b - a, "category": kind}),
    "capitals": each(lambda a, b, kind, _: {"BeginOffset": a, "EndOffset": b, "Type": kind}),
    "points": each(lambda a, b, kind, _: {"label": [kind], "points": [{"start": a, "end": b}]}),
    "a list for each key": dict(
        zip(("start", "end", "label"), zip(*SPANS, strict=True), strict=True)
    ),
    "pubannotation": each(lambda a, b, kind, _: {"span": {"begin": a, "end": b}, "obj": kind}),
    "by type": dict(each(lambda a, b, kind, _: (kind, [[a, b]]))),
    "by type and words": dict(each(lambda a, b, kind, words: (kind, {words: [[a, b]]}))),
    "in a group": {"sc": each(lambda a, b, kind, _: {"start": a, "end": b, "label": kind})},
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_gives_the_same_entities_without_a_warning(read, name):
    found = read(lines({"text": TEXT, "entities": SHAPES[name]}))
    assert (found.entities, found.findings.counts) == (ENTITIES, {})


@pytest.mark.parametrize("label", [None, "null", "", [], [None], "None"])
def test_a_span_without_a_type_is_no_entity_and_displaces_none(read, label):
    found = read(lines({"text": TEXT, "label": [[0, 15, label], *SPANS]}))
    assert (found.entities, found.findings.counts) == (ENTITIES, {"spans without a type": 1})


LENGTHS = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "lf": lambda text: len(text.replace("\r\n", "\n")),
    "utf-16-lf": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
    "crlf": lambda text: len(text.replace("\r\n", "\n").replace("\n", "\r\n")),
    "bytes": lambda text: len(text.encode()),
    "composed": lambda text: len(normalize("NFC", text)),
    "from-1": lambda text: len(text) + 1,
}


def counted(counting, top, *, inclusive=False, quoted=False):
    length, text = LENGTHS[counting], top + TEXT
    spans = each(
        lambda a, b, kind, words: {
            "start": length(top + TEXT[:a]),
            "end": length(top + TEXT[:b]) - inclusive,
            "label": kind,
            **({"text": words} if quoted else {}),
        }
    )
    return lines({"text": text, "spans": spans})


@given(
    counting=st.sampled_from(list(LENGTHS)),
    top=st.lists(st.sampled_from(["😀 ", "北 ", "\r\n", "\n", "e\u0301 ", "ø "])).map("".join),
    inclusive=st.booleans(),
)
def test_quoted_words_or_the_flags_settle_any_counting(read, counting, top, inclusive):
    assert read(counted(counting, top, inclusive=inclusive, quoted=True)).entities == ENTITIES
    content = counted(counting, top, inclusive=inclusive)
    assert read(content, offsets=counting, inclusive_ends=inclusive).entities == ENTITIES


@pytest.mark.parametrize("counting", list(LENGTHS)[:-1])
def test_the_edges_of_words_show_what_offsets_count(read, counting):
    found = read(counted(counting, "😀😀😀😀\r\nCafe\u0301 e\u0301 e\u0301\r\nso\n"))
    assert found.entities == ENTITIES
    assert bool(found.findings.counts) == (counting != "characters")


def test_a_text_without_spaces_is_settled_by_another_or_refused(read):
    chinese = lines({"text": "😀北京很大", "spans": [[2, 4, "LOC"]]})
    with pytest.raises(InputError, match="'京很' with --offsets characters, and '北京' with"):
        read(chinese)
    assert read(chinese + counted("utf-16", "😀 ")).entities == [("北 京", "LOC"), *ENTITIES]


@pytest.mark.parametrize(
    ("text", "span", "counting", "words"),
    [
        ("😀😀😀😀 Ada Eva left", [9, 12], "utf-16", "Ada"),
        ("ÅÅÅÅ Ada Eva left", [9, 12], "bytes", "Ada"),
        ("a\nb\nc\nd\nAda Eva left", [12, 15], "crlf", "Ada"),
        ("a\r\nb\r\nc\r\nd\r\nAda Eva left", [12, 15], "lf", "Eva"),
        ("我在北京工作已经很多年了呀", [6, 12], "bytes", "北 京"),
    ],
)
def test_two_countings_that_tie_on_different_words_need_a_flag(read, text, span, counting, words):
    content = lines({"text": text, "label": [[*span, "X"]]})
    with pytest.raises(InputError, match=f"--offsets characters, and .* --offsets {counting}[.,]"):
        read(content)
    assert read(content, offsets=counting).entities == [(words, "X")]


def naming(text, names, inclusive=False):
    spans = [[text.index(n), text.index(n) + len(n) - inclusive, "X"] for n in names.split("|")]
    return lines({"text": text, "label": spans})


def names_in(found):
    return "|".join(words.replace(" ", "") for words, _ in found.entities)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("李小明和王芳去了上海市。", "李小明|王芳|上海市"),
        ("山田太郎の故郷は京都", "山田太郎|京都"),
        ("He joined Orla(UK) today", "Orla(UK)"),
        ("She joined Orla Inc. in the U.S., I hear.", "Orla Inc.|U.S."),
    ],
)
def test_ends_that_stop_just_short_of_a_words_end_need_a_flag(read, text, names):
    content = naming(text, names, inclusive=True)
    with pytest.raises(InputError, match="--inclusive-ends"):
        read(content)
    assert names_in(read(content, inclusive_ends=True)) == names.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("你好\n她在北京工作很久", "北京"),
        ("李小明去了学校。", "李小明"),
        ("철수가 서울에 갔다.", "철수|서울"),
        ("東京は、大阪より大きい。", "東京|大阪"),
        ("He left Oslo, then Rome.", "Oslo|Rome"),
    ],
)
def test_a_shift_that_nothing_speaks_for_raises_no_doubt(read, text, names):
    assert names_in(read(naming(text, names))) == names


def test_inclusive_ends_show_where_each_character_is_a_token(read):
    def record(inclusive):
        spans = [[0, 3, "PER"], [4, 6, "PER"], [8, 11, "LOC"]]
        spans = [[start, end - inclusive, kind] for start, end, kind in spans]
        return lines({"tokens": list("李小明和王芳去了上海市。"), "entities": spans})

    with pytest.raises(InputError, match="--inclusive-ends"):
        read(record(True))
    assert names_in(read(record(True), inclusive_ends=True)) == "李小明|王芳|上海市"
    assert names_in(read(record(False))) == "李小明|王芳|上海市"


TOKENS = TEXT.replace(".", " .").split()


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (counted("characters", "", inclusive=True), "--inclusive-ends", {"inclusive_ends": True}),
        (counted("from-1", ""), "--offsets from-1", {"offsets": "from-1"}),
        (
            lines({"text": f"Wonderful{TEXT[2:]}", "label": [[2, 4, "PER"], [5, 6, "location"]]})
            * 2,
            "--offsets tokens",
            {"offsets": "tokens"},
        ),
        (
            lines({"tokens": TOKENS, "spans": SPANS}),
            "--offsets characters",
            {"offsets": "characters"},
        ),
        (
            lines(
                {"sentences": [["Hi"], TOKENS], "ner": [[], [[3, 4, "PER"], [6, 6, "location"]]]}
            ),
            "--inclusive-ends",
            {"inclusive_ends": True},
        ),
    ],
    ids=["inclusive", "from 1", "words", "characters", "DyGIE"],
)
def test_a_shift_is_never_guessed(read, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **options).entities[:2] == ENTITIES


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": TOKENS, "spans": [[2, 3, "PER"]]},
        {"tokenized_text": [token.lower() for token in TOKENS], "ner": [[2, 3, "PER"]]},
    ],
)
def test_token_spans_that_seem_to_stop_one_short_need_a_flag(read, record):
    with pytest.raises(InputError, match=r"--inclusive-ends; .* --offsets tokens"):
        read(lines(record))
    assert read(lines(record), inclusive_ends=True).sentences[0].entities == [(2, 4, "PER")]
    assert read(lines(record), offsets="tokens").sentences[0].entities == [(2, 3, "PER")]


def test_spans_that_fit_tokens_and_characters_need_a_flag_or_their_words(read):
    span = {"start": 0, "end": 2, "label": "X"}
    record = {"text": TEXT, "tokens": TOKENS, "spans": [span]}
    with pytest.raises(InputError, match="--offsets characters or --offsets tokens"):
        read(lines(record))
    for offsets, words in {"characters": "We", "tokens": "We met"}.items():
        assert read(lines(record), offsets=offsets).entities == [(words, "X")]
        quoting = {**record, "spans": [{**span, "text": words}]}
        assert read(lines(quoting)).entities == [(words, "X")]


def to_doccano(folder, content, **options):
    (folder / "in").write_text(content)
    convert.__wrapped__(folder / "in", "doccano", folder / "out", read=ReadOptions(**options))
    return list(map(json.loads, (folder / "out").read_text().splitlines()))


@pytest.mark.parametrize("columns", [{}, {"document": "id"}])
def test_ids_and_texts_reach_doccano_unchanged(tmp_path, columns):
    records = [
        {"id": "a-1", "text": " Ada  left Google.\r\nShe sang. ", "label": [[11, 17, "ORG"]]},
        {"id": 7, "text": "Cafe\u0301s don't.", "label": []},
    ]
    found = to_doccano(tmp_path, lines(*records), columns=columns)
    assert found == [record | {"offsets": "utf-16"} for record in records]


@given(sentences=corpora())
def test_doccano_shows_every_entity_and_its_records_read_back(read, tmp_path, sentences):
    def visible(entities):
        seen = (("".join(words.replace("\u200b", "").split()), kind) for words, kind in entities)
        return [(words, kind) for words, kind in seen if words]

    records = to_doccano(tmp_path, "".join(write_jsonl(sentences, "iob2")))
    entities = [(" ".join(s.tokens[a:b]), kind) for s in sentences for a, b, kind in s.entities]
    assert entities == [
        (record["text"].encode("utf-16-le")[2 * a : 2 * b].decode("utf-16-le"), kind)
        for record in records
        for a, b, kind in record["label"]
    ]
    assert visible(read(tmp_path / "out").entities) == visible(entities)
