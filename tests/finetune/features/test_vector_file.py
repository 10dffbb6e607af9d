import bz2
import gzip
import os
import pickle
import unicodedata
import zipfile

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from hypothesis import given
from hypothesis import strategies as st

from entitype.common import InputError
from entitype.finetune.features.vectors.file import read_vectors
from entitype.runtime.features.vector_table import MISSING

CLEAN = """\
the 0.418 0.24968 -0.41242
Oslo -0.5 1.25 0.125
café 0.1 -2.5e-05 3.0
1998 0.7 0.8 -0.9
, 0.013441 0.23682 -0.16899
" 0.25 0.5 0.75
"""
ROWS = [line.split() for line in CLEAN.splitlines()]
WORDS = [row[0] for row in ROWS]
MATRIX = np.array([row[1:] for row in ROWS], np.float32)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "vectors"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_vectors(path)

    return read


def assert_holds(table, words=WORDS, matrix=MATRIX):
    assert len(table.matrix) == len(matrix)
    np.testing.assert_array_equal(table.vectors(table.find(words)), matrix)


def binary(matrix=MATRIX, end=b"\n"):
    """As the word2vec program writes it."""
    entries = (f"{w} ".encode() + v.tobytes() + end for w, v in zip(WORDS, matrix, strict=True))
    return b"6 3\n" + b"".join(entries)


def quoted(cells, escape):
    def cell(number, text):
        return '"' + text.replace('"', escape) + '"' if number < cells else text

    return "\n".join("\t".join(cell(*pair) for pair in enumerate(row)) for row in ROWS)


