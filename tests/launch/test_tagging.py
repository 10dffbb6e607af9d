"""Tagging at scale: workers, a folder of shards, runners, and a Beam pipeline of one's own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import apache_beam as beam
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.ml.inference.base import ModelMetadata, RunInference
from apache_beam.testing.util import assert_that, equal_to

from entitype.finetune import Tagger
from entitype.launch import TaggerHandler
from entitype.launch.tagging.job import TagJob
from entitype.pipeline import storage
from entitype.runtime.batches import BatchTagger
from tests.finetune.commands.conftest import corpus, tagger  # noqa: F401
from tests.finetune.commands.tiny_classifier import write_classifier
from tests.finetune.typed_table import typed_table
from tests.folders import plant, snapshot, survive
from tests.launch.toy import ENTITYPE, wait_for
from tests.pipeline import hdfs
from tests.pipeline.conftest import dask_cluster, s3  # noqa: F401

# ruff: noqa: F811 (the fixtures above are arguments below)

DOCUMENTS = int(os.environ.get("ENTITYPE_TEST_DOCUMENTS", 12_000))
SAMPLE = Path(__file__).parents[1] / "samples" / "tagged-folder-v1"


@pytest.fixture
def tag(entitype, tagger, tmp_path, monkeypatch):
    """Runs beside a Parquet file that is one row group, and three tasks' work."""
    monkeypatch.chdir(tmp_path)
    pq.write_table(typed_table(1800), "in.parquet")

    def tag(*arguments, status=0, tagger=tagger):
        result = entitype("tag", tagger, *arguments)
        assert result.status == status, result.err
        return result

    return tag


def shards(folder):
    return sorted(Path(folder).glob("part-*"))


def write(name, text):
    Path(name).write_text(text)
    return name


def joined(folder):
    return "".join(path.read_text() for path in shards(folder))


def test_a_folder_has_the_rows_of_a_file_and_opens_as_one_table(tag):
    tag("in.parquet", "--out", "out.parquet")
    result = tag("in.parquet", "--to", "parquet", "--out", "out/")
    table, whole = pq.read_table("out"), pq.read_table("out.parquet")
    assert (table.schema, table.to_pylist()) == (whole.schema, whole.to_pylist())
    manifest = json.loads(Path("out/_manifest.json").read_text())
    assert sorted(os.listdir("out")) == ["_manifest.json", *(s["file"] for s in manifest["shards"])]  # noqa: PTH208
    blank = sum(not text for text in whole["text"].to_pylist())
    entities = sum(map(len, whole["entities"].to_pylist()))
    assert manifest["counts"] == {"records": 1800, "entities": entities, "without_text": blank}
    assert "in 3 shards" in result.out
    assert str(Path.cwd().parent) not in json.dumps(manifest)


@pytest.mark.parametrize("to", ["jsonl", "conllu"])
def test_shards_of_other_forms_join_up_to_the_single_output(tag, corpus, to):
    Path("in.txt").write_text("Ada left Oslo.\n\nMira visited Lyon.\n")
    arguments = "in.txt", corpus, "in.parquet", "--to", to
    tag(*arguments, "--out", "out/")
    assert joined("out") == tag(*arguments).out


def test_a_rerun_does_only_what_is_missing_or_has_changed(tag, tagger):
    lines = "Ada left Oslo.\n" * 2000
    Path("in.txt").write_text(lines)
    planted = plant(Path("out"), "notes.txt", "part-00000.jsonl.bak")
    own = shutil.copytree(tagger, "tagger")

    def rerun(*flags):
        err = tag("in.txt", "--out", "out", *flags, tagger=own).err
        assert survive(planted, Path("out"))
        return err

    rerun()
    before = snapshot(Path("out"))
    assert "Keeping 3 finished tasks; 0 are left" in rerun()
    next(Path("out").glob("part-000001-*")).write_text("cut short")
    assert "Keeping 2 finished tasks; 1 are left" in rerun()
    assert snapshot(Path("out")) == before

    Path("in.txt").write_text(lines + "Mira visited Lyon.\n")
    assert "Keeping 2 finished tasks; 1 are left" in rerun()
    assert "Keeping" not in rerun("--min-score", 0.1)
    Path("tagger/segmenter.json").write_text(Path("tagger/segmenter.json").read_text() + " ")
    assert "Keeping" not in rerun("--min-score", 0.1)
    assert len(list(Path("out").glob("part-*.jsonl"))) == 3


