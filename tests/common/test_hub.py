import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from entitype.common.hub import locate
from entitype.common.manifest import Format

THING = Format("thing", version=1, made_by="entitype make")


@pytest.mark.parametrize("name", ["tagger", "runs/typo", "runs/a@b", "a/b/c", "/a/b", "my runs/a"])
def test_a_path_is_never_looked_up_on_the_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)  # importing it now fails
    (tmp_path / "runs").mkdir()
    assert locate(name, THING) == Path(name)


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert locate("~/tagger", THING) == tmp_path / "tagger"


def test_offline_an_id_comes_from_the_hubs_cache_or_is_named_in_an_error(tmp_path):
    commit = "c" * 40
    repository = tmp_path / "hub" / "models--owner--name"
    THING.write(repository / "snapshots" / commit, {})
    (repository / "snapshots" / commit / "model.safetensors").touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "v1").write_text(commit)
    program = """
from entitype.common.hub import Format, locate
for name in ("owner/name@v1", "owner/other"):
    print(locate(name, Format("thing", 1, "")))
"""
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    found = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert found.stdout == f"{repository / 'snapshots' / commit}\n"
    assert "InputError: There is no thing folder at owner/other" in found.stderr
    assert "connect to the network" in found.stderr


COMMIT = "c" * 40


class FailingHub(BaseHTTPRequestHandler):
    """Has one model, owner/name, whose weights and word pieces break off after their headers."""

    def do_HEAD(self):
        files = {"config.json": b"{}", "model.safetensors": b"0" * 99, "tokenizer.json": b"0" * 99}
        listing = [{"type": "file", "path": f, "size": len(files[f]), "oid": COMMIT} for f in files]
        name = self.path.rpartition("/")[2]
        about = listing if "/tree/" in self.path else {"id": "owner/name", "sha": COMMIT}
        content = files.get(name) or json.dumps(about).encode()
        self.send_response(200 if "owner/name" in self.path else 404)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", name.replace(".", ""))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET" and not content.startswith(b"0"):
            self.wfile.write(content)

    def do_GET(self):
        self.do_HEAD()

    def log_message(self, *_):
        pass


def test_a_failed_download_gives_one_line_with_its_true_cause(tmp_path):
    program = """
import time
from huggingface_hub import constants
from entitype.common.errors import EntitypeError
from entitype.common.model_files import ModelFiles
from entitype.pipeline.shards.vocabulary import load_vocabulary

def attempt(load, name):
    try:
        load(name)
    except EntitypeError as error:
        print(error.exit_status, error)

time.sleep = lambda _: None  # between the library's retries
attempt(ModelFiles.find, "owner/name")
attempt(load_vocabulary, "owner/name")
attempt(ModelFiles.find, "owner/typo")
constants.HF_HUB_OFFLINE = True
attempt(ModelFiles.find, "owner/name")
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), FailingHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        found = subprocess.run(
            [sys.executable, "-c", program], env=others | own, capture_output=True, text=True
        )
        server.shutdown()
    assert not found.stderr
    weights, pieces, typo, offline = found.stdout.splitlines()
    for line in (weights, pieces):
        assert re.match("1 The download of owner/name .* Check the network", line)
    assert re.match("2 .* did not give one of that name", typo)
    assert re.match("2 .* cannot be reached .* network", offline)
