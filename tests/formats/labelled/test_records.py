"""JSON, sheets with a sentence a row, Parquet, data sets, i2b2 and brat."""

import csv
import io
import json
import re

import pytest

from entitype.common.errors import InputError

TOKENS = [["Ada", "Berg", "left", "."], ["Visit", "Oslo", "!"]]
TAGS = [["B-PER", "I-PER", "O", "O"], ["O", "B-LOC", "O"]]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
NUMBERS = [[NAMES.index(tag) for tag in tags] for tags in TAGS]
TEXTS = ["Ada Berg left.", "Visit Oslo!"]
CHARACTERS = [(0, 8, "PER"), (6, 10, "LOC")]
ENTITIES = [("Ada Berg", "PER"), ("Oslo", "LOC")]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def tagged(make):
    return [make(tokens, tags) for tokens, tags in zip(TOKENS, TAGS, strict=True)]


def marked(make):
    return [make(text, *span) for text, span in zip(TEXTS, CHARACTERS, strict=True)]


def task(text, start, end, kind, key="annotations"):
    value = {"start": start, "end": end, "text": text[start:end], "labels": [kind]}
    return {"data": {"body": text}, key: [{"result": [{"value": value}, {"type": "relation"}]}]}


def sheet(header, rows):
    quoted = (",".join('"' + str(cell).replace('"', '""') + '"' for cell in row) for row in rows)
    return "\n".join([header, *quoted])