def test_an_older_result_is_set_aside_and_empty_input_replaces_nothing(tag):
    tag("--out", "out/", write("january.txt", "Ada left Oslo.\n"))
    january = snapshot(Path("out"))
    assert "kept as" not in tag("--out", "out/", "january.txt").err
    assert "has no records" in tag("--out", "out/", write("none.txt", ""), status=2).err
    assert "has no records" in tag("--out", "out/", status=2).err
    assert snapshot(Path("out")) == january

    err = tag("--out", "out/", write("february.txt", "Mira left.\n")).err
    assert f"kept as {Path.cwd()}/out.1" in err
    assert snapshot(Path("out.1")) == january
    assert joined("out") == tag("february.txt").out


@pytest.mark.parametrize("planned", [False, True])
def test_an_edited_shard_of_the_same_size_is_set_aside_and_made_again(tag, planned):
    command = write("in.txt", "Ada left Oslo.\n"), "--out", "out/"
    tag(*command)
    right = joined("out")
    if planned:
        tag(*command, "--phase", "plan")
    shards("out")[0].write_text(edited := right.replace("Ada", "Ida"))
    assert "kept as" in tag(*command).err
    assert (joined("out"), joined("out.1")) == (right, edited)


def test_a_shard_that_is_damaged_before_the_job_ends_is_made_again(tag):
    command = write("in.txt", "Ada left Oslo.\n"), "--out", "out/"
    for phase in ("plan", "tag"):
        tag(*command, "--phase", phase)
    [waiting] = Path("out/work/tagged").glob("*.out.jsonl")
    waiting.write_bytes(bytes(waiting.stat().st_size))
    tag(*command)
    assert joined("out") == tag("in.txt").out


def test_ctrl_c_with_one_worker_is_quiet_and_the_job_resumes(tag, monkeypatch, request):
    # A shell starts a background job with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    command = write("in.txt", "Ada left Oslo.\n"), "--out", "out/"
    with monkeypatch.context() as patch:
        patch.setattr(BatchTagger, "tag", lambda *_: signal.raise_signal(signal.SIGINT))
        assert "Traceback" not in tag(*command, status=130).err
    tag(*command)
    assert joined("out") == tag("in.txt").out


def test_only_shards_that_a_job_placed_are_deleted(tag):
    tag("in.parquet", "--out", "out/")
    first = shards("out")[0]
    mine = plant(Path("out"), first.with_suffix(".csv").name, first.name.replace("0-", "0-mine-"))
    # What a job leaves when it is killed between moving its shards and writing its manifest.
    (orphan := Path(f"out/part-000007-{'a' * 16}.jsonl")).touch()
    Path("out/work").mkdir()
    Path("out/work/placed.json").write_text(json.dumps([orphan.name]))
    tag("in.parquet", "--out", "out/", "--min-score", 0.5)
    assert survive(mine, Path("out"))
    assert (first.exists(), orphan.exists(), len(shards("out"))) == (False, False, 5)


def test_a_folder_keeps_numbers_that_json_lacks(tag):
    pq.write_table(pa.table({"text": ["Ada left."], "size": [float("inf")]}), "in.parquet")
    tag("in.parquet", "--to", "sheet", "--out", "out/")
    assert ",inf," in joined("out")


def test_a_finished_folder_stays_whole_when_its_replacement_fails(tag):
    tag("in.parquet", "--out", "out/")
    before = snapshot(Path("out"))
    Path("bad.jsonl").write_text('{"text": "Ada"}\n' * 3000 + "{")
    assert "line 3001" in tag("bad.jsonl", "--out", "out/", status=2).err
    assert survive(before, Path("out"))
    tag("in.parquet", "--out", "out/")
    assert snapshot(Path("out")) == before


def test_a_folder_never_takes_the_place_of_an_input_or_of_anothers_file(tag, tagger):
    shutil.copytree(SAMPLE, "stored")
    plant(Path("mine"), "_manifest.json")
    Path("data").mkdir()
    shutil.copy("in.parquet", "data")
    before = snapshot(Path())
    for arguments, message in [
        (["in.parquet", "--out", "mine"], "holds _manifest.json"),
        (["in.parquet", "--out", tagger], "holds an entitype-tagger"),
        (["stored/part-*", "--out", "stored"], "is an input"),
        (["in.parquet", "--out", shards("stored")[0]], "is part of the tagged-folder"),
        (["data", "--out", "data/tagged/"], "is a folder that holds"),
    ]:
        assert message in tag(*arguments, status=2).err
    assert snapshot(Path()) == before


