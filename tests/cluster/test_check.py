"""A fault on one node comes from a module on its own disk, which each rank loads as it starts."""

import pytest

from entitype.launch.chain.slurm import SCRIPTS
from tests.launch.toy import ENTITYPE

pytestmark = pytest.mark.cluster


@pytest.fixture
def break_node2(cluster, monkeypatch):
    def break_node2(code):
        write = 'mkdir /tmp/fault && echo "$1" >/tmp/fault/sitecustomize.py'
        cluster.run("node2", "sh", "-c", write, "-", f"import os, signal; {code}")

    monkeypatch.setenv("PYTHONPATH", "/tmp/fault")
    yield break_node2
    cluster.run("node2", "rm", "-r", "/tmp/fault")


def test_a_gpu_that_cannot_be_used_names_its_node_and_nothing_else_runs(
    cluster, project, break_node2, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    break_node2("os.environ['CUDA_VISIBLE_DEVICES'] = '99'")
    jobs = cluster.submit(project)
    cluster.wait_until_idle()
    check = jobs.pop("check")
    assert cluster.job(check, "State") == ["FAILED"]
    assert {state for job in jobs.values() for state in cluster.job(job, "State")} == {"CANCELLED"}
    log = (project / f"run/logs/check-{check}.log").read_text()
    assert "failed on node2 (rank 1), while multiplying matrices. This job was given GPUs" in log
    assert "--exclude=node2" in log
    assert not (project / "run/corpus").exists()


def test_a_node_that_hangs_is_named_and_the_job_ends(cluster, break_node2):
    break_node2("os.kill(os.getpid(), signal.SIGSTOP)")
    python = f"ENTITYPE_PYTHON={ENTITYPE.removesuffix('entitype')}python"
    options = "--parsable", "--partition=test", "--nodes=2", "--output=check.log"
    script = SCRIPTS / "check.sbatch", "--seconds=3"
    job = cluster.run("head", "env", python, "sbatch", *options, *script).stdout
    cluster.wait_until_idle()
    assert cluster.job(job.strip(), "State") == ["FAILED"]
    assert "failed on node2, while starting. Nothing happened for 15 seconds" in (
        (cluster.folder / "check.log").read_text()
    )
