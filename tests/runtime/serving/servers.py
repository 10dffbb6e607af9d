"""Real servers on loopback, in a thread or in a process, and a client for them."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any, NamedTuple

import uvicorn

from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import Entity, TaggedItem
from entitype.runtime.serving.access import Access
from entitype.runtime.serving.app import new_app
from entitype.runtime.serving.batcher import Batcher
from entitype.runtime.serving.limits import Limits

SMALL = sys.executable, "-m", "entitype.runtime"
WHOLE = sys.executable, "-m", "entitype.launch"
PATIENCE = 120


def capitals(texts):
    """A tagger whose answers a test can tell in advance."""
    found = [
        [Entity(*word.span(), word[0], "NAME", 0.5) for word in re.finditer(r"[A-Z]\w+", text)]
        for text in texts
    ]
    return [TaggedItem(text, entities, 0) for text, entities in zip(texts, found, strict=True)]


class Held:
    """`capitals`, which keeps its batches, and waits until `go` is set."""

    def __init__(self):
        self.batches, self.go = [], threading.Event()

    def __call__(self, texts):
        self.batches.append(list(texts))
        assert self.go.wait(PATIENCE)
        return capitals(texts)


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any


def connect(port):
    return HTTPConnection("127.0.0.1", port, timeout=PATIENCE)


def answer_on(connection):
    with closing(connection):
        response = connection.getresponse()
        body = response.read().decode()
    is_json = response.headers["content-type"] == "application/json"
    return Answer(response.status, json.loads(body) if is_json else body, response.headers)


def send(port, body=None, headers=None, path="/tag"):
    """A list is sent as the texts. Without a body it is a GET."""
    body = json.dumps({"texts": body}) if isinstance(body, list) else body
    connection = connect(port)
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    return connection


def ask(*arguments, **options):
    return answer_on(send(*arguments, **options))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def in_a_thread(tag=capitals, output_format=None, **limits):
    """Yield its port."""
    access = Access.of("127.0.0.1", without_token=False)
    app = new_app(Batcher(tag), output_format or OutputFormat(), access, Limits(**limits))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with access.listen(0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


@contextmanager
def in_a_process(program, *arguments):
    """Yield it and its port. Its `stdout` has the rest of both its streams."""
    command = [*program, "serve", *map(str, arguments), "--port=0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell starts a background job with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            announced = (re.match(r"Serving on http://127.0.0.1:(\d+)", s) for s in process.stdout)
            yield process, int(next(filter(None, announced))[1])
        finally:
            process.kill()
