"""Tables with a word in each row."""

import gzip
from itertools import permutations

import pytest

from entitype.common.errors import InputError
from entitype.formats.labelled.formats import format_of_lines

ROWS = [
    [
        ("Ada", "NNP", "B-PER"),
        ("Berg", "NNP", "I-PER"),
        ("said", "VBD", "O"),
        (",", ",", "O"),
        ('"', "``", "O"),
        ("visit", "VB", "O"),
        ("Tromsø", "NNP", "B-LOC"),
        (";", ":", "O"),
        ('"', "''", "O"),
    ],
    [("The", "DT", "O"), ("#", "SYM", "O"), ("of", "IN", "O"), ("Orla", "NNP", "B-ORG")],
]
TOKENS = [[word for word, _, _ in sentence] for sentence in ROWS]
ENTITIES = [("Ada Berg", "PER"), ("Tromsø", "LOC"), ("Orla", "ORG")]


def table(row, between="\n", top=""):
    """`row` is a format with the fields word, pos, tag, n (of the word) and s (of the sentence)."""
    sentences = [
        "".join(
            row.format(word=word, pos=pos, tag=tag, n=n, s=s, csv=quoted(word)) + "\n"
            for n, (word, pos, tag) in enumerate(sentence, 1)
        )
        for s, sentence in enumerate(ROWS, 1)
    ]
    return top + between.join(sentences)


def quoted(word):
    return '"' + word.replace('"', '""') + '"' if word in ',;"' else word


