import gzip
import json
import subprocess
import sys

import pytest

from entitype.formats.documents.inputs import batches_to_tag
from entitype.formats.labelled import ReadOptions, read_sentences
from entitype.runtime.models.crf import CrfModel

TEXT = "Ada Berg left Oslo.\n\n  Mira  visited Lyon. Jon Lie painted Bergen. \n"
FOUND = [["Ada Berg", "Oslo"], [], ["Mira", "Lyon", "Jon Lie", "Bergen"]]
CONLLU = (
    "# text = Ada  Berg left Oslo.\n"
    "1\tAda\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\tBerg\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "3\tleft\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "4\tOslo\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
    "5\t.\t_\t_\t_\t_\t_\t_\t_\t_\n"
)


def results(result):
    assert result.status == 0, result.err
    lines = [json.loads(line) for line in result.out.splitlines()]
    for line in lines:
        for entity in line["entities"]:
            assert list(entity) == ["start", "end", "text", "type", "score"]
            assert line["text"][entity["start"] : entity["end"]] == entity["text"]
            assert 0 < entity["score"] <= 1
    return [line["text"] for line in lines], [[e["text"] for e in x["entities"]] for x in lines]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        gzip.compress(TEXT.encode(), mtime=0),
        "".join(json.dumps({"text": line}) + "\n" for line in TEXT.splitlines()).encode(),
    ],
    ids=["plain", "windows", "utf-16", "gzip", "json lines"],
)
def test_each_line_in_gives_a_line_out(entitype, tagger, tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert results(entitype("tag", tagger, stdin=content)) == (TEXT.splitlines(), FOUND)
    assert results(entitype("tag", tagger, tmp_path / "file")) == (TEXT.splitlines(), FOUND)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Blood type O",
        "# Notes = none\n1\tOslo",
        "[1] Ada left.",
        "{Ada} left",
        "<b>Ada</b>",
        '"Ada", she said',
        "Ada\nBerg",
        "Plan B-Side\nThe B-Movie\nSend E-mail",
        "Boeing B-52\nVitamin B-12",
        "a\x00b\x0cc\u2028d",
    ],
)
def test_text_that_resembles_a_format_is_still_text(entitype, tagger, text):
    texts, _ = results(entitype("tag", tagger, stdin=text.encode()))
    assert texts == (text.split("\n") if text else [])


@pytest.mark.parametrize(
    ("content", "flags", "text"),
    [
        (CONLLU, [], "Ada  Berg left Oslo."),
        (CONLLU.partition("\n")[2], [], "Ada Berg left Oslo."),
        ("Ada B-X\nBerg O\nleft O\nOslo O\n. O\n", [], "Ada Berg left Oslo ."),
        ("Ada\nBerg\nleft\nOslo\n.\n", ["--from", "conll"], "Ada Berg left Oslo ."),
        ('{"tokens": ["Ada", "Berg", "left", "Oslo", "."]}', [], "Ada Berg left Oslo ."),
        ("id,text\n1,Ada Berg left Oslo.\n", ["--from", "csv"], "Ada Berg left Oslo."),
    ],
)
def test_other_files_give_a_line_a_sentence(entitype, tagger, content, flags, text):
    texts, [found] = results(entitype("tag", tagger, *flags, stdin=content.encode()))
    assert (texts, found) == ([text], [text.partition(" left")[0], "Oslo"])


def test_the_tokens_of_a_contraction_share_its_characters(tmp_path):
    rows = ["1-2\tdel", "1\tde", "2\tel", "3\tEbro"]
    (tmp_path / "file").write_text("".join(row + "\t_" * 8 + "\n" for row in rows))
    [[sentence]] = batches_to_tag(tmp_path / "file", ReadOptions())
    assert sentence.surface == ("del Ebro", [(0, 3), (0, 3), (4, 8)])


@pytest.mark.parametrize("to", ["conll", "conllu", "jsonl"])
def test_the_output_can_be_read_as_labels(entitype, tagger, tmp_path, to):
    entitype("tag", tagger, "--to", to, "--out", tmp_path / "out", stdin=TEXT.encode())
    sentences = read_sentences(tmp_path / "out")
    found = [" ".join(s.tokens[start:end]) for s in sentences for start, end, _ in s.entities]
    assert (len(sentences), found) == (3, [*FOUND[0], *FOUND[2]])


