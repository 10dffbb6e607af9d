from pathlib import Path

import pytest

from entitype.launch.chain.slurm import SCRIPTS
from tests.finetune.features.tiny_transformers import write_model
from tests.launch.toy import ENTITYPE, STEPS, losses, rows, use_backbone, wait_for, weights

pytestmark = pytest.mark.cluster

SUBMIT = (ENTITYPE, "run", "recipe.toml", "--slurm")
UNCHECKED = "--set=slurm.pretrain.check_seconds=0"


def test_the_whole_chain_runs_with_pretraining_on_both_nodes(cluster, slurm_run):
    run, jobs = slurm_run
    assert {state for job in jobs.values() for state in job["State"]} == {"COMPLETED"}
    assert jobs["pretrain"] == {
        "State": ["COMPLETED"],
        "NodeList": ["node[1-2]"],
        "Partition": ["test"],
        "Account": ["nlp"],
        "TimeLimit": ["30:00"],
    }
    assert jobs["check"] == jobs["pretrain"] | {"TimeLimit": ["15:00"]}
    (log,) = run.glob("logs/check-*.log")
    assert "passed on 2 × CPU: node1 (rank 0) and node2 (rank 1)." in log.read_text()
    assert jobs["download-xxwiki"]["Partition"] == ["other"]
    for node in ("node1", "node2"):  # only a rank can have filled both nodes' own caches
        assert cluster.run(node, "ls", "/tmp/cache/corpora").stdout
    assert len(list(run.glob("logs/*.log"))) == sum(len(job["State"]) for job in jobs.values())

    again = cluster.run("head", *SUBMIT, "--config=site.toml", cwd=run.parent)
    assert again.stderr.count("is skipped") == 6
    assert again.stdout.count("dev F1") == 3


def test_the_array_gives_the_rows_of_a_local_run(slurm_run, local_run):
    run, jobs = slurm_run
    assert {len(jobs[f"corpus-{one}"]["State"]) for one in ("extract", "annotate", "count")} == {3}
    assert rows(run) == rows(local_run)


def test_requeues_in_mid_run_end_with_the_weights_of_an_unbroken_run(cluster, project, slurm_run):
    """First an administrator requeues the job, and then it nears its time limit."""
    run = project / "run"
    job = cluster.submit(project, "--set=slurm.corpus.tasks=1", UNCHECKED)["pretrain"]

    def hold_at(step):
        """Hold one rank, and so both, until Slurm sends the CONT that precedes its signals."""
        wait_for(lambda: len(losses(run)) >= step, pause=0.002)
        cluster.rank("node2").suspend()
        assert len(losses(run)) < STEPS - 2

    def restart(restarts):
        wait_for(lambda: cluster.job(job, "State") == ["PENDING"], pause=0.5)
        assert cluster.job(job, "RestartCnt") == [str(restarts)]
        assert not (run / "pretrain/encoder").exists()
        # Not at once: a node refuses a job in the second in which it revoked its credential.
        cluster.run("head", "scontrol", "update", f"JobId={job}", "StartTime=now+5", "TimeLimit=30")
        return len(losses(run))

    hold_at(5)
    cluster.run("head", "scontrol", "requeue", job)
    reached = restart(1)

    hold_at(reached + 5)
    cluster.run("head", "scontrol", "update", f"JobId={job}", "TimeLimit=5")
    reached = restart(2)
    cluster.wait_until_idle()

    assert f"Resuming from step {reached} " in (run / f"logs/pretrain-{job}.log").read_text()
    assert losses(run) == losses(slurm_run[0])
    for model in ("pretrain/encoder", "taggers/plain"):
        assert weights(run / model) == weights(slurm_run[0] / model)


def test_a_backbone_is_prepared_and_trained_on_both_nodes(cluster, project):
    use_backbone(project / "recipe.toml")
    before = weights(write_model(project / "model", "roberta"))
    jobs = cluster.submit(project, "--until=pretrain", "--set=slurm.corpus.tasks=1", UNCHECKED)
    cluster.wait_until_idle()
    assert [cluster.job(job, "State") for job in jobs.values()] == [["COMPLETED"]] * 3
    assert "Training on 2 × CPU" in next(project.glob("run/logs/pretrain-*.log")).read_text()
    after = weights(project / "run/pretrain/encoder")
    assert after.keys() == before.keys()
    assert after != before


def test_a_failed_job_takes_the_jobs_after_it_out_of_the_queue(cluster, project):
    (project / "dump.xml.bz2").write_text("<html></html>")
    first, *later = cluster.submit(project, UNCHECKED).values()
    cluster.wait_until_idle()
    assert cluster.job(first, "State") == ["FAILED"]
    assert {state for job in later for state in cluster.job(job, "State")} == {"CANCELLED"}
    assert "dump.xml.bz2" in (project / f"run/logs/corpus-plan-{first}.log").read_text()


def test_a_chain_is_queued_whole_or_not_at_all_and_only_once(cluster, project):
    held = [*SUBMIT, '--set=slurm.options=["--hold"]']
    done = cluster.run(
        "head", *held, "--set=slurm.taggers.partition=absent", cwd=project, check=False
    )
    assert done.returncode == 2
    assert "invalid partition" in done.stderr
    assert not cluster.run("head", "squeue", "--noheader").stdout

    first = cluster.run("head", *held, cwd=project).stdout.split()[0]
    done = cluster.run("head", *held, cwd=project, check=False)
    assert done.returncode == 2
    assert first in done.stderr.partition("scancel")[2].split()


def test_a_script_works_by_hand(cluster, project, local_run):
    python = f"PATH={Path(ENTITYPE).parent}:/usr/bin:/bin"
    arguments = ["--corpus", local_run / "corpus", "--out", "by hand", "--config=tiny", "--steps=1"]
    cluster.run(
        "head", "env", python, "sbatch", SCRIPTS / "pretrain.sbatch", *arguments, cwd=project
    )
    cluster.wait_until_idle()
    assert weights(project / "by hand/encoder")