PLAIN = tagged(lambda tokens, tags: {"tokens": tokens, "ner_tags": tags})
WORDS = [
    {"sentence_id": number, "word": word, "label": tag}
    for number, record in enumerate(PLAIN)
    for word, tag in zip(*record.values(), strict=True)
]
FORMS = {
    "lines": lines(PLAIN),
    "array": json.dumps(PLAIN, indent=2),
    "wrapped": json.dumps({"version": 1, "data": PLAIN}),
    "by columns": json.dumps({"tokens": TOKENS, "ner_tags": TAGS}),
    "pandas": json.dumps({"tokens": dict(enumerate(TOKENS)), "tags": dict(enumerate(TAGS))}),
    "other names": lines(tagged(lambda tokens, tags: {"a": tags, "b": tokens})),
    "chunks too": lines(
        tagged(lambda w, tags: {"Words": w, "chunk_tags": ["B-NP"] * len(w), "NER": tags})
    ),
    "strings": lines(tagged(lambda w, tags: {"text": " ".join(w), "labels": " ".join(tags)})),
    "stanza": json.dumps(
        tagged(lambda *lists: [{"text": w, "ner": t} for w, t in zip(*lists, strict=True)])
    ),
    "nltk": json.dumps(tagged(lambda *lists: list(zip(*lists, strict=True)))),
    "a word a record": lines(WORDS),
    "a word a row, by columns": json.dumps({key: [w[key] for w in WORDS] for key in WORDS[0]}),
    "token spans": lines(
        {"tokens": tokens, "text": text, "spans": [span]}
        for tokens, text, span in zip(TOKENS, TEXTS, [(0, 2, "PER"), (1, 2, "LOC")], strict=True)
    ),
    "doccano": lines(marked(lambda text, *span: {"text": text, "label": [span]})),
    "doccano with relations": lines(
        marked(
            lambda text, start, end, kind: {
                "text": text,
                "relations": [],
                "entities": [{"id": 1, "label": kind, "start_offset": start, "end_offset": end}],
            }
        )
    ),
    "spacy": json.dumps(marked(lambda text, *span: [text, {"entities": [span]}]), indent=1),
    "label studio": json.dumps(marked(task)),
    "pandas csv": sheet("tokens,ner_tags", zip(TOKENS, TAGS, strict=True)),
    "numpy csv": sheet(
        "tokens,ner_tags", tagged(lambda *lists: [str(x).replace("', '", "' '") for x in lists])
    ),
    "sentence csv": sheet("sentence,word_labels", tagged(lambda w, t: [" ".join(w), ",".join(t)])),
    "sentence tsv": "".join(tagged(lambda w, tags: f"{' '.join(w)}\t{' '.join(tags)}\n")),
    "offsets csv": sheet("text,label", marked(lambda text, *span: [text, [span]])),
    "spacy's pairs in a sheet": sheet(
        "text,annotations", marked(lambda text, *span: [text, {"entities": [span]}])
    ),
    "pandas' index": sheet(",tokens,ner_tags", zip((0, 1), TOKENS, TAGS, strict=True)),
    "pandas' index in JSON": lines({"": "0", **record} for record in PLAIN),
    "tuples": sheet("tokens,ner_tags", tagged(lambda *lists: map(tuple, lists))),
    "numpy's wrapped lines": sheet(
        "tokens,ner_tags", tagged(lambda *lists: [str(x).replace("', '", "'\n '") for x in lists])
    ),
    "numpy's arrays and strings": sheet(
        "tokens,ner_tags",
        tagged(
            lambda w, t: [f"array({w}, dtype='<U5')", re.sub("('.+?')", r"np.str_(\1)", str(t))]
        ),
    ),
    "numpy's objects": sheet(
        "text,spans",
        marked(
            lambda text, a, b, kind: [
                text,
                f"[{{'start': np.int64({a}), 'end': {b}.,\n 'label': '{kind}'}}]",
            ]
        ),
    ),
    "pandas' split": json.dumps(
        {"columns": ["tokens", "tags"], "index": [0, 1], "data": tagged(lambda *row: row)}
    ),
    "pandas' values": json.dumps(tagged(lambda *row: row)),
    "pandas' rows by index": json.dumps(dict(enumerate(PLAIN))),
    "pandas' table": json.dumps({"schema": {"fields": [{"name": "tokens"}]}, "data": PLAIN}),
    "texts by columns": json.dumps({"text": TEXTS, "label": [[span] for span in CHARACTERS]}),
    "pandas' texts": json.dumps(
        {"text": dict(enumerate(TEXTS)), "label": dict(enumerate([s] for s in CHARACTERS))}
    ),
    "a text and a list": json.dumps(marked(lambda text, *span: [text, [span]])),
    "tagged words": lines(
        tagged(
            lambda *lists: {"tokens": [{"word": w, "ner": t} for w, t in zip(*lists, strict=True)]}
        )
    ),
    "sentences of a document": json.dumps({"id": "a", "sentences": PLAIN}),
    "lists for each sentence": json.dumps({"sentences": TOKENS, "ner_tags": TAGS}),
    "pubtator": "".join(
        f"{n}|t|{text}\n{n}|a|\n{n}\t{a}\t{b}\t{text[a:b]}\t{kind}\n{n}\tCID\tD1\tD2\n"
        for n, (text, a, b, kind) in enumerate(marked(lambda *span: span))
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_sentences_without_a_warning(read, name):
    found = read(FORMS[name])
    assert (found.tokens, found.entities) == (TOKENS, ENTITIES)
    assert not found.findings.counts


@pytest.mark.parametrize("name", ["pandas csv", "sentence csv", "sentence tsv", "offsets csv"])
def test_markdowns_fences_are_no_rows(read, name):
    found = read(f"```csv\n{FORMS[name]}\n```\n")
    assert (found.tokens, found.entities, found.findings.counts) == (TOKENS, ENTITIES, {})


def test_sentences_of_3_900_and_0_tokens_are_three(read):
    found = read(lines({"tokens": ["a"] * n, "tags": ["B-X"] * n} for n in (3, 900, 0)))
    assert [len(tokens) for tokens in found.tokens] == [3, 900, 0]


def test_labels_are_found_where_most_records_have_none(read):
    records = [{"text": "Rain", "cats": ["dull"], "label": []}] * 5
    found = read(lines([*records, {"text": "Oslo", "cats": [], "label": [[0, 4, "LOC"]]}]))
    assert found.entities == [("Oslo", "LOC")]


def test_a_span_over_part_of_a_hyphenated_word_is_aligned(read):
    found = read(lines([{"text": "Oslo-based", "label": [[0, 4, "LOC"]]}]))
    assert found.entities == [("Oslo", "LOC")]


def test_no_sentence_ends_inside_an_entity_and_spaces_at_its_edges_are_trimmed(read):
    found = read(lines([{"text": "Ada saw Go! Go. She left.", "label": [[7, 14, "FILM"]]}]))
    assert found.tokens == [["Ada", "saw", "Go", "!", "Go", "."], ["She", "left", "."]]
    assert found.entities == [("Go ! Go", "FILM")]


def test_prodigy_keeps_its_own_tokens_and_counts_what_was_rejected(read):
    words = [{"text": "Oslo-based", "start": 0, "end": 10}, {"text": "Ada", "start": 11, "end": 14}]
    span = {"start": 11, "end": 14, "token_start": 1, "token_end": 1, "label": "PER"}
    record = {"text": "Oslo-based Ada", "tokens": words, "spans": [span]}
    found = read(lines([{**record, "answer": "accept"}, {**record, "answer": "reject"}]))
    assert (found.tokens, found.entities) == ([["Oslo-based", "Ada"]], [("Ada", "PER")])
    assert found.places("records that were not accepted") == ["line 2"]


@pytest.mark.parametrize(
    ("text", "spans", "kind", "entities"),
    [
        ("Oslofjord", [[0, 4, "LOC"]], "spans off the token grid", ["Oslo"]),
        ("Oslo Bank", [[0, 4, "LOC"], [0, 9, "ORG"]], "overlapping entities", ["Oslo Bank"]),
        ("Oslo", [[0, 4, "LOC"], [0, 4, "LOC"]], "entities listed twice", ["Oslo"]),
        ("a  b", [[1, 2, "LOC"]], "blank entities", []),
        (" ", [], "empty texts", []),
        ("Oslo", None, "records without labels", []),
        (
            "😀😀 Oslo",
            [{"start": 5, "end": 9, "label": "LOC", "text": "Oslo"}],
            "spans in UTF-16 units",
            ["Oslo"],
        ),
    ],
)
def test_no_span_is_changed_or_dropped_silently(read, text, spans, kind, entities):
    found = read(lines([{"text": "Ada", "label": [[0, 3, "PER"]]}, {"text": text, "label": spans}]))
    assert [words for words, _ in found.entities[1:]] == entities
    assert found.findings.counts == {kind: 1}
    assert found.places(kind) == ["line 2"]


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            lines({"tokens": w, "ner_tags": n} for w, n in zip(TOKENS, NUMBERS, strict=True)),
            "--labels",
            {"labels": ",".join(NAMES)},
        ),
        (
            json.dumps(marked(lambda *span: task(*span, key="predictions"))),
            "--use-predictions",
            {"use_predictions": True},
        ),
        (
            lines(
                {"tokenized_text": tokens, "ner": [span]}
                for tokens, span in zip(TOKENS, [(0, 1, "PER"), (1, 1, "LOC")], strict=True)
            ),
            "--inclusive-ends",
            {"inclusive_ends": True},
        ),
        (
            lines(tagged(lambda w, tags: {"tokens": w, "gold": tags, "guess": tags[::-1]})),
            "--columns tag=gold or --columns tag=guess",
            {"columns": "tag=gold"},
        ),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(read, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **options).entities == ENTITIES


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"tokens": ["a", "b"], "ner_tags": ["O"]}', "2 tokens, but"),
        ('{"tokens": ["a"]}', '"ner_tags" is missing'),
        ('{"tokens": [["a"]], "ner_tags": ["O"]}', "neither a word nor a tag"),
        ('{"tokens": ["a"], "ner_ta', "not valid JSON"),
        ("7", "no record"),
    ],
)
def test_a_broken_record_is_refused_with_its_line(read, last, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read(lines(PLAIN) + last)


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ([0, 9, "LOC"], "beyond the text"),
        ([3, 1, "LOC"], "no span"),
        ([0, 4, 17], "no name"),
        ({"start": 2, "end": 4, "label": "LOC", "text": "Oslo"}, "'lo', not 'Oslo'"),
        ({"start": 0, "end": 4}, "no span"),
    ],
)
def test_a_wrong_span_is_refused(read, span, message):
    with pytest.raises(InputError, match=message):
        read(lines([{"text": "Oslo", "label": [span]}]))


