from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, normalizers

from entitype.common.pieces import WordPieces
from entitype.common.words import split_sentences, split_words
from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.records import Article, Paragraph
from entitype.pipeline.shards.rows import RowCutter
from entitype.pipeline.shards.sentences import sentence_stops
from entitype.pipeline.shards.tally import Tally, join_digests
from entitype.pipeline.shards.vocabulary import train_vocabulary
from entitype.pipeline.shards.words import WordCutter
from tests.pipeline.labelling import Mention, as_columns, mention_columns

VOCABULARY = train_vocabulary(["Ada left Oslo . Dr. Berg's 3.5 km Norwegians 北京"] * 2, 100)
TOKENIZER = Tokenizer.from_str(VOCABULARY.serialized)
TOKENIZER.encode_special_tokens = True
LABELS = ["/a", "/b"]
WORDS = WordCutter(VOCABULARY)

fragments = st.sampled_from(
    [" ", " ", ". Ada ", "Oslo", "Norwegians", "3.5", "'s", "北京。", "[MASK]", "\u200b", "\xa0"]
) | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\n"), max_size=4)


@st.composite
def annotated_paragraphs(draw):
    text = "".join(draw(st.lists(fragments, max_size=40)))
    edges = sorted(draw(st.lists(st.integers(0, len(text)), max_size=12)))
    mentions = [
        Mention(
            start,
            end,
            draw(st.sampled_from(["name", "date"])),
            "link",
            *draw(st.sampled_from([("/a", 0), ("/b", 1)])),
        )
        if draw(st.integers(0, 3))
        else Mention(start, end, "name", "link", None)
        for start, end in pairwise(edges)
        if start < end and text[start:end] == text[start:end].strip() and draw(st.booleans())
    ]
    return Paragraph(text), mentions


def cut(annotated, max_pieces):
    return cut_articles([annotated], max_pieces)


def cut_articles(articles, max_pieces):
    cutter = RowCutter(WORDS, max_pieces)
    columns = as_columns(Article("T", [paragraph for paragraph, _ in one]) for one in articles)
    mentions = mention_columns(columns, [found for one in articles for _, found in one])
    return cutter.cut(columns, mentions)[0], cutter.overlong_mentions


def pieces_of(words):
    encodings = TOKENIZER.encode_batch(words, add_special_tokens=False)
    return [piece for one in encodings for piece in one.ids or [VOCABULARY.unknown_id]]


@given(st.lists(annotated_paragraphs(), min_size=1, max_size=4), st.sampled_from([24, 40, 512]))
def test_any_text_gives_spans_in_bounds_that_match_their_pieces(annotated, max_pieces):
    table, overlong = cut(annotated, max_pieces)
    found = []
    for position, row in enumerate(table.to_pylist()):
        text, pieces = row["text"], row["pieces"]
        words = [text[a:b] for a, b in zip(row["word_starts"], row["word_ends"], strict=True)]
        assert row["position"] == position
        assert 0 < len(pieces) <= max_pieces
        assert "".join(words) == "".join(text.split())
        edges = pairwise([*row["word_pieces"], len(pieces)])
        assert [pieces[a:b] for a, b in edges] == [pieces_of([w])[:max_pieces] for w in words]
        assert VOCABULARY.mask_id not in pieces
        assert row["sentence_ends"] == sorted({*row["sentence_ends"], len(words)} - {0})

        spans = sorted(row["mentions"] + row["untyped"], key=lambda span: span["start"])
        assert all(one["end"] <= next_["start"] for one, next_ in pairwise(spans))
        for span in spans:
            name = text[span["start"] : span["end"]]
            inside = [part[a:b] for part in name.split() for a, b in split_words(part)]
            assert pieces[span["piece_start"] : span["piece_end"]] == pieces_of(inside)
            first, last = (
                row["word_starts"].index(span["start"]),
                row["word_ends"].index(span["end"]),
            )
            assert not any(first < end <= last for end in row["sentence_ends"])
            found.append((name, LABELS[span["label"]] if "label" in span else None))

    whole = "".join(paragraph.text for paragraph, _ in annotated)
    assert "".join("".join(table["text"].to_pylist()).split()) == "".join(whole.split())
    given_mentions = [(p.text[m.start : m.end], m.type) for p, ms in annotated for m in ms]
    assert len(found) + overlong == len(given_mentions)
    assert overlong or found == given_mentions


@pytest.mark.parametrize(
    ("paragraphs", "expected"),
    [
        (["Ada left.", "Ada left.", "Ada left."], ["Ada left.\nAda left.", "Ada left."]),
        (["Ada left.", "Ada left. Ada left."], ["Ada left.", "Ada left. Ada left."]),
        (["Ada left. Ada left. Ada left."], ["Ada left. Ada left.", "Ada left."]),
        (["Ada " * 9 + "left"], ["Ada " * 7 + "Ada", "Ada left"]),
    ],
)
def test_a_row_ends_at_a_paragraph_else_at_a_sentence_else_at_a_word(paragraphs, expected):
    rows = cut([(Paragraph(text), []) for text in paragraphs], max_pieces=8)[0].to_pylist()
    assert [row["text"] for row in rows] == expected
    assert len({row["id"] for row in rows}) == len(rows)