def test_a_stored_folder_is_an_input_and_can_be_replaced(tag):
    shutil.copytree(SAMPLE, "stored")
    assert [json.loads(line)["id"] for line in tag("stored").out.splitlines()] == ["n7"]
    tag("in.parquet", "--out", "stored")
    assert joined("stored") == tag("in.parquet").out


def test_array_tasks_in_any_order_give_the_same_rows(tag):
    command = "in.parquet", "--out", "out/", "--phase"
    assert "has no plan yet" in tag(*command, "tag", status=2).err
    tag(*command, "plan")
    tag(*command, "tag", "--task", "1/2")
    assert "2 of its tasks are missing" in tag(*command, "finish", status=2).err
    assert "min_score (0.0, now 0.5)" in tag(*command, "tag", "--min-score=.5", status=2).err
    assert "cannot be used" in tag(*command, "tag", "--device", "cuda:99", status=2).err
    tag(*command, "tag", "--task", "0/2")
    assert tag(*command, "finish").out == tag(*command, "finish").out
    assert joined("out") == tag("in.parquet").out


def test_a_tagger_that_changes_between_two_phases_is_refused(tag, tagger):
    own = shutil.copytree(tagger, "tagger")
    tag("in.parquet", "--out", "out/", "--phase", "plan", tagger=own)
    Path("tagger/segmenter.json").write_text("{}")
    err = tag("in.parquet", "--out", "out/", "--phase", "tag", tagger=own, status=2).err
    assert "has changed" in err


def test_a_hub_tagger_is_the_same_on_a_node_that_downloaded_it_later(tag, tagger, monkeypatch):
    from huggingface_hub import constants

    repository = Path("hub/models--owner--name").absolute()
    files = shutil.copytree(tagger, repository / "snapshots" / ("c" * 40))
    (repository / "refs").mkdir()
    write(repository / "refs/main", files.name)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(storage, "_HASHED_WHOLE", 100)  # as if the weights were large
    monkeypatch.setattr(storage, "_ENDS", 50)
    command = write("in.txt", "Ada left Oslo.\n"), "--out", "out/", "--phase"
    tag(*command, "plan", tagger="owner/name")
    os.utime(files / "model.safetensors", (0, 0))
    for phase in ("tag", "finish"):
        tag(*command, phase, tagger="owner/name")
    assert joined("out") == tag("in.txt").out


def test_s3_needs_no_option_and_names_a_missing_bucket(s3, caplog):
    storage.write_bytes(f"{s3}/out/shard", b"rows")
    assert storage.read_bytes(f"{s3}/out/shard") == b"rows"
    with pytest.raises(OSError, match="bucket does not exist: 's3://typo/shard'"):
        storage.write_bytes("s3://typo/shard", b"rows")
    assert "Traceback" not in caplog.text


@pytest.mark.slow
def test_the_folder_can_be_on_s3_without_any_option(tag, s3):
    def stored(folder):
        [shard] = storage.match(f"{folder}/part-*")
        return storage.read_bytes(shard).decode()

    tag(write("january.txt", "Ada left Oslo.\n"), "--out", f"{s3}/out")
    err = tag(write("february.txt", "Mira left.\n"), "--out", f"{s3}/out").err
    assert f"kept as {s3}/out.1" in err
    assert stored(f"{s3}/out.1") == tag("january.txt").out
    assert stored(f"{s3}/out") == tag("february.txt").out


@pytest.mark.parametrize(
    ("scheme", "library", "extra"), [("s3", "boto3", "aws"), ("gs", "google.cloud.storage", "gcp")]
)
def test_a_missing_extra_of_beam_is_named(tag, monkeypatch, scheme, library, extra):
    monkeypatch.setitem(sys.modules, library, None)  # importing it now fails
    assert f"apache-beam[{extra}]" in tag("in.parquet", "--out", f"{scheme}://a/b", status=2).err