def exported(data, *values):
    return json.dumps([{"data": data, "annotations": [{"result": [{"value": v} for v in values]}]}])


def test_label_studios_taxonomy_types_a_span_that_has_no_label(read):
    values = [
        {"start": 0, "end": 3, "labels": ["PER"]},
        {"start": 0, "end": 3, "taxonomy": [["Singer"]]},
        {"start": 9, "end": 13, "taxonomy": [["Place", "City"]]},
    ]
    found = read(exported({"text": "Ada left Oslo."}, *values))
    assert found.entities == [("Ada", "PER"), ("Oslo", "Place/City")]


def test_label_studios_spans_in_a_page_are_found_in_its_text(read):
    page = "<h1>Oslo</h1><p><b>Ada</b> &amp; Jon left Oslo.</p>"
    paths = {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]", "startOffset": 0}
    oslo = paths | {"text": "Oslo", "hypertextlabels": ["LOC"]}
    ada = paths | {"text": "Ada", "hypertextlabels": ["PER"]}
    found = read(exported({"html": page}, ada, oslo | {"globalOffsets": {"start": 19, "end": 23}}))
    assert found.tokens == [["Oslo"], ["Ada", "&", "Jon", "left", "Oslo", "."]]
    assert [sentence.entities for sentence in found.sentences] == [
        [],
        [(0, 1, "PER"), (4, 5, "LOC")],
    ]
    with pytest.raises(InputError, match="'Oslo' has no one place"):
        read(exported({"html": page}, oslo))