SAME = {
    "GloVe": CLEAN,
    "header": f"6 3\n{CLEAN}",
    "fastText's trailing spaces": "6 3\n" + CLEAN.replace("\n", " \n"),
    "tabs": CLEAN.replace(" ", "\t"),
    "aligned and indented": "".join(f"  {w:<8}{a:>12}{b:>12}{c:>12}\n" for w, a, b, c in ROWS),
    "blank lines": "\n6 3\n" + CLEAN.replace("\n", "\n \n"),
    "no last line end": CLEAN.rstrip(),
    "Windows": f"6 3\n{CLEAN}".replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": f"6 3\n{CLEAN}".replace("\n", "\r"),
    "UTF-16": f"6 3\n{CLEAN}".encode("utf-16"),
    "Latin-1": f"6 3\n{CLEAN}".encode("latin-1"),
    "accents apart": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "R's quoted words": quoted(1, '\\"'),
    "every cell quoted": quoted(4, '""'),
    "a data frame's header": f"the 0 1 2\n{CLEAN}",
    "binary": binary(),
    "binary without line ends": binary(end=b""),
    "binary in gzip": gzip.compress(binary()),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_gives_the_same_vectors_however_it_was_saved(read, form):
    assert_holds(read(SAME[form]))


_WORD = st.text(st.characters(exclude_categories=("Cs",), exclude_characters=' "\t\r\n\ufeff'))


@given(
    words=st.lists(_WORD.filter(bool), min_size=1, max_size=5, unique=True),
    width=st.sampled_from([4, 100]),
    form=st.sampled_from([{}, {"binary": True}, {"write_header": False}]),
)
def test_what_gensim_writes_is_read_whole(tmp_path_factory, words, width, form):
    written = KeyedVectors(width)
    written.add_vectors(
        ["the", *words], np.random.default_rng(0).normal(size=(1 + len(words), width))
    )
    path = tmp_path_factory.getbasetemp() / "gensim.vec"
    written.save_word2vec_format(str(path), **form)
    assert_holds(read_vectors(path), written.index_to_key, written.vectors)


def test_words_with_spaces_and_odd_spaces_are_kept(read):
    words = ["\xa0", ". . .", "at name@domain.com", "\x85", "route 66", "the", "a", "b", "c"]
    table = read("".join(f"{word} {number}.5 0.25\n" for number, word in enumerate(words)))
    assert_holds(table, words, [[number + 0.5, 0.25] for number in range(len(words))])


def test_a_word_is_found_exactly_then_in_lower_case_then_with_zeros(read):
    table = read("Bush 1 1\nbush 2 2\n00th 3 3\ncafé 4 4\n")
    words = ["Bush", "BUSH", "21TH", "Cafe\u0301", "Oslo"]
    assert table.find(words).tolist() == [0, 1, 2, 3, MISSING]
    assert table.vectors(table.find(words))[:, 0].tolist() == [1, 2, 3, 4, 0]
    assert table.coverage(words) == 80


def test_a_token_of_several_words_without_a_vector_takes_its_first_words(read):
    table = read("banco 1 1\nNew_York 2 2\nNew 3 3\n")
    words = ["Banco_de_España", "New_York", "New Orla", "Old_New", "_", "_New"]
    assert table.find(words).tolist() == [0, 1, 2, MISSING, MISSING, MISSING]


def test_a_repeated_word_keeps_its_first_vector_and_is_counted(read, capsys):
    assert_holds(read(f"{CLEAN}the 9 9 9\nOslo 8 8 8\n"))
    assert "lists 2 words again" in capsys.readouterr().err


@pytest.mark.parametrize("word", ["北京".encode()[:-1], "да".encode()[:-1], "😀a".encode()[2:]])
def test_a_word_that_was_cut_inside_a_character_is_left_out(read, capsys, word):
    assert_holds(read(f"7 3\n{CLEAN}".encode() + word + b" 1 2 3\n"))
    assert "line 8: the word is cut inside a character" in capsys.readouterr().err


def test_a_changed_file_is_read_again(read):
    assert read("a 1 2\n").fingerprint != read("a 1 3\n").fingerprint
    assert read("a 1 3\n").matrix.tolist() == [[1, 3]]


WRONG = {
    "empty": ("", "holds no vectors"),
    "only a header": ("0 300\n", "holds no vectors"),
    "a title": (f"My vectors\n{CLEAN}", "line 1: expected a word and 3 numbers"),
    "a short line": (f"{CLEAN}pier 0.125 0.5\n", "line 7: expected a word and 3"),
    "a long line": (f"{CLEAN}pier 0.125 0.5 0.25 0.75\n", "line 7: expected a word and 3"),
    "a wrong header": (f"6 2\n{CLEAN}", "line 2: expected a word and 2"),
    "fewer than promised": (f"7 3\n{CLEAN}", "promises 7 vectors, and it has 6"),
    "decimal commas": ("6 3\n" + CLEAN.replace(".", ","), "line 2: .* decimal points"),
    "commas": (CLEAN.replace(" ", ","), "line 1: .* separated by spaces"),
    "not a number": (CLEAN.replace("1.25", "nan"), "'Oslo' is not finite"),
    "no words": ("0.418\t0.249\t0.412\n-0.512\t1.250\t0.125\n", "numbers but no words"),
    "binary cut short": (binary()[:-5], "cut short, at vector 6 of 6"),
    "binary doubles": (binary(MATRIX.astype(np.float64)), "32-bit numbers"),
    "gzip cut short": (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    "a pickle": (pickle.dumps(KeyedVectors(3)), "save_word2vec_format"),
}


@pytest.mark.parametrize("fault", WRONG)
def test_a_faulty_file_gets_a_message_that_names_the_cause(read, fault):
    content, message = WRONG[fault]
    with pytest.raises(InputError, match=message):
        read(content)


def test_things_that_only_hold_vectors_get_the_remedy(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", CLEAN)
    model = FastText([WORDS], vector_size=3, min_count=1, bucket=10, epochs=1, workers=1)
    save_facebook_model(model, str(tmp_path / "cc.bin"))
    os.mkfifo(tmp_path / "pipe")
    remedies = {"glove.zip": "Unpack it", "cc.bin": "Give its .vec", "pipe": "Give the file"}
    for name, remedy in {**remedies, "absent": "does not exist", "": "nor a spaCy"}.items():
        with pytest.raises(InputError, match=remedy):
            read_vectors(tmp_path / name)


def test_a_spacy_pipeline_is_read_from_its_folder_or_its_package(tmp_path, monkeypatch):
    spacy = pytest.importorskip("spacy")
    package = tmp_path / "xx_toy_md"
    package.mkdir()
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    pipeline = spacy.blank("xx")
    pipeline.to_disk(tmp_path / "blank")
    pipeline.vocab.vectors = spacy.vectors.Vectors(
        strings=pipeline.vocab.strings,
        data=MATRIX,
        keys=list(map(pipeline.vocab.strings.add, WORDS)),
    )
    pipeline.vocab.vectors.add(pipeline.vocab.strings.add("Christiania"), row=1)
    pipeline.to_disk(package / "xx_toy_md-1.0")

    for name in ("xx_toy_md", package, package / "xx_toy_md-1.0"):
        assert_holds(table := read_vectors(name))
        assert table.find(["Christiania"]).tolist() == [1]
    with pytest.raises(InputError, match="has no word vectors"):
        read_vectors(tmp_path / "blank")