CLEAN = table("{word}\t{tag}")
LAYOUTS = {
    "spaces": table("{word} {tag}"),
    "aligned": table("{word:12} {pos:6}\t{tag} "),
    "chunks before": table("{word} {pos} I-NP {tag}", top="-DOCSTART- -X- -X- O\n\n"),
    "chunks after": table("{word} {tag} B-NP"),
    "token numbers": table("{n}\t{word}\t{tag}"),
    "token numbers and no empty lines": table("{n} {word} {tag}", between=""),
    "sentence ids and no empty lines": table("s{s}\t{word}\t{tag}", between=""),
    "offsets": table("note-1\t{n}0\t{n}5\t{word}\t{tag}"),
    "comments": table("{word} {tag}", "\n# id = 2\n# to do: check O\n", "# made in Oslo\n"),
    "header": table("{word}\t{tag}", top="Token\tLabel\n"),
    "repeated header": table("{word}\t{tag}", "\nword\ttag\n", "word\ttag\n"),
    "lines of spaces": table("{word}\t{tag}", between="\t\n  \n\n"),
    "trailing tabs": table("{word}\t{tag}\t\t", between="\t\t\t\n"),
    "csv": table("{csv},{tag}", ",\n", "word,tag\n"),
    "csv without a header": table("{csv},{tag}", ",\n"),
    "csv without quotes": table("{word},{tag}"),
    "csv with spaces": table("{csv}, {tag}", top="word, tag\n"),
    "semicolons": table("{s};{csv};{tag}", "", "sep=;\nsentence_id;words;labels\n"),
    "all quoted": table('"{s}.0","{word}","{tag}"', "", '"sent","word","tag"\n').replace(
        '"""', '""""'
    ),
    "lower case": CLEAN.replace("B-", "b-").replace("I-", "i-").replace("\tO\n", "\to\n"),
    "a sentence a line": table("{word}|{pos}|{tag}").replace("\n", " ").replace("  ", "\n"),
    "slashes": table("{word}/{tag}").replace("\n", " ").replace("  ", "\n"),
    "quoted tabs": table("{csv}\t{tag}", "\t\n"),
    "tags in MISC": table("{n}\t{word}\t_\t{pos}\t_\t_\t0\troot\t_\tSpaceAfter=No|name={tag}"),
    **{
        f"MISC as {misc}": table("{n}\t{word}\t_\t{pos}\t_\t_\t0\troot\t_\t" + misc)
        for misc in ("A=b name={tag}", "NER={tag}, A=b", "A=b c | NER = {tag}", "A=b {tag}")
    },
    "ends marked in MISC": table("{word}\t{tag}\t_", top="TOKEN\tNE-COARSE-LIT\tMISC\n").replace(
        "_\n\n", "NoSpaceAfter|EndOfSentence\n"
    ),
    "ends marked by PySBD": table("{word}\t{tag}\t_", top="TOKEN\tNE\tMISC\n").replace(
        "_\n\n", "PySBDSegment\n"
    ),
    "in Markdown's fences": f"```conll\n{CLEAN}```\n",
    "pandas' exploded lists": table("{s},{csv},{tag}", "", ",tokens,ner_tags\n"),
    "pandas' index without a header": "".join(
        f"{number}\t{row}\n"
        for number, row in enumerate(table("{s}\t{word}\t{tag}", "").splitlines())
    ),
    "ends marked by rows": table("{word}\t{tag}", "</s>\n<s>\n", "<s>\n"),
    "tags as MISC": table("{n}\t{word}\t_\t_\t{pos}\t_\t_\t_\t_\t{tag}"),
    "any key in MISC": table("{n}\t{word}\t_\t{pos}\t_\tCase=O\t0\troot\t_\tKind={tag}"),
    "plus": table("{tag}\t{word}", top="# global.columns = CONLL:NER FORM\n"),
    "suffixes": CLEAN.replace("B-PER", "PER_B")
    .replace("I-PER", "PER_I")
    .replace("B-LOC", "LOC-B")
    .replace("B-ORG", "b-ORG"),
    "bare types": CLEAN.replace("B-", "").replace("I-", ""),
    **{
        " ".join(order): table("\t".join(f"{{{name}}}" for name in order))
        for order in permutations(["word", "pos", "tag"])
    },
}
SAVED = {
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "latin-1": CLEAN.encode("latin-1"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "python's csv on windows": CLEAN.replace("\n", "\r\r\n").encode(),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "spaces in cells": table(" {word} \t {tag} ").encode(),
    "no last line end": CLEAN.rstrip().encode(),
}


@pytest.mark.parametrize("name", [*LAYOUTS, *SAVED])
def test_every_layout_and_encoding_gives_the_same_sentences_without_a_warning(read, name):
    found = read({**LAYOUTS, **SAVED}[name])
    assert (found.tokens, found.entities) == (TOKENS, ENTITIES)
    assert not found.findings.counts


def test_a_hashtag_and_a_hash_are_tokens(read):
    assert read("#Oslo B-LOC\n# O\n").tokens == [["#Oslo", "#"]]


def test_conllu_comments_are_no_tokens_even_without_an_equals_sign(read):
    row = "1\t#\t_\tX\t_\t_\t0\troot\t_\tNER=B-LOC\n"
    found = read(f"# text = # O\n# split this sentence in two\n{row}\n#\n{row}")
    assert found.tokens == [["#"], ["#"]]


def test_a_word_that_is_a_usual_header_is_still_a_word(read):
    assert read("1\tsentence\tsentence\tX\t_\t_\t0\troot\t_\tNER=O\n").tokens == [["sentence"]]


def test_accents_are_composed_however_they_were_saved(read):
    assert read("Leo\u0301n B-Regio\u0301n\n").entities == [("León", "Región")]


def test_a_space_belongs_to_the_word_where_tabs_part_the_columns(read):
    assert read("New York\tB-LOC\r\n").entities == [("New York", "LOC")]


def test_invisible_characters_are_tokens(read):
    tokens = ["Ada", "\u200b", "\u00ad", "\u00a0", "\u3000", "\u2028", "Oslo"]
    assert read("".join(f"{token} O\n" for token in tokens)).tokens == [tokens]


@pytest.mark.parametrize("tags", ["U-LOC U-LOC", "I-LOC B-LOC", "S-LOC S-LOC"])
def test_neighbouring_entities_stay_apart(read, tags):
    first, second = tags.split()
    found = read(f"Oslo {first}\nLyon {second}\n")
    assert found.entities == [("Oslo", "LOC"), ("Lyon", "LOC")]


def test_quotation_marks_that_are_words_do_not_wrap_cells(read):
    rows = [f"{n}\t{w}\t{w}\tX\t_\t_\t0\troot\t_\tNER=B-X\n" for n, w in enumerate('"a"', 1)]
    assert read("".join(rows)).tokens == [['"', "a", '"']]
    assert read('"Rain"\tB-WORK\nfell\tO\n').tokens == [['"Rain"', "fell"]]


def test_a_sentence_id_on_the_first_row_alone_names_the_whole_sentence(read):
    found = read(
        "Sentence #,Word,POS,Tag\nSentence: 1,Ada,NNP,B-per\n,left,VBD,O\n"
        "Sentence: 2,None,NN,O\n,,,\n,Oslo,NNP,B-geo\n"
    )
    assert found.tokens == [["Ada", "left"], ["None", "Oslo"]]
    assert found.sentences[1].pos == ["NN", "NNP"]


def test_the_row_numbers_that_pandas_adds_are_no_word_numbers(read):
    found = read(",sentence_id,word,tag\n0,0,Ada,B-PER\n1,0,left,O\n2,1,Oslo,B-LOC\n")
    assert (found.tokens, found.findings.counts) == ([["Ada", "left"], ["Oslo"]], {})


def test_documents_are_numbered_whether_markers_lead_or_trail(read):
    one = "Ada B-PER\n\n"
    marker = "-DOCSTART- O\n\n"
    for content in (marker + one + one + marker + one, one + one + marker + one + marker):
        assert [sentence.document for sentence in read(content).sentences] == [0, 0, 1]
    assert read(one).sentences[0].document is None


def test_ranges_and_empty_nodes_are_no_tokens(read):
    [sentence] = read(
        "1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tde\t_\tADP\t_\t_\t3\tcase\t_\t_\n"
        "2\tel\t_\tDET\t_\t_\t3\tdet\t_\t_\n"
        "2.1\tgone\t_\tVERB\t_\t_\t_\t_\t_\t_\n"
        "3\tEbro\t_\tPROPN\t_\t_\t0\troot\t_\tNE=S-LOC\n"
    ).sentences
    assert (sentence.tokens, sentence.heads) == (["de", "el", "Ebro"], [3, 3, 0])
    assert (sentence.pos, sentence.relations) == (["ADP", "DET", "PROPN"], ["case", "det", "root"])
    assert sentence.entities == [(2, 3, "LOC")]


def test_trees_are_found_in_plain_columns(read):
    rows = "1 Ada NNP 2 nsubj B-PER\n2 left VBD 0 root O\n3 Oslo NNP 2 obj B-LOC\n"
    [sentence] = read(rows).sentences
    assert (sentence.heads, sentence.relations) == ([2, 0, 2], ["nsubj", "root", "obj"])


def test_conll_2012_has_its_entities_in_the_eleventh_of_many_bracket_columns(read):
    found = read(
        "#begin document (a/b); part 000\n"
        "a/b 0 0 Orla  NNP (TOP(S(NP* -     -  - - (ORG* (ARG0* (1\n"
        "a/b 0 1 Bank  NNP *)         -     -  - - *)    *)     1)\n"
        "a/b 0 2 fell  VBD (VP*)))    fall  01 - - *     (V*)   -\n\n"
        "a/b 0 0 Oslo  NNP (TOP*)     -     -  - - (GPE) -\n\n"
        "#end document\n"
    )
    assert found.entities == [("Orla Bank", "ORG"), ("Oslo", "GPE")]
    assert found.sentences[0].pos == ["NNP", "NNP", "VBD"]
    assert not found.findings.counts


SEMEVAL = "#begin document a.xml\n" + "".join(
    f"{n}\t{word}\t_\t_\tn\tn\t_\t_\t{head}\t{head}\tsn\tsn\t{entity}\t_\t_\t_\t_\n"
    for n, (word, head, entity) in enumerate(
        [("Ada_Berg", 2, "(org|(person)"), ("SA", 0, "org)"), ("de", 2, "_"), ("Reus", 3, "(loc)")],
        1,
    )
)


def test_semeval_keeps_the_shortest_of_nested_entities_and_counts_the_others(read):
    found = read(SEMEVAL)
    assert found.entities == [("Ada_Berg", "person"), ("Reus", "loc")]
    assert found.sentences[0].heads == [2, 0, 2, 3]
    assert found.findings.counts == {"overlapping entities": 1}
    assert read(SEMEVAL, nested="longest").entities[0] == ("Ada_Berg SA", "org")


def test_entities_that_start_far_down_are_not_lost_to_a_chunk_column(read):
    found = read("a DT I-NP O\nb NN I-NP O\n\n" * 4000 + "Oslo NNP I-NP I-LOC\n")
    assert found.entities == [("Oslo", "LOC")]


def test_a_sparse_inner_level_is_left_out_with_a_finding(read):
    found = read("FC B-ORG O\nOrla I-ORG B-LOC\nII I-ORG O\nwon O O\n")
    assert found.entities == [("FC Orla II", "ORG")]
    assert found.findings.counts == {"nested levels": 1}


@pytest.mark.parametrize(
    ("content", "kind", "line"),
    [
        ("Ada B-PER\nleft\nOslo B-LOC\n", "words without a tag", 2),
        ("Ada B-PER\nleft O\nNew York B-LOC\n", "words that hold the separator", 3),
        ("Ada\tB-PER\nleft\tO\tsure?\nOslo\tB-LOC\n", "rows with extra cells", 2),
        ("Ada\tB-PER\n\tO\nOslo\tB-LOC\n", "empty words", 1),
        ("Ada B-PER\nleft 0\nOslo B-LOC\n", "zeros in place of O", 2),
        ("Ada B-PER\nleft O\nOslo I-LOC\n", "bad tag sequences", 3),
        ("Ada S-PER\nleft O\nOslo B-LOC\n", "bad tag sequences", 3),
        ("My corpus,\nword,tag\nAda,B-PER\nleft,O\nOslo,B-LOC\n", "rows above the header", 1),
        ("sana\tluokka\nAda\tB-PER\nleft\tO\nOslo\tB-LOC\n", "title rows", 1),
        ("Ada B-PER\nleft O\nOslo B-per\n", "types that differ only in spelling", 1),
        ("Ada\tB-PER\n#NAME?\tO\nOslo\tB-LOC\n", "words that a spreadsheet destroyed", 2),
    ],
)
def test_what_is_mended_is_reported_with_its_line(read, content, kind, line):
    found = read(content)
    assert found.findings.counts == {kind: 1}
    assert found.places(kind) == [f"line {line}"]
    assert (len(found.tokens[0]), len(found.entities)) == (3, 2)


@pytest.mark.parametrize(
    ("row", "entity"),
    [
        ("Old Town NNP B-NP B-LOC", ("Old Town", "LOC")),
        ("Malcolm X NNP B-NP B-PER", ("Malcolm X", "PER")),
        ("Ulysses NNP B-NP B-WORK OF ART", ("Ulysses", "WORK OF ART")),
        ("Peer Gynt NNP B-NP B-Work of art", ("Peer Gynt", "Work of art")),
        ("Oslo NNP B-NP B-LOC Q585", ("Oslo", "LOC")),
        ("Oslo NNP B-NP B-LOC 0.98", ("Oslo", "LOC")),
        ("Oslo NNP B-NP B-LOC B-ORG", ("Oslo", "LOC")),
    ],
)
def test_extra_cells_go_to_the_word_the_type_or_neither(read, row, entity):
    found = read(f"{row}\n" * 3 + "May NNP B-NP O\nfell VBD B-VP O\n")
    assert found.entities == [entity] * 3
    assert found.tokens[0][3:] == ["May", "fell"]
    assert found.findings.counts


def test_a_word_with_a_space_may_follow_its_tag(read):
    assert read("O in\nO the\nB-LOC Old Town\nO today\n").entities == [("Old Town", "LOC")]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("北0 京1 有0 20 51 区0", "北 京 有 2 5 区"),
        ("no:Oslo no:: no:by", "Oslo : by"),
        ("A0 B1 C2", "A0 B1 C2"),
        ("Å380 B747 F16", "Å380 B747 F16"),
    ],
)
def test_only_a_position_or_language_on_every_word_is_taken_off(read, words, expected):
    assert read("".join(f"{word}\tB-X\n" for word in words.split())).tokens == [expected.split()]