def test_a_sentence_of_20000_words_is_tagged_whole(entitype, tagger):
    _, [found] = results(entitype("tag", tagger, stdin=b"Ada left Oslo visited " * 5000))
    assert len(found) == 10_000


def test_a_line_without_spaces_is_tagged_in_parts_too(entitype, tagger):
    result = entitype("tag", tagger, "--from", "text", "--to", "conll", stdin=b"1,a;" * 3000)
    sentences = [block.splitlines() for block in result.out.strip().split("\n\n")[1:]]
    assert max(map(len, sentences)) <= 2000
    assert "".join(row.split("\t")[0] for rows in sentences for row in rows) == "1,a;" * 3000


def test_standard_input_is_read_in_the_encodings_of_a_file(entitype, tagger):
    western, russian = "Ada left Tromsø.", "Москва стоит на реке"
    assert results(entitype("tag", tagger, stdin=western.encode("cp1252")))[0] == [western]
    assert results(entitype("tag", tagger, stdin=russian.encode("cp1251")))[0] == [russian]
    content = russian.encode("koi8-r")
    assert results(entitype("tag", tagger, "--encoding", "koi8-r", stdin=content))[0] == [russian]


def test_a_line_beyond_the_limit_is_refused(entitype, tagger):
    result = entitype("tag", tagger, stdin=b"Ada left.\n" + b"a " * 600_000)
    assert result.status == 2
    assert "standard input, line 2: the line is longer than 1,000,000" in result.err


@pytest.mark.parametrize("row", [TEXT, CONLLU + "\n"], ids=["text", "conllu"])
def test_a_long_file_comes_in_batches_of_bounded_size(tmp_path, row):
    (tmp_path / "file").write_text(row * 6000)
    sizes = [len(batch) for batch in batches_to_tag(tmp_path / "file", ReadOptions())]
    assert max(sizes) < sum(sizes) / 3


def test_a_line_is_answered_before_the_input_ends(tagger):
    command = [sys.executable, "-c", "from entitype.launch.cli import main; main()", "tag", tagger]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in ("Ada left Oslo.", "Mira left Lyon."):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["text"] == line
    assert process.returncode == 0


def test_invisible_tokens_and_sentences_of_any_length_are_all_tagged(entitype, tagger):
    sentences = [["Ada", "\u200b", "\u00ad", "Oslo"], ["Ada", "left", "Oslo"] * 300, []]
    content = "".join(json.dumps({"tokens": tokens}) + "\n" for tokens in sentences).encode()
    assert results(entitype("tag", tagger, stdin=content))[0] == list(map(" ".join, sentences))
    blocks = entitype("tag", tagger, "--to", "conll", stdin=content).out.strip().split("\n\n")
    assert [[row.split("\t")[0] for row in b.split("\n")] for b in blocks] == sentences[:2]


def test_text_that_is_taken_for_json_names_the_flag_that_settles_it(entitype, tagger):
    content = b'{"a": 1} is JSON.\n'
    assert "--from text" in entitype("tag", tagger, stdin=content).err
    assert results(entitype("tag", tagger, "--from", "text", stdin=content))[0] == [
        '{"a": 1} is JSON.'
    ]


@pytest.mark.parametrize("to", ["jsonl", "conll"])
def test_a_line_without_an_end_is_tagged_in_parts_that_lose_nothing(
    entitype, tagger, tmp_path, monkeypatch, to
):
    (tmp_path / "line.txt").write_text("and so Ada Berg left Oslo " * 25_000)
    assess, sizes = CrfModel.assess, []

    def counting(self, sentences):
        sizes.append([len(sentence.tokens) for sentence in sentences])
        return assess(self, sentences)

    monkeypatch.setattr(CrfModel, "assess", counting)
    result = entitype("tag", tagger, tmp_path / "line.txt", "--from", "text", "--to", to)
    assert sum(map(sum, sizes)) == 150_000
    assert max(map(max, sizes)) <= 2000
    assert max(map(sum, sizes)) <= 32_000
    assert result.out.count('"text":"Ada Berg"' if to == "jsonl" else "Ada\tB-PER\nBerg\tI-PER") > 0
    assert result.out.count('"text":"Berg"' if to == "jsonl" else "Ada\tB-PER\n\n") == 0
