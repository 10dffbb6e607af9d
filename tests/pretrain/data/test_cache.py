import pickle
import re
import shutil
import subprocess
import sys
import threading

import numpy as np
import psutil
import pyarrow as pa
import pytest

from entitype.common import cache
from entitype.common.errors import InputError
from entitype.common.lease import lease
from entitype.pretrain.data.cache import CachedRows, prepare_cache
from entitype.pretrain.run.signals import StopRequest
from tests.folders import snapshot
from tests.launch.toy import wait_for
from tests.pretrain.corpora import write_corpus, written_row
from tests.pretrain.runs import tiny_plan


@pytest.fixture
def plan(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    return tiny_plan(copy, tmp_path / "out", f"data_cache={tmp_path / 'cache'}")


def test_the_cache_is_filled_once_where_the_setting_says_and_then_only_mapped(plan, tmp_path):
    folder = prepare_cache(plan, StopRequest())
    assert folder.parent == tmp_path / "cache"
    expected = [row["pieces"] for row in plan.corpus.rows(subsets=["train"])]
    for shard in plan.corpus.files("train"):
        shard.write_bytes(b"")
    assert prepare_cache(plan, StopRequest()) == folder

    allocated = pa.total_allocated_bytes()
    rows = CachedRows(plan, "train")
    assert pa.total_allocated_bytes() <= allocated
    assert rows.lengths.tolist() == [len(pieces) for pieces in expected]
    assert rows.take(np.array([39, 2]))["pieces"].to_pylist() == [expected[39], expected[2]]


def test_a_partly_purged_cache_is_filled_again(plan):
    min(prepare_cache(plan, StopRequest()).glob("train-*")).unlink()
    prepare_cache(plan, StopRequest())
    assert len(CachedRows(plan, "train").take(np.arange(40))) == 40


def test_a_job_waits_for_the_one_that_holds_the_cache(plan, monkeypatch, capsys):
    folder = prepare_cache(plan, StopRequest())
    (folder / "manifest.json").unlink()
    monkeypatch.setattr(cache, "_RETRY_SECONDS", 0.1)
    waiter = threading.Thread(target=prepare_cache, args=(plan, StopRequest()))
    with lease(folder):
        waiter.start()
        while "Waiting for another job" not in capsys.readouterr().err:
            waiter.join(0.2)
            assert waiter.is_alive()
    waiter.join()
    assert (folder / "manifest.json").exists()


def test_a_cache_whose_bytes_changed_is_filled_again(plan):
    rows = min(prepare_cache(plan, StopRequest()).glob("train-*"))
    whole = rows.read_bytes()
    rows.write_bytes(whole[:1000].ljust(len(whole), b"\0"))
    prepare_cache(plan, StopRequest())
    assert rows.read_bytes() == whole


def test_a_stop_request_ends_preparation_with_nothing_that_looks_ready(plan, tmp_path):
    assert prepare_cache(plan, StopRequest(made=True)) is None
    assert not list(tmp_path.glob("cache/*/manifest.json"))


@pytest.mark.parametrize("kept", [0, 500])
def test_an_empty_or_cut_short_shard_is_named(plan, tmp_path, kept):
    shard = plan.corpus.files("train")[1]
    shard.write_bytes(shard.read_bytes()[:kept])
    with pytest.raises(InputError, match=rf"{shard.name} is damaged"):
        prepare_cache(plan, StopRequest())
    assert [path.suffix for path in tmp_path.glob("cache/*/*")] == [".arrow"]  # the first shard's


# Two workers fill the cache, and one of them stalls in the last pass over the last shard.
STALLING = """
import pickle, sys, time
from entitype.pretrain.data import cache, parts
from entitype.pretrain.run.signals import StopRequest

def write_part(stem, *rest, write=parts.write_part):
    if stem.name.startswith("train-caching") and stem.name.endswith("-40"):
        print("stalled", flush=True)
        time.sleep(600)
    return write(stem, *rest)

parts.write_part, parts.processors, parts._PIECES_A_WORKER = write_part, lambda: 2, 1
cache.prepare_cache(pickle.load(sys.stdin.buffer), StopRequest())
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("choosing", [[], ["selection.epochs=20"]], ids=["rows", "sentences"])
def test_after_kill_9_the_filling_goes_on_to_the_same_cache(corpus, tmp_path, capsys, choosing):
    plan, unbroken = (
        tiny_plan(corpus, tmp_path / "out", f"data_cache={tmp_path / name}", *choosing)
        for name in ("cache", "unbroken")
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", STALLING], **pipes) as job:
        try:
            job.stdin.write(pickle.dumps(plan))
            job.stdin.flush()
            assert re.search(rb"It will take about \d+ MB", job.stderr.readline())
            assert job.stdout.readline() == b"stalled\n"
            wait_for(lambda: any(tmp_path.glob("cache/*/train-caching-0-*")))
            workers = psutil.Process(job.pid).children()
        finally:
            job.kill()
    assert len(workers) == 2
    wait_for(lambda: all(map(has_ended, workers)))

    [first] = tmp_path.glob("cache/*/train-caching-0-*")
    written = first.stat().st_mtime_ns
    folder = prepare_cache(plan, StopRequest())
    assert "Going on from" in capsys.readouterr().err
    assert first.stat().st_mtime_ns == written
    assert snapshot(folder) == snapshot(prepare_cache(unbroken, StopRequest()))


def test_pieces_from_another_tokenizer_are_refused(tmp_path):
    corpus = write_corpus(tmp_path / "c", [[written_row(0, "in Oslo") | {"pieces": [3, 9000]}]])
    with pytest.raises(InputError, match="tokenizer lacks"):
        prepare_cache(tiny_plan(corpus, tmp_path / "out"), StopRequest())