@pytest.mark.parametrize("path", ["/data/upload/1/a b.txt", "s3://notes/a", "upload/12/a.txt"])
def test_label_studios_path_of_a_file_is_no_text(read, path):
    with pytest.raises(InputError, match="the path of a file"):
        read(exported({"text": path}, {"start": 0, "end": 3, "labels": ["PER"]}))


def test_labelled_records_have_their_text_where_records_to_tag_do(read):
    records = marked(lambda text, *span: {"document": "a.pdf", "body": text, "label": [span]})
    assert read(lines(records)).entities == ENTITIES


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n"Ada said \\"no\\"","[[0,3,\\"PER\\"]]"\n',
        'word,tag\nAda,B-PER\nsaid,O\n"\\"",O\nno,O\n"\\"",O\n',
    ],
)
def test_sparks_labelled_sheets_are_read(read, content):
    found = read(content)
    assert (found.tokens, found.entities) == ([["Ada", "said", '"', "no", '"']], [("Ada", "PER")])


@pytest.fixture(scope="module")
def dataset():
    import datasets

    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")),
        pos_tags=datasets.List(datasets.ClassLabel(names=["N", "V", "X", "Y"])),
        ner_tags=datasets.List(datasets.ClassLabel(names=NAMES)),
    )
    columns = {"tokens": TOKENS, "pos_tags": NUMBERS, "ner_tags": NUMBERS}
    return datasets.Dataset.from_dict(columns, features)


def test_parquet_carries_the_names_of_its_labels(read, dataset, tmp_path):
    dataset.to_parquet(tmp_path / "data")
    found = read(tmp_path / "data")
    assert (found.entities, found.sentences[0].pos) == (ENTITIES, ["V", "X", "N", "N"])
    with pytest.raises(InputError, match="no whole Parquet file"):
        read((tmp_path / "data").read_bytes()[:-20])


def test_a_saved_data_set_is_read_by_its_split(read, dataset, tmp_path):
    import datasets

    datasets.DatasetDict(train=dataset, test=dataset.select([1])).save_to_disk(tmp_path / "d")
    assert read(tmp_path / "d:train").entities == read(tmp_path / "d/train").entities == ENTITIES
    assert read(tmp_path / "d:test").entities == ENTITIES[1:]
    with pytest.raises(InputError, match=r"splits: .*d:train, .*d:test"):
        read(tmp_path / "d")


def test_a_folder_laid_out_like_a_hub_repository_is_read_by_its_split(
    read, dataset, tmp_path, monkeypatch
):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    for split in ("train", "test"):
        dataset.to_parquet(tmp_path / "d" / "data" / f"{split}-00000-of-00001.parquet")
    assert read(tmp_path / "d:test").entities == ENTITIES
    with pytest.raises(InputError, match="several splits"):
        read(tmp_path / "d")


def test_spacys_training_json_gives_documents_with_their_trees(read):
    words = [("Ada", "NE", 1, "U-PER"), ("ging", "VVFIN", 0, "O"), ("heim", "ADV", -1, "O")]
    tokens = [dict(zip(("orth", "tag", "head", "ner"), word, strict=True)) for word in words]
    paragraph = {"raw": "Ada ging heim", "sentences": [{"tokens": tokens}], "entities": []}
    found = read(json.dumps([{"id": n, "paragraphs": [paragraph] * n} for n in (2, 0, 1)]))
    assert found.entities == [("Ada", "PER")] * 3
    assert [sentence.document for sentence in found.sentences] == [0, 0, 1]
    assert (found.sentences[0].heads, found.sentences[0].pos) == ([2, 0, 2], ["NE", "VVFIN", "ADV"])