def test_a_marked_end_never_parts_an_entity_and_an_id_starts_a_document(read):
    rows = "M.\tB-PER\tEndOfSentence\nBerg\tI-PER\tEndOfSentence\nRain\tO\t_\n"
    found = read("".join(f"# hipe:document_id = {name}\n{rows}\n" for name in "aab"))
    assert found.tokens == [["M.", "Berg"], ["Rain"]] * 3
    assert [sentence.document for sentence in found.sentences] == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("ids", ["121212", "112211", "122121", "111221"])
def test_rows_of_a_sentence_that_lie_apart_are_refused(read, ids):
    rows = zip(ids, ["Ada", "Jon", "Berg", "left", "us", "."], strict=True)
    with pytest.raises(InputError, match="Sort the rows by sentence"):
        read("sentence,word,tag\n" + "".join(f"{s},{word},B-X\n" for s, word in rows))


def test_ids_that_lie_apart_in_the_first_column_need_no_header_to_be_refused(read):
    with pytest.raises(InputError, match="Sort the rows by sentence"):
        read("7,Ada,B-PER\n8,Jon,B-PER\n7,left,O\n8,came,O\n7,.,O\n")


def test_sentence_ids_may_start_again_after_whole_sentences(read):
    rows = "1,Ada,B-PER\n1,.,O\n2,Rain,O\n2,.,O\n"
    found = read("sentence,word,tag\n" + rows * 3)
    assert (len(found.tokens), found.findings.counts) == (6, {"sentence ids used again": 2})


