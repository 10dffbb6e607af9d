"""`serve` and `tag` as the processes that users start."""

import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from entitype.runtime import Tagger
from tests.pretrain.runs import SAMPLES
from tests.runtime.serving.servers import (
    PATIENCE,
    SMALL,
    WHOLE,
    answer_on,
    ask,
    in_a_process,
    send,
    wait_until,
)

pytestmark = pytest.mark.slow

TEXTS = ["Ada Berg left Oslo.", "", "🙂 Mira visited\nLyon. Jon Lie painted Bergen."]
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS)


def listening(process):
    sockets = psutil.Process(process.pid).net_connections()
    return [one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN]


def spans(tagged):
    return [(one["start"], one["end"], one["type"]) for one in tagged["entities"]]


@pytest.mark.parametrize(
    ("program", "tagger", "flags"),
    [
        (SMALL, None, ["--join-lines", "--min-score=0.6"]),
        (WHOLE, SAMPLES / "tagger-v3", ["--device=cpu"]),
        (WHOLE, SAMPLES / "run-v3", ["--find=person,place=city"]),
    ],
    ids=["small", "trained", "encoder"],
)
def test_the_answer_is_what_tag_writes(entitype, exported, program, tagger, flags):
    arguments = tagger or exported, *flags
    written = entitype("tag", *arguments, stdin=LINES.encode()).out.splitlines()
    with in_a_process(program, *arguments) as (process, port):
        assert listening(process) == ["127.0.0.1"]
        answer = ask(port, TEXTS).body
    assert answer == list(map(json.loads, written))
    assert any(tagged["entities"] for tagged in answer)


def test_a_list_of_names_gives_its_ids(exported, tmp_path):
    (names := tmp_path / "names.csv").write_text("name,type,id\nOslo,CITY,c7\n")
    with in_a_process(SMALL, exported, "--names", names) as (_, port):
        [tagged] = ask(port, TEXTS[:1]).body
    found = [(one["text"], one["id"]) for one in tagged["entities"]]
    assert found == [("Ada Berg", None), ("Oslo", "c7")]


def test_each_of_32_clients_gets_its_own_answers(exported):
    requests = [[f"{'so ' * (n % 9)}{text} {n}" for text in TEXTS[n % 3 :]] for n in range(320)]
    with in_a_process(SMALL, exported) as (_, port), ThreadPoolExecutor(32) as clients:
        answers = list(clients.map(lambda texts: ask(port, texts).body, requests))
    tagger = Tagger.load(exported)
    for texts, answer in zip(requests, answers, strict=True):
        assert [(one["text"], spans(one)) for one in answer] == [
            (text, [(one.start, one.end, one.type) for one in found])
            for text, found in tagger.tag(texts)
        ]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_answers_what_it_has_accepted_and_logs_none_of_it(exported, stop):
    text = "Ada Berg left Oslo. " * 1000
    body = json.dumps({"texts": [text]}).encode()
    with in_a_process(SMALL, exported) as (process, port):
        for bad in (b'{"texts": ["Ada', b'{"Ada": 1}', b'{"texts": ["Ada\\ud83d"]}'):
            assert ask(port, bad, path="/tag?Ada").status in (400, 422)
        send(port, body[:20], {"Content-Length": str(len(body))}).close()
        unfinished = send(port, body[:20], {"Content-Length": str(len(body))})
        waiting = [send(port, body) for _ in range(4)]
        assert ask(port, path="/health").status == 200  # so the earlier ones have been read
        process.send_signal(stop)
        wait_until(lambda: not listening(process))
        unfinished.send(body[20:])
        assert [answer_on(one).body[0]["text"] for one in (*waiting, unfinished)] == [text] * 5
        assert process.wait(PATIENCE) == (-stop if stop == signal.SIGTERM else 130)
        assert process.stdout.read() == ""


@pytest.mark.parametrize("program", [SMALL, WHOLE], ids=["small", "whole"])
def test_tag_answers_each_json_line_before_the_next(entitype, exported, program):
    written = entitype("tag", exported, stdin=LINES.encode()).out.splitlines()
    command = [*program, "tag", exported, "--from=jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, expected in zip(LINES.splitlines(), map(json.loads, written), strict=True):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            answer = json.loads(process.stdout.readline())
            assert (answer["text"], spans(answer)) == (expected["text"], spans(expected))
    assert process.returncode == 0


def test_it_links(tmp_path):
    shutil.copytree(SAMPLES / "link-table-v1", tmp_path / "link-table")
    (tmp_path / "names.txt").write_text("Norge\nZed\n")
    with in_a_process(SMALL, f"names:{tmp_path}/names.txt", f"--link={tmp_path}") as (_, port):
        [tagged] = ask(port, ["So Zed left Norge."]).body
    assert [one["title"] for one in tagged["entities"]] == [None, "Norway"]