def test_spacys_documents_keep_their_own_tokens_and_sentences(read):
    tokens = [{"start": a, "end": b, "tag": "NE"} for a, b in [(0, 8), (9, 12), (13, 17)]]
    record = {"text": "Oslo-bor Ada gikk", "tokens": tokens, "ents": []}
    record["sents"] = [{"start": 0, "end": 8}, {"start": 9, "end": 17}]
    assert read(lines([record])).tokens == [["Oslo-bor"], ["Ada", "gikk"]]
    record["ents"] = [{"start": 9, "end": 12, "label": "PER"}]
    assert read(lines([record])).entities == [("Ada", "PER")]


@pytest.mark.parametrize("empty", [None, [], {}, ["", {"entities": []}]])
@pytest.mark.parametrize("write", [lines, json.dumps, lambda all: json.dumps({"annotations": all})])
def test_empty_records_are_counted_wherever_they_stand(read, empty, write):
    first, second = marked(lambda text, *span: [text, {"entities": [span]}])
    found = read(write([empty, first, empty, second]))
    assert (found.entities, found.findings.counts.total()) == (ENTITIES, 2)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("top", ["Dear all, hello\n\n```\n# O\n", "\r\n", "so it goes on\n" * 600])
def test_a_sheets_cell_may_hold_many_lines(read, separator, top):
    rows = marked(lambda text, a, b, kind: [top + text, [[len(top) + a, len(top) + b, kind]]])
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([["text", "label"], *rows])
    found = read(content.getvalue())
    assert (found.entities, found.findings.counts) == (ENTITIES, {})


def test_a_list_that_numpy_shortened_is_refused(read):
    with pytest.raises(InputError, match=r"line 2: .* no whole list"):
        read("tokens,tags\n['a' ... 'z'],['O' ... 'O']\n")


def test_pubtator_counts_through_title_and_abstract_and_refuses_a_stray_line(read):
    content = "7|t|On flu\n7|a|Take aspirin.\n7\t12\t19\taspirin\tChemical\tD1\n"
    found = read(content)
    assert found.tokens == [["On", "flu"], ["Take", "aspirin", "."]]
    assert found.entities == [("aspirin", "Chemical")]
    with pytest.raises(InputError, match="line 4"):
        read(content + "8\t3\t6\tflu\tDisease\n")


def test_pubtator_may_leave_out_the_quotation_marks_of_a_mention(read):
    assert read('7|t|A "flu" case\n7\t2\t12\t flu  case\tX\n').entities == [('" flu " case', "X")]


NOTE = """<?xml version="1.0" encoding="UTF-8" ?>
<deIdi2b2>
<TEXT><![CDATA[

Seen by Ada
Berg in Tromsø <today>.]]></TEXT>
<TAGS>
<NAME id="P0" start="10" end="18" text="Ada Berg" TYPE="DOCTOR" comment="" />
<LOCATION id="P1" start="22" end="28" text="Tromsø" TYPE="CITY" comment="" />
</TAGS>
</deIdi2b2>"""


def test_a_folder_of_i2b2_notes_gives_a_document_each(read, tmp_path):
    (tmp_path / "1.xml").write_text(NOTE)
    (tmp_path / "2.xml").write_bytes(NOTE.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "notes.pdf").write_text("")
    found = read(tmp_path)
    assert found.entities == [("Ada Berg", "DOCTOR"), ("Tromsø", "CITY")] * 2
    assert [sentence.document for sentence in found.sentences] == [0, 1]
    assert found.findings.counts == {"files of another kind": 1}


def test_brat_counts_the_carriage_returns_of_its_text(read, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Rain.\r\nAda left Oslo.")
    (tmp_path / "a.ann").write_text("T1\tPER 7 10\tAda\nR1\tIn Arg1:T1\nT2\tLOC 16 20\tOslo\n")
    (tmp_path / "b.txt").write_text("Nothing here.")
    (tmp_path / "b.ann").write_text("")
    assert read(tmp_path / "a.ann").entities == [("Ada", "PER"), ("Oslo", "LOC")]
    assert [sentence.document for sentence in read(tmp_path).sentences] == [0, 0, 1]


def test_the_language_is_taken_off_the_tokens_of_records(read):
    record = {"tokens": ["en:Ada", "en:left", "en:Oslo"], "ner_tags": ["B-PER", "O", "B-LOC"]}
    found = read(json.dumps(record))
    assert found.tokens == [["Ada", "left", "Oslo"]]
    assert found.findings.counts == {"files with marks on their words": 1}