@pytest.mark.parametrize("tag", ["B-null", "null", "I-None", "nan"])
def test_a_tag_that_names_no_type_marks_no_entity(read, tag):
    found = read(f"Ada B-PER\nleft O\nus O\nOslo {tag}\n")
    assert (found.entities, found.places("tags without a type")) == ([("Ada", "PER")], ["line 4"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We rode the B-Line\nHe won the U-Cup", "text"),
        ("Her blood is O\nHe takes vitamin B-Complex", "text"),
        ("Ada B-PER\nBerg I-PER", "columns"),
        ("Ada NNP B-Person\nleft VBD O", "columns"),
        ("Ada ada noun B-PER\n" + "left leave verb O\n" * 5, "columns"),
    ],
)
def test_prose_that_ends_like_a_tag_is_no_table(text, expected):
    assert format_of_lines(text.splitlines()) == expected


def test_a_lost_row_costs_the_tree_and_not_the_words(read):
    row = "{}\tw\t_\tX\t_\t_\t{}\tdep\t_\tNER=B-X\n"
    found = read(row.format(1, 0) + row.format(3, 1) + "\n" + row.format(1, 7))
    assert [sentence.heads for sentence in found.sentences] == [None, None]
    assert found.places("sentences with misnumbered words") == ["line 2"]
    assert found.places("broken trees") == ["line 4"]


