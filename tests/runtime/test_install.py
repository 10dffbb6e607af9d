"""`pip install ./runtime`, into a new venv."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
import urllib.error
import urllib.request
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CHECKOUT = Path(__file__).parents[2]
SAMPLE = CHECKOUT / "tests/samples/exported-tagger-v1"
TEXT = "Ada Berg left Oslo."


def test_its_version_and_its_ranges_are_those_of_the_whole():
    whole, small = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (CHECKOUT, CHECKOUT / "runtime")
    )
    assert small["version"] == whole["version"]
    assert set(small["dependencies"]) < set(whole["dependencies"])


@pytest.mark.slow
def test_from_a_git_url_it_tags_and_serves_without_torch(entitype, tmp_path):
    repository, python = tmp_path / "repository", tmp_path / "venv/bin/python"
    for name in ("common", "formats", "runtime"):
        shutil.copytree(CHECKOUT / name, repository / name, ignore=shutil.ignore_patterns("*.pyc"))
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *arguments], check=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pins = tmp_path / "pins.txt"
    pins.write_text(re.sub(r"\[\w+\]", "", (CHECKOUT / "requirements.txt").read_text()))
    url = f"git+file://{repository}#subdirectory=runtime"
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--no-compile", "-c", pins, url], check=True
    )
    small = [python, "-I", "-m", "entitype.runtime"]  # -I leaves out PYTHONPATH

    def run(*command, text=""):
        return subprocess.run(command, input=text, text=True, capture_output=True, cwd=tmp_path)

    for absent in ("torch", "pyarrow", "entitype.finetune"):
        assert "ModuleNotFoundError" in run(python, "-I", "-c", f"import {absent}").stderr
    (table := tmp_path / "texts.csv").write_text(f"id,text\n7,{TEXT}\n")
    assert run(*small, "tag", SAMPLE, table).stdout == entitype("tag", SAMPLE, table).out
    assert (expected := run(*small, "tag", SAMPLE, text=TEXT).stdout) == entitype(
        "tag", SAMPLE, stdin=TEXT.encode()
    ).out
    assert "entitype export" in run(*small, "tag", SAMPLE.with_name("tagger-v2"), text=TEXT).stderr
    pq.write_table(pa.table({"text": [TEXT]}), parquet := tmp_path / "texts.parquet")
    refused = run(*small, "tag", SAMPLE, parquet)
    assert (refused.returncode, "pip install pyarrow" in refused.stderr) == (2, True)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    body, headers = json.dumps({"texts": [TEXT]}).encode(), {"Content-Type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/tag", body, headers)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([*small, "serve", SAMPLE, "--port", str(port)], cwd=tmp_path) as server:
        try:
            while True:
                assert server.poll() is None
                try:
                    answer = json.load(opener.open(request))
                    break
                except urllib.error.URLError as error:
                    if not isinstance(error.reason, ConnectionRefusedError):
                        raise
                    time.sleep(0.1)
        finally:
            server.terminate()
    assert answer == [json.loads(expected)]
    assert answer[0]["entities"]