def test_the_folder_can_be_on_hdfs(tag, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with hdfs.serve(tmp_path) as server:
        tag("in.parquet", "--out", "hdfs://out", *server.options)
        assert "0 are left" in tag("in.parquet", "--out", "hdfs://out", *server.options).err
    assert joined("out") == tag("in.parquet").out


def test_the_workers_wheel_holds_the_tagger_and_asks_for_torch(tmp_path):
    with zipfile.ZipFile(TagJob(*[None] * 5).write_wheel(tmp_path)) as wheel:
        names = wheel.namelist()
        needs = wheel.read(next(name for name in names if name.endswith("METADATA"))).decode()
    assert {"entitype/launch/tagging/job.py", "entitype/finetune/api.py"} < set(names)
    assert ("Dist: torch" in needs, "deepspeed" in needs, "extra" in needs) == (True, False, False)


def test_the_handler_tags_in_a_pipeline_of_ones_own(tagger):
    examples = ["Ada Berg left Oslo.", None, {"id": 1, "body": "Mira visited Lyon."}]
    tagged = Tagger.load(tagger).tag([examples[0], "", examples[2]["body"]])
    spans = [[entity[:4] for entity in one.entities] for one in tagged]
    with beam.Pipeline("FnApiRunner") as pipeline:
        results = (
            pipeline
            | beam.Create(examples)
            | RunInference(TaggerHandler(tagger, text_field="body", max_batch_size=2))
            | beam.Map(lambda result: (result.example, [e[:4] for e in result.inference]))
        )
        assert_that(results, equal_to(list(zip(examples, spans, strict=True))))


def test_the_handler_takes_the_tagger_that_a_side_input_names(tagger, tmp_path):
    other = str(write_classifier(tmp_path, ["O", "B-NEW"], {"Ada": "B-NEW"}))
    with beam.Pipeline("FnApiRunner") as pipeline:
        update = pipeline | "Update" >> beam.Create([ModelMetadata(other, "other")])
        results = (
            pipeline
            | beam.Create(["Ada left."])
            | RunInference(TaggerHandler(tagger), model_metadata_pcoll=update)
            | beam.Map(lambda result: (result.model_id, [e.type for e in result.inference]))
        )
        assert_that(results, equal_to([(other, ["NEW"])]))


def test_the_handler_refuses_a_mistyped_keyword():
    TaggerHandler("tagger", large_model=True, env_vars={})
    with pytest.raises(TypeError, match="min_scor'"):
        TaggerHandler("tagger", min_scor=0.5)


@pytest.mark.slow
def test_a_workers_refusal_is_one_message(tag):
    Path("broken").mkdir()
    Path("broken/config.json").write_text("{}")
    err = tag("in.parquet", "--workers", 2, tagger="broken", status=2).err
    assert err.startswith("Error: broken is no entitype tagger")


@pytest.mark.slow
def test_one_worker_two_dask_and_a_killed_job_give_the_same_rows(tag, tagger, dask_cluster):
    """ENTITYPE_TEST_DOCUMENTS sets the size."""
    pq.write_table(typed_table(DOCUMENTS), "in.parquet")
    common = "in.parquet", "--to", "parquet", "--out"
    tag(*common, "one.parquet", "--workers", 1)
    tag(*common, "two.parquet", "--workers", 2)
    tag(*common, "dask/", "--runner=DaskRunner", f"--dask_client_address={dask_cluster[0]}")

    def finished():
        return list(Path("killed/work/tagged").glob("[0-9a-f]*.json"))

    with subprocess.Popen([ENTITYPE, "tag", tagger, *common, "killed/", "--workers=2"]) as job:
        wait_for(lambda: len(finished()) >= 2 or job.poll() is not None, pause=0.01)
        workers = psutil.Process(job.pid).children(recursive=True)[1:]  # less their parent
        job.kill()
    wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 30)
    assert (len(workers), Path("killed/_manifest.json").exists()) == (2, False)
    kept = len(finished())
    assert f"Keeping {kept} finished tasks" in tag(*common, "killed/").err
    assert len(shards("killed")) > kept
    assert {path.name[:5] for path in Path("killed").iterdir()} == {"_mani", "part-"}

    given, one = pq.read_table("in.parquet"), pq.read_table("one.parquet")
    rows = one.to_pylist()
    assert one.drop_columns("entities").schema.equals(given.schema, check_metadata=True)
    assert one.drop_columns("entities").to_pylist() == given.to_pylist()
    assert sum(len(row["entities"]) for row in rows) > DOCUMENTS
    for name in ("two.parquet", "dask", "killed"):
        other = pq.read_table(name)
        assert other.schema.equals(one.schema, check_metadata=True), name
        assert other.to_pylist() == rows, name
