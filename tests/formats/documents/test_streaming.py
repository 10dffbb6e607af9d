"""JSON Lines on a pipe: answered as they arrive, with the records that a file would give."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.formats.documents.file import OutputNeeds
from entitype.formats.documents.inputs import Documents
from entitype.formats.labelled import ReadOptions
from entitype.formats.output.output_format import OutputFormat

FIRST = b'{"id": 1, "text": "Ada left Oslo."}\n'


def batches(path, **options):
    wanted = OutputNeeds(OutputFormat().reserves, streams=True)
    return Documents([path], ReadOptions(format="jsonl", **options), wanted).batches(live=True)


@contextmanager
def piped():
    """The other end of standard input."""
    reading, writing = os.pipe()
    with (
        pytest.MonkeyPatch.context() as patch,
        os.fdopen(reading) as stdin,
        os.fdopen(writing, "wb", 0) as pipe,
    ):
        patch.setattr(sys, "stdin", stdin)
        yield pipe


def outcome(path, **options):
    try:
        return [(one.unit, one.fields) for batch in batches(path, **options) for one in batch]
    except InputError as error:
        return str(error).replace(str(path), "standard input", path.name != "-")


def from_a_pipe(content, **options):
    with piped() as pipe:
        pipe.write(content)
        pipe.close()
        return outcome(Path("-"), **options)


def from_a_file(folder, content, **options):
    (folder / "input").write_bytes(content)
    return outcome(folder / "input", **options)


@pytest.mark.parametrize(("key", "columns"), [("text", {}), ("body", {"text": "body"})])
def test_each_record_comes_while_the_pipe_is_open(key, columns):
    texts = ["Ada left Oslo. " * 2000, "", "Åse", "Mira left Lyon."]
    with piped() as pipe:
        arriving = None
        for text in texts:
            pipe.write(json.dumps({key: text}, ensure_ascii=False).encode() + b"\r\n")
            arriving = arriving or batches(Path("-"), columns=columns)
            pipe.write(b"\n")
            assert [record.unit for record in next(arriving)] == [text]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        FIRST.strip(),
        b"\xef\xbb\xbf" + FIRST + b"\n" + FIRST,
        b"\n" + FIRST * 2,
        (FIRST * 2).decode().encode("utf-16"),
        FIRST.replace(b"\n", b"\r") * 2,
        '{"text": "Zoë left Besançon for São Paulo, où elle était née."}\n'.encode("cp1252") * 2,
        FIRST + b'{"text": "half \\ud83d"}\nnull\n{"text": 7}\n',
        FIRST + b"\n" + b'{"text": "cut\n',
        FIRST + b"[1]\n",
        b'[\n{"text": "Ada left."},\n{"text": "Mira left."}\n]\n',
        b'{"tokens": ["Ada", "left"]}\n' * 2,
        b'{"text": ["Ada left Oslo.", "So did Mira."]}\n' * 2,
        b'{"text": "Ada", "tag": "B-PER"}\n{"text": "left", "tag": "O"}\n',
        b'{"title": "Ada left"}\n{"title": "Mira left", "text": "It rained."}\n',
    ],
)
def test_a_pipe_gives_what_a_file_gives(tmp_path, content):
    assert from_a_pipe(content) == from_a_file(tmp_path, content)


TEXTS = st.none() | st.sampled_from(["", "Oslo", "Ada left Oslo.", "Åse 🙂 \u2028 left"])
RECORDS = st.dictionaries(st.sampled_from(["text", "Text", "body", "id", "entities"]), TEXTS)


@given(st.lists(RECORDS, min_size=2, max_size=5), st.sampled_from([{}, {"text": "body"}]))
def test_whatever_fields_the_records_have(tmp_path, records, columns):
    content = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records).encode()
    assert from_a_pipe(content, columns=columns) == from_a_file(tmp_path, content, columns=columns)


def test_a_pipe_that_must_be_read_whole_says_how_to_avoid_it(capsys):
    assert from_a_pipe(b'{"body": "Ada left Oslo."}\n' * 2)[0][0] == "Ada left Oslo."
    assert "--columns text=NAME" in capsys.readouterr().err


def test_a_later_line_in_another_encoding_names_the_flag_that_reads_it():
    content = FIRST + '{"text": "Zoë left."}\n'.encode("cp1252")
    assert "--encoding" in from_a_pipe(content)
    assert "line 2: this is not utf-8" in from_a_pipe(content)
    assert from_a_pipe(content, encoding="cp1252")[1][0] == "Zoë left."
