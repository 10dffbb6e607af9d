"""The command as users start it: alone, and through each launcher."""

import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from entitype.common.names.table import NameTable
from entitype.common.shards import CORPUS
from entitype.pretrain.settings import ENGLISH_BACKBONE, MULTILINGUAL_BACKBONE
from entitype.pretrain.training.exporting import copy_names, encoder_at
from tests.finetune.features.tiny_transformers import write_model
from tests.folders import plant, snapshot, survive
from tests.pretrain.corpora import make_rows, write_corpus
from tests.pretrain.runs import (
    CHECKOUT,
    PATIENCE_SECONDS,
    Processes,
    assert_same_run,
    checkpoints_of,
    free_port,
    log_of,
    tiny_plan,
    transformer_plan,
)

PROGRAM = sys.executable, "-m", "entitype.pretrain"
DEEPSPEED = sys.executable, Path(sys.executable).with_name("deepspeed")
TORCHRUN = sys.executable, "-m", "torch.distributed.run"


def options(corpus, out, steps=4):
    return "--corpus", corpus, "--out", out, "--config", "tiny", "--steps", steps


def run(*command, status=0, **variables):
    with Processes() as processes:
        processes.start(*command, **variables)
        return processes.finish(status)[0]


@pytest.fixture(scope="module")
def alone(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone") / "it's a run"
    results, messages = run(*PROGRAM, *options(corpus, out))
    assert results == ""
    assert "Training on 1 × CPU." in messages
    assert [line.split()[0] for line in messages.splitlines()][-2:] == ["Step", "Wrote"]
    return out


def test_a_run_leaves_the_promised_files_and_is_not_trained_twice(corpus, alone):
    names = {path.name for path in (alone / "encoder").iterdir()}
    assert names == {"config.json", "model.safetensors", "tokenizer.json", "README.md"}
    lines = log_of(alone)
    assert [line["step"] for line in lines] == [1, 2, 3, 4]
    assert "already trained" in run(*PROGRAM, *options(corpus, alone))[1]
    assert log_of(alone) == lines


def test_the_deepspeed_launcher_joins_two_nodes_from_a_hostfile(corpus, alone, tmp_path):
    (tmp_path / "hosts").write_text("first slots=1\nsecond slots=1\n")
    meeting = "--master_addr", "127.0.0.1", "--master_port", free_port()
    zero1 = "--deepspeed_config", CHECKOUT / "launch" / "deepspeed" / "zero1.json"
    with Processes() as processes:
        for node in 0, 1:
            processes.start(
                *(*DEEPSPEED, "--hostfile", tmp_path / "hosts", "--no_ssh", "--node_rank", node),
                *(*meeting, "--module", "entitype.pretrain"),
                *(*options(corpus, tmp_path / "run"), *zero1),
            )
        processes.finish()
    assert_same_run(tmp_path / "run", alone)


def test_torchrun_starts_two_ranks(corpus, alone, tmp_path):
    meeting = "--master-addr", "127.0.0.1", "--master-port", free_port()
    run(*TORCHRUN, "--nproc-per-node", 2, *meeting, *PROGRAM[1:], *options(corpus, tmp_path))
    assert_same_run(tmp_path, alone)


@pytest.mark.slow
def test_ranks_from_slurms_variables_all_exit_with_75_when_one_is_signalled(corpus, tmp_path):
    step = {"SLURM_JOB_ID": 1, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2, "SLURM_LOCALID": 0}
    step |= {"SLURM_STEP_NODELIST": "127.0.0.[1-2]", "MASTER_PORT": free_port()}
    with Processes() as processes:
        for rank in 0, 1:
            processes.start(*PROGRAM, *options(corpus, tmp_path, 10**6), SLURM_PROCID=rank, **step)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not list(tmp_path.glob("checkpoints/step-*")):
            assert time.monotonic() < deadline
            assert [process.poll() for process in processes.started] == [None, None]
            time.sleep(0.1)
        processes.started[1].send_signal(signal.SIGUSR1)
        processes.finish(75)
    assert f"step-{log_of(tmp_path)[-1]['step']}" in checkpoints_of(tmp_path)
    assert not (tmp_path / "encoder").exists()


def test_preparing_fills_the_cache_without_torch_or_a_run_folder(corpus, tmp_path):
    command = *PROGRAM, *options(corpus, tmp_path / "run"), "--prepare"
    _, messages = run(*command, ENTITYPE_CACHE=tmp_path, PYTHONPROFILEIMPORTTIME=1)
    assert "pyarrow" in messages
    assert "torch" not in messages
    assert len(list(tmp_path.glob("corpora/*/manifest.json"))) == 1
    assert not (tmp_path / "run").exists()


def test_only_a_run_that_would_be_refused_is_set_aside(corpus, alone, tmp_path):
    out = shutil.copytree(alone, tmp_path / "run", ignore=shutil.ignore_patterns("encoder"))
    (tmp_path / "run.1").mkdir()
    planted = plant(out, "notes.txt", "checkpoints/best.txt")
    command = *PROGRAM, *options(corpus, out, steps=9), "--prepare", "--set-aside"
    run(*command)
    assert checkpoints_of(out) == ["best.txt", "step-4"]
    _, messages = run(*command, "--seed", 1)
    assert f"seed (0, now 1). It is kept as {out}.2" in messages
    assert checkpoints_of(tmp_path / "run.2") == ["step-4"]
    assert snapshot(out) == planted


def test_a_longer_run_keeps_a_users_files_and_the_shorter_runs_encoder(corpus, alone, tmp_path):
    out = shutil.copytree(alone, tmp_path / "run")
    planted = plant(out, "encoder/LICENSE", "encoder/.git/HEAD", "checkpoints/step-4/why.txt")
    _, messages = run(
        *PROGRAM, *options(corpus, out, steps=7), "--set=checkpoint={keep=1, every_steps=1}"
    )
    assert survive(planted, out)
    assert checkpoints_of(out) == ["step-4", "step-7"]
    assert f"is kept as {out / 'encoder.1'}" in messages
    assert snapshot(out / "encoder.1") == snapshot(alone / "encoder")


@pytest.mark.parametrize(
    "name", ["checkpoints/step-1/weights.pt", "checkpoints/step-1", "log.jsonl"]
)
def test_a_users_checkpoint_or_log_is_refused_by_name(corpus, tmp_path, entitype, name):
    plant(tmp_path, name)
    (tmp_path / name).write_text('{"step": 1, "loss": 2.5}\n')
    result = entitype("pretrain", *options(corpus, tmp_path))
    assert (result.status, name.removesuffix("/weights.pt") in result.err) == (2, True)
    assert snapshot(tmp_path) == {name: b'{"step": 1, "loss": 2.5}\n'}


@pytest.mark.parametrize("fault", ["missing", "empty", "wrong kind", "lost shard"])
def test_a_bad_corpus_gives_one_message_and_no_folder(corpus, alone, tmp_path, fault):
    bad = alone / "encoder" if fault == "wrong kind" else tmp_path / "bad"
    if fault == "empty":
        bad.mkdir()
    if fault == "lost shard":
        shutil.copytree(corpus, bad, ignore=shutil.ignore_patterns("train-1.*"))
    _, messages = run(*PROGRAM, *options(bad, tmp_path / "run"), status=2)
    [message] = messages.splitlines()
    assert str(bad) in message
    assert "entitype corpus build" in message
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("licence", "stated"), [("CC BY-SA 4.0", ["cc-by-sa-4.0"]), (None, [])])
def test_a_cards_licence_follows_from_the_corpus(corpus, tmp_path, licence, stated):
    own = shutil.copytree(corpus, tmp_path / "corpus")
    CORPUS.write(own, CORPUS.read(own) | {"source": {"licence": licence}})
    plan = tiny_plan(own, tmp_path / "run")
    encoder = encoder_at(plan, None)
    encoder.history = plan.history(1, 1)
    encoder.save(tmp_path / "encoder")
    card = (tmp_path / "encoder/README.md").read_text()
    assert re.findall(r"^license: (.*)", card, re.M) == stated
    assert ("CC BY-SA" in card) == bool(stated)


def test_a_german_corpus_is_given_the_multilingual_backbone(
    entitype, corpus, tmp_path, monkeypatch
):
    """A folder with a hub model's name is taken in its place."""
    monkeypatch.chdir(tmp_path)
    write_model(Path(MULTILINGUAL_BACKBONE))
    own = shutil.copytree(corpus, tmp_path / "corpus")
    CORPUS.write(own, CORPUS.read(own) | {"language": "de"})
    options = "--corpus", own, "--config", "transformer", "--out", "run", "--prepare"
    assert entitype("pretrain", *options).status == 0
    CORPUS.write(own, CORPUS.read(own) | {"language": "en"})
    assert ENGLISH_BACKBONE in entitype("pretrain", *options).err


def test_the_names_of_another_corpus_are_set_aside(corpus, backbone, tmp_path):
    other = write_corpus(tmp_path / "other", [make_rows(3)])
    for own in other, corpus:
        copy_names(transformer_plan(own, tmp_path / "run", backbone))
        (tmp_path / "run/log.jsonl").touch()
    for run, own in ("run", corpus), ("run.1", other):
        expected = NameTable.open(own / "name-table").fingerprint
        assert NameTable.open(tmp_path / run / "names").fingerprint == expected