@given(st.lists(annotated_paragraphs(), min_size=1, max_size=4), st.integers(1, 3))
def test_counts_and_digest_are_those_of_the_rows_however_they_are_batched(annotated, size):
    table, _ = cut([(Paragraph("Ada left."), []), *annotated], 24)
    whole, parts = Tally(), []
    whole.add(table)
    for at in range(0, len(table), size):
        parts.append(Tally())
        parts[-1].add(table.slice(at, size))
    assert join_digests(part.record() for part in parts) == join_digests([whole.record()])

    expected = dict.fromkeys(["words", "labelled_words", "name_words"], 0)
    for row in table.to_pylist():
        end = 0
        for word in row["text"].split():
            end = row["text"].index(word, end) + len(word)
            kinds = [
                m["kind"]
                for m in row["mentions"]
                if m["start"] < end and end - len(word) < m["end"]
            ]
            expected["words"] += 1
            expected["labelled_words"] += bool(kinds)
            expected["name_words"] += "name" in kinds
    assert {name: whole.record()["counts"][name] for name in expected} == expected


@given(st.lists(st.lists(annotated_paragraphs(), max_size=2), max_size=3))
def test_articles_give_the_same_rows_together_as_alone(articles):
    alone = [row for article in articles for row in cut(article, 24)[0].to_pylist()]
    assert cut_articles(articles, 24)[0].to_pylist() == alone


def test_the_digest_changes_with_every_field_of_a_row():
    def digest(row):
        tally = Tally()
        tally.add(pa.Table.from_pylist([row], table.schema))
        return tally.record()["digest"]

    def changed(value):
        if isinstance(value, dict):
            return [value | {name: new} for name in value for new in changed(value[name])]
        if isinstance(value, list):
            return [[new, *value[1:]] for new in changed(value[0])]
        return [f"{value}x" if isinstance(value, str) else type(value)(not value)]

    typed = Mention(0, 3, "name", "link", "/a", 0, ("/a",), "Ada")
    table, _ = cut(
        [(Paragraph("Ada left Oslo"), [typed, Mention(9, 13, "name", "link", None)])], 24
    )
    [row] = table.to_pylist()
    term = {"start": 4, "end": 8, "kind": "term", "entity": "Left", "type": "/a", "labels": ["b"]}
    row["open_mentions"] = [term]
    rows = [row, *changed(row)]
    assert len(set(map(digest, rows))) == len(rows)


signs = [*" .,!?…。！\"'“”»)(（」¿\n\x1c\xa0\u0301Aaǅ北1½٣", "Mr", "approx", "Sept", ". A", "3.5"]
signs += ["я", "’", "я'я", " der 2", " im XX", " 3. Mai", "डॉ", "د"]
prose = st.lists(st.sampled_from(signs), max_size=25).map("".join)


@settings(max_examples=500)
@given(prose)
def test_the_kernels_split_words_and_sentences_as_the_patterns_do(text):
    words = WORDS.cut(text, codes_of(text), np.zeros(0, int), 512)
    expected = [span for span in split_words(text) if not text[span[0]].isspace()]
    if "\x1c\u0301" not in text:  # a space to Python, and a sign with an accent to `regex`
        assert list(zip(words.starts, words.ends, strict=True)) == expected
    stops = [*sentence_stops(text, codes_of(text)), len(text)]
    ends = {len(text[:stop].rstrip()) for stop in stops} - {0}
    assert sorted(ends) == [end for _, end in split_sentences(text)]


def test_words_keep_their_pieces_when_the_cutter_has_met_too_many(monkeypatch):
    monkeypatch.setattr("entitype.pipeline.shards.words._CACHED_WORDS", 4)
    cutter = WordCutter(VOCABULARY)
    for text in ("Ada left", "Oslo Ada", "km Berg Ada Dr left Oslo", "left"):
        pieces = cutter.cut(text, codes_of(text), np.zeros(0, int), 512).pieces
        assert pieces.tolist() == pieces_of(text.split())


@pytest.mark.parametrize("change", [None, "uncased", "added"])
def test_plain_words_get_the_tokenizers_own_pieces(change):
    tokenizer = Tokenizer.from_str(VOCABULARY.serialized)
    if change == "uncased":
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    elif change == "added":
        tokenizer.add_tokens(["slo"])
    words = [
        "Ada",
        "Oslo",
        "北京",
        "Norwegians35",
        "left",
        "Q",
        "OsloQ",
        "3.5",
        "a" * 100,
        "a" * 101,
    ]
    expected = [tokenizer.encode(word, add_special_tokens=False).ids for word in words]
    vocabulary = WordPieces(tokenizer.to_str())
    assert [list(vocabulary.cut(word)) for word in words] == expected
