"""Runners that have a job server, and file systems that are no disk."""

import shutil
import sys
from dataclasses import replace

import pytest
from apache_beam.options.pipeline_options import WorkerOptions

from entitype.common.errors import InputError
from entitype.pipeline import storage
from entitype.pipeline.job.plan import make_plan
from entitype.pipeline.job.runners.cluster import Runner
from entitype.pipeline.job.steps import CorpusJob
from entitype.pipeline.job.workspace import Workspace
from tests.folders import plant, survive
from tests.pipeline import hdfs
from tests.pipeline.wikis import build, contents, run

# Beam's own job service, behind the program that Flink's and Spark's are started with.
JOB_SERVER = f"""#!{sys.executable}
import sys, time
from apache_beam.runners.portability import local_job_service

if "--job-port" in sys.argv:
    service = local_job_service.LocalJobServicer()
    service.get_bind_address = lambda: "127.0.0.1"
    service.start_grpc_server(int(sys.argv[sys.argv.index("--job-port") + 1]))
    time.sleep(300)
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with hdfs.serve(tmp_path) as server:
        yield server


@pytest.mark.slow
def test_the_portable_runner_gives_the_same_rows(invented, tmp_path):
    options = "--runner=PortableRunner", "--job_endpoint=embed", "--environment_type=LOOPBACK"
    done = run(*invented.arguments, "--out", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    assert contents(tmp_path) == invented.contents


@pytest.mark.parametrize("name", ["flink", "spark"])
@pytest.mark.slow
def test_flink_and_spark_start_their_job_server_and_submit_to_it(invented, tmp_path, name):
    (launcher := tmp_path / "java").write_text(JOB_SERVER)
    launcher.chmod(0o755)
    (jar := tmp_path / "server.jar").touch()
    done = run(
        *invented.arguments,
        *("--out", tmp_path / "out", f"--runner={name.title()}Runner"),
        *(f"--{name}_job_server_jar={jar}", f"--job_server_java_launcher={launcher}"),
        "--environment_type=LOOPBACK",
    )
    assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "out") == invented.contents


@pytest.mark.parametrize(("given", "gigabytes"), [([], 84), (["--disk_size_gb=40"], 40)])
def test_dataflows_disk_has_room_for_the_catalog_of_the_dump(invented, tmp_path, given, gigabytes):
    plan = make_plan(invented.settings)
    plan.dumps = [
        replace(dump, source=replace(dump.source, size=27 * 10**9)) for dump in plan.dumps
    ]
    job = CorpusJob(plan, Workspace(str(tmp_path)), on_one_machine=False)
    options = Runner(["--runner=DataflowRunner", *given]).options(job, 1, tmp_path)
    assert options.view_as(WorkerOptions).disk_size_gb == gigabytes


@pytest.mark.slow
def test_a_corpus_is_built_and_rebuilt_on_hdfs(invented, tmp_path, server):
    shutil.copy(invented.settings.dumps[0], tmp_path / "wiki.bz2")
    changes = {"dumps": ["hdfs://wiki.bz2"], "scratch": str(tmp_path / "node"), "split_bytes": None}
    build(invented.settings, "hdfs://new/out", *server.options, **changes, seed=1, workers=2)
    planted = plant(tmp_path / "new/out", "data/mine.parquet", "work/pages/notes.txt")
    build(invented.settings, "hdfs://new/out", *server.options, **changes)
    assert contents(tmp_path / "new/out") == invented.contents
    assert survive(planted, tmp_path / "new/out")

    plant(tmp_path / "mine", "README.md")
    with pytest.raises(InputError, match=r"holds README\.md"):
        build(invented.settings, "hdfs://mine", *server.options, **changes)


def test_a_finished_file_never_vanishes_when_its_task_runs_twice(tmp_path, server):
    Runner(server.options)
    for _ in range(2):
        storage.write_bytes("hdfs://out/shard", b"rows")
    assert tmp_path / "out/shard" not in server.deleted
    storage.write_bytes("hdfs://out/shard", b"more")
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [b"more"]
