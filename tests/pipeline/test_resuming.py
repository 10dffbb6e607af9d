"""A rerun does only what is missing or stale, whatever stopped the run before."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from entitype.common import lease as leases
from entitype.common.errors import InputError
from entitype.pipeline import storage
from entitype.pipeline.job.build import run_phase
from entitype.pipeline.job.plan import FINAL_PRODUCTS
from tests.pipeline.wikis import build, command, contents


def records(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("work/*/[!.]*.json")}


def redone(before, out):
    return sorted(path.parent.name for path, _ in records(out).items() - before.items())


@pytest.fixture
def out(invented, tmp_path):
    return shutil.copytree(invented.corpus, tmp_path / "moved")


def test_a_finished_corpus_is_left_alone_even_without_its_work_folder(invented, out):
    shutil.rmtree(out / "work")
    build(invented.settings, out, workers=2)
    assert not (out / "work").exists()


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_only_a_lost_shard_is_written_again(invented, out, harm):
    before = records(out)
    harm(sorted(out.glob("data/train-*"))[1])
    build(invented.settings, out)
    assert redone(before, out) == ["shards"]
    assert contents(out) == invented.contents


def test_a_changed_shard_of_the_same_size_is_set_aside_and_written_again(invented, out, capsys):
    before, shard = records(out), sorted(out.glob("data/train-*"))[1]
    shard.write_bytes(changed := shard.read_bytes()[::-1])
    build(invented.settings, out)
    assert f"moved to {out}.1" in capsys.readouterr().err
    assert Path(f"{out}.1/data", shard.name).read_bytes() == changed
    assert redone(before, out) == ["shards"]
    assert contents(out) == invented.contents


def test_a_shard_that_is_damaged_before_the_job_ends_is_written_again(invented, out):
    min(out.glob("data/train-*")).unlink()
    for phase in ("plan", "annotate"):
        run_phase(invented.settings, out, phase)
    [waiting] = out.glob("work/shards/*.train")
    waiting.write_bytes(waiting.read_bytes()[::-1])
    build(invented.settings, out)
    assert contents(out) == invented.contents


@pytest.mark.parametrize(
    "file", ["names.parquet", "open-labels.parquet", "name-table/counts.npy", "link-table/keys.npy"]
)
def test_lost_names_are_written_again(invented, out, file):
    before = records(out)
    (out / file).unlink()
    build(invented.settings, out)
    assert not redone(before, out)
    assert contents(out) == invented.contents


def test_new_masks_or_types_do_not_parse_again_and_leave_nothing_stale(invented, out, tmp_path):
    before = records(out)
    manifest = build(invented.settings, out, masking={"mention": 0.9})
    assert set(redone(before, out)) == (after_masks := {"shards", "open-labels", "name-table"})
    assert manifest["fingerprint"] != invented.contents["fingerprint"]

    (tmp_path / "more.tsv").write_text("Sea\t/location/body_of_water\n")
    manifest = build(
        invented.settings, out, types=[*invented.settings.types, f"{tmp_path}/more.tsv"]
    )
    assert set(redone(before, out)) == {
        "tables",
        "catalog",
        "titles",
        "terms",
        "link-table",
        *after_masks,
    }
    assert manifest["counts"]["by_type"]["/location/body_of_water"] > 1000

    build(invented.settings, out)
    assert contents(out) == invented.contents
    assert sorted(path.name for path in out.rglob("*")) == sorted(
        path.name for path in invented.corpus.rglob("*")
    )


def test_a_merge_goes_on_from_its_parts_which_are_deleted_at_the_end(invented, tmp_path):
    for phase in ("plan", "extract", "catalog"):
        run_phase(invented.settings, tmp_path, phase)
    for lost in (*tmp_path.glob("work/catalog/*.json"), min(tmp_path.glob("work/links/*.arrays"))):
        lost.unlink()
    before = records(tmp_path)
    run_phase(invented.settings, tmp_path, "catalog")
    assert redone(before, tmp_path) == ["catalog", "links"]

    for phase in ("annotate", "finish"):  # as release 0.1.0 had them
        run_phase(invented.settings, tmp_path, phase)
    assert contents(tmp_path) == invented.contents
    assert not [file for product in FINAL_PRODUCTS for file in tmp_path.glob(f"work/{product}/*")]


def test_a_dump_that_changed_under_the_same_name_and_size_is_read_again(invented, tmp_path):
    for year in (b"In 17", b"In 16"):
        (tmp_path / "wiki.xml").write_bytes(invented.xml.replace(b"In 17", year))
        build(invented.settings, tmp_path / "out", dumps=[f"{tmp_path}/wiki.xml"], split_bytes=None)
        assert any(year.decode() in row["text"] for row in contents(tmp_path / "out")["train"])


def test_a_dump_that_grows_after_the_plan_is_refused(invented, tmp_path):
    (tmp_path / "wiki.xml").write_bytes(invented.xml[:9000])
    settings = invented.settings.model_copy(update={"dumps": (f"{tmp_path}/wiki.xml",)})
    run_phase(settings, tmp_path / "out", "plan")
    (tmp_path / "wiki.xml").write_bytes(invented.xml)
    with pytest.raises(InputError, match="has changed since the job began"):
        run_phase(settings, tmp_path / "out", "extract")


def family(process):
    """The workers' parent, and then the workers."""
    return [one.pid for one in psutil.Process(process.pid).children(recursive=True)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def job_at(invented, out, pattern):
    """A job on two workers, at the moment that a file like `pattern` appears."""
    arguments = command(*invented.arguments, "--out", out, "--workers", 2)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: any(out.glob(pattern)))
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "moment", ["work/pages/[!.]*.json", "work/facts/[!.]*.json", "work/shards/.*train*"]
)
@pytest.mark.slow
def test_after_kill_9_the_workers_end_and_a_rerun_finishes(invented, tmp_path, moment):
    with job_at(invented, tmp_path, moment) as process:
        workers = family(process)
    assert len(workers) == 3
    wait_for(lambda: not any(map(is_running, workers)))
    assert not (tmp_path / "manifest.json").exists()

    before = records(tmp_path)
    build(invented.settings, tmp_path)
    assert before
    kept = {path: time for path, time in before.items() if path.parent.name not in FINAL_PRODUCTS}
    assert kept.items() <= records(tmp_path).items()
    assert contents(tmp_path) == invented.contents
    assert not list(tmp_path.rglob(".*"))