@pytest.mark.parametrize(
    ("content", "message", "options", "entities"),
    [
        ("Ada B-PER B-LOC\nleft O O\n", "--columns tag=2 or", {"columns": "tag=-1"}, ["LOC"]),
        ("Ada 1\nleft 0\nus 0\n", "--labels", {"labels": "O,B-PER"}, ["PER"]),
        ("Ada PER\nat O\na@b.no E-MAIL\n", "--plain-tags", {"plain_tags": True}, ["PER", "E-MAIL"]),
        ("Ada NNP\nleft VBD\n", "--columns tag=none", {"columns": "tag=none"}, []),
        ("Ada~B-PER\nleft~O\n", "no entity tags", {"separator": "~"}, ["PER"]),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(
    read, content, message, options, entities
):
    with pytest.raises(InputError, match=message):
        read(content)
    assert [kind for _, kind in read(content, **options).entities] == entities


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("word,tag\n", "no rows"),
        ("Ada left Oslo in the rain.\nShe never came back.\n", "no entity tags"),
        ("Ada NNP B-PER\nleft VBD O\nOslo B-LOC\n", "line 3: .* is a row of 2"),
        ("Ada B-PER\nleft O\nus O\nfor O\nOslo LOC\n", "line 5: the tag 'LOC'"),
        ("sentence,tag\n1,B-PER\n1,O\n", "no column holds words"),
        ('// exported\n{"tokens": ["a"], "tags": ["O"]}\n', "line 1: this is not valid JSON"),
        ("[WORD] O\n" * 20, "every word is"),
        ("a (X*\nb *\n", "line 1: .* never closed"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_long_sentences_are_cut_at_full_stops_and_never_inside_an_entity(read):
    rows = "Ada B-PER\nleft O\n. O\nSt B-LOC\n. I-LOC\nOrla I-LOC\nwept O\n. O\n"
    found = read(rows, max_tokens=5)
    assert found.tokens == [["Ada", "left", "."], ["St", ".", "Orla", "wept", "."]]
    assert read(rows, max_tokens=1).entities == found.entities == read(rows).entities


@pytest.mark.parametrize(
    ("content", "kinds"),
    [
        ("Peer B-WORK OF ART\nGynt I-WORK OF ART\n", ["WORK OF ART"]),
        ("Peer B-Work of art\nGynt I-Work of art\n\nOslo B-LOC\n", ["Work of art", "LOC"]),
        ("Peer B-WORK NNP\nGynt I-WORK NNP\n", ["WORK"]),
        ("Peer B-WORK peer\nGynt I-WORK gynt\n", ["WORK"]),
    ],
)
def test_a_type_keeps_its_spaces_where_no_word_is_outside(read, content, kinds):
    assert [kind for _, kind in read(content).entities] == kinds
