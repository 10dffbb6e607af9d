"""An exported tagger's server under 32 clients on loopback, beside the same tagger in bulk.

A request is one text of a few sentences from CrossNER's dev files. Each client keeps its connection
open, and sends its next request when the last is answered. The server has one core, and the clients
another if there is one. The bulk rate is that of `Tagger.tag` on all the texts, the best of three
turns. Memory is first read after a warm-up, in which every text is sent once.

It needs an exported tagger, so `make bench` leaves it out.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, takewhile
from threading import Timer
from typing import NamedTuple

import psutil

from benchmarks.fast_tagger import plain_texts
from benchmarks.harness import CROSSNER, against, cpu_seconds, crossner, existing, report

TARGET = 0.5


class Case(NamedTuple):
    """A text, with the spans that it gets in bulk."""

    text: str
    words: int
    spans: list[tuple[int, int, str]]


class Answer(NamedTuple):
    seconds: float
    words: int
    has_its_text: bool
    has_its_entities: bool


def in_bulk(folder: str, sentences: int) -> tuple[list[Case], float]:
    from entitype.runtime import Tagger

    sized = [one for name in CROSSNER for one in plain_texts(crossner(name, "dev"), sentences)]
    texts, words = zip(*dict(sized).items(), strict=True)
    tagger = Tagger.load(folder)
    cases = [
        Case(text, size, [(one.start, one.end, one.type) for one in found])
        for (text, found), size in zip(tagger.tag(texts), words, strict=True)
    ]
    return cases, sum(words) / min(cpu_seconds(lambda: tagger.tag(texts)) for _ in range(3))


@contextmanager
def serving(folder: str) -> Iterator[tuple[psutil.Popen, int]]:
    command = [sys.executable, "-m", "entitype.runtime", "serve", folder, "--port=0"]
    environment = os.environ | {"ENTITYPE_TOKEN": ""}
    with psutil.Popen(command, stderr=subprocess.PIPE, env=environment, text=True) as server:
        try:
            if not (port := re.search(r"127.0.0.1:(\d+)", said := server.stderr.readline())):
                sys.exit(said)
            yield server, int(port[1])
        finally:
            server.terminate()


async def client(port: int, cases: Iterator[Case]) -> list[Answer]:
    """It speaks HTTP by hand, since a client library would cost as much as the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    answers = []
    for case in cases:
        body, started = json.dumps({"texts": [case.text]}).encode(), time.perf_counter()
        writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
        if not (headers := await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200"):
            sys.exit(headers.decode())
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
        seconds, [tagged] = time.perf_counter() - started, json.loads(body)
        spans = [(one["start"], one["end"], one["type"]) for one in tagged["entities"]]
        answers.append(
            Answer(seconds, case.words, tagged["text"] == case.text, spans == case.spans)
        )
    writer.close()
    return answers


async def clients(count: int, port: int, cases: Iterator[Case]) -> list[Answer]:
    together = await asyncio.gather(*(client(port, cases) for _ in range(count)))
    return [answer for own in together for answer in own]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tagger", help="an exported tagger's folder")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--sentences", type=int, default=3, help="in a request")
    given = parser.parse_args()
    folder, cores = str(existing(given.tagger)), sorted(os.sched_getaffinity(0))

    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, cores[-1:])
    cases, bulk_rate = in_bulk(folder, given.sentences)
    with serving(folder) as (server, port):
        os.sched_setaffinity(0, cores[:1])
        asyncio.run(clients(given.clients, port, iter(cases)))
        memory_mb = {}

        def read_memory(when: str) -> None:
            memory_mb[when] = server.memory_info().rss / 2**20

        read_memory("at_the_start")
        Timer(given.seconds / 2, read_memory, ["halfway"]).start()
        started, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        timed = takewhile(lambda _: time.perf_counter() < started + given.seconds, cycle(cases))
        answers = asyncio.run(clients(given.clients, port, timed))
        seconds, cpu = time.perf_counter() - started, sum(server.cpu_times()[:2]) - cpu
        read_memory("at_the_end")

    words = sum(answer.words for answer in answers)
    percentiles = statistics.quantiles((1000 * answer.seconds for answer in answers), n=100)
    report(
        f"Serving {given.clients} clients for {given.seconds:g} seconds"
        + ("" if cores[1:] else ", who share the server's core"),
        {
            "requests": len(answers),
            "words_a_request": words / len(answers),
            "answers_with_another_text": sum(not one.has_its_text for one in answers),
            "answers_with_other_entities_than_in_bulk": sum(
                not one.has_its_entities for one in answers
            ),
            "memory_mb": memory_mb,
            "milliseconds": {"median": percentiles[49], "99th_percentile": percentiles[98]},
            "requests_a_second": len(answers) / seconds,
            "words_a_second": {
                "served": words / seconds,
                "served,_by_the_server's_CPU_time": words / cpu,
                "in_bulk": bulk_rate,
            },
            "served_over_bulk": against(words / seconds / bulk_rate, TARGET),
        },
    )


if __name__ == "__main__":
    main()