def test_a_worker_that_is_killed_ends_the_job_with_a_message(invented, tmp_path):
    with job_at(invented, tmp_path, "work/pages/*") as process:
        os.kill(family(process)[-1], signal.SIGKILL)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "A worker was killed" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(("held", "task"), [("lease", None), ("task-1", None), ("lease", (0, 2))])
def test_a_second_job_on_the_same_folder_is_refused(invented, out, held, task):
    with leases.lease(out, held), pytest.raises(InputError, match="Another job"):
        run_phase(invented.settings, out, "extract", task)


def test_a_full_disk_is_reported_as_such_and_spoils_nothing(invented, tmp_path, monkeypatch):
    writing, shards = storage.writing, itertools.count()

    def full_at_the_third_shard(name):
        is_third = name.endswith(".train") and next(shards) == 2
        return Path("/dev/full").open("wb") if is_third else writing(name)

    with monkeypatch.context() as patch:
        patch.setattr(storage, "writing", full_at_the_third_shard)
        with pytest.raises(OSError, match="No space") as raised:
            build(invented.settings, tmp_path)
    assert raised.value.errno == errno.ENOSPC
    assert not (tmp_path / "manifest.json").exists()
    build(invented.settings, tmp_path)
    assert contents(tmp_path) == invented.contents
