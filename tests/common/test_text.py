import gzip
import io
import os
import re
import threading
import tracemalloc
from itertools import chain, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.records.file import RecordFile
from entitype.common.records.options import RecordOptions
from entitype.common.text import decode_lines


def read_lines(path, encoding=None):
    return RecordFile(path, RecordOptions(encoding=encoding)).lines()


class Trickle(io.RawIOBase):
    def __init__(self, chunks):
        self.chunks = chain(chunks, repeat(b""))

    def readable(self):
        return True

    def readinto(self, buffer):
        chunk = next(self.chunks)
        buffer[: len(chunk)] = chunk
        return len(chunk)


@given(st.text("aø😀\r\n\u2028"), st.integers(1, 5), st.sampled_from(["utf-8", "utf-16"]))
def test_lines_do_not_depend_on_how_the_bytes_arrive(text, size, encoding):
    content = text.encode(encoding)
    chunks = (content[at : at + size] for at in range(0, len(content), size))
    expected = re.split(r"\r\r\n|\r\n|\r|\n", text)
    found = list(decode_lines(Trickle(chunks), "x", encoding))
    assert found == (expected if expected[-1] else expected[:-1])


def test_an_endless_line_is_refused_at_the_limit():
    with pytest.raises(InputError, match="x, line 1: the line is longer than 50"):
        list(decode_lines(Trickle(repeat(b"abc")), "x", "utf-8", limit=50))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
)
def test_common_encodings_are_detected(tmp_path, encoding):
    lines = ["Tromsø – “ação”", "päätös € señor"] * 9
    (tmp_path / "file").write_bytes("\r\n".join(lines).encode(encoding))
    assert list(read_lines(tmp_path / "file")) == lines


@pytest.mark.parametrize("english", ["", "The ferry left in the morning, and it rained.\n" * 9000])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Wałęsa", "cp1250"),
        ("Lech Wałęsa left Gdańsk.", "cp1250"),
        ("Crème brûlée", "cp1252"),
        ("Москва стоит на реке", "cp1251"),
        ("北京欢迎你们，我们在上海见面。", "gb18030"),
        ("東京タワーへ行く", "shift_jis"),
        ("서울에 갔다", "euc-kr"),
    ],
    ids=lambda value: value[:12],
)
def test_older_encodings_are_detected_however_late_and_are_named(
    tmp_path, capsys, english, text, encoding
):
    (tmp_path / "file").write_bytes(f"{english}{text}".encode(encoding))
    assert list(read_lines(tmp_path / "file"))[-1] == text
    assert "If that is wrong, pass --encoding" in capsys.readouterr().err


@pytest.mark.parametrize("saved_as", ["mac_roman", "utf-8", "utf-16"])
def test_a_given_encoding_is_for_the_files_that_are_not_in_unicode(tmp_path, capsys, saved_as):
    (tmp_path / "file").write_bytes("Tromsø café".encode(saved_as))
    assert list(read_lines(tmp_path / "file", "mac_roman")) == ["Tromsø café"]
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ø\r\n".encode() * 200_000 + b"\xf8", "line 200001: this is not utf-8"),
        ("Tromsø\n".encode() + b"it\x92s\n", "line 2: this is not utf-8"),
        (b"caf\xe9\n" * 9 + "it’s\n".encode(), "line 1: this is not utf-8"),
        ("Москва стоит на реке\n".encode() * 3 + b"\xa0", "line 4: this is not utf-8"),
        ("北京欢迎你们".encode()[:-1] + b"\n", "line 1: this is not utf-8"),
        (("a\n" * 2000).encode("utf-16")[:-1], "line 2000: this is not utf-16"),
        (bytes(range(256)), "line 2: this is not utf-8"),
    ],
    ids=["late", "stray", "joined", "russian", "chinese", "cut", "binary"],
)
def test_bytes_that_are_no_text_are_refused_with_their_line(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=f"{message}.*--encoding"):
        list(read_lines(tmp_path / "file"))


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"), min_size=1),
    st.sampled_from(["{}", "{} O", "{} 0.1 -0.2", "→ {} \x01 ™ б中ع"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_is_read_however_untidy_or_short(tmp_path_factory, word, row, encoding):
    path = tmp_path_factory.getbasetemp() / "untidy"
    path.write_bytes(row.format(word).encode(encoding))
    assert list(read_lines(path)) == [row.format(word)]


@pytest.mark.parametrize("text", ["", "a", "ab", "abc", "café", "Ada left\0 Oslo", "Tromsø B-LOC"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_few_bytes_are_enough(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert list(read_lines(tmp_path / "file")) == text.splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("shift", range(9))
def test_the_sample_of_a_long_file_may_end_inside_a_character(tmp_path, encoding, shift):
    text = "a" * shift + "北😀é" * 3000
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert list(read_lines(tmp_path / "file")) == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_late_accent_is_found_in_little_memory(tmp_path, encoding):
    content = (b"word " * 200 + b"\n") * 8000 + "café\n".encode(encoding)
    (tmp_path / "file").write_bytes(gzip.compress(content))
    tracemalloc.start()
    try:
        assert min(read_lines(tmp_path / "file")) == "café"
        assert tracemalloc.get_traced_memory()[1] < len(content) / 4
    finally:
        tracemalloc.stop()


def test_a_pipe_can_be_read_twice(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=["a\nb\n"], daemon=True).start()
    assert list(read_lines(pipe)) == list(read_lines(pipe)) == ["a", "b"]
