import bz2
import gzip
import random
import subprocess
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from entitype.launch.chain.recipe import load_recipe
from entitype.launch.chain.running import run_recipe
from entitype.launch.chain.stage import StageKind
from entitype.launch.chain.stages import plan_stages
from entitype.launch.estimate.costs import RATES, Cost
from entitype.launch.estimate.dumps import unpacked_size
from entitype.launch.estimate.report import stage_costs
from tests.finetune.features.tiny_transformers import write_model
from tests.launch.toy import AWKWARD, ENTITYPE, STEPS, use_backbone, write_inputs


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_inputs(tmp_path))


def downloading(mirror):
    table = "download.wiki=xxwiki", "download.wikidata=latest", f"download.mirror={mirror.url}"
    return load_recipe("recipe.toml", None, [*table, "corpus.dumps=[]"], {"out": AWKWARD})


def costs(recipe):
    stages = plan_stages(recipe, StageKind.CORPUS)
    return {stage.name: cost for stage, cost in stage_costs(recipe, stages, on_slurm=False)}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("size", [5000, 3_000_000])
def test_a_dumps_unpacked_size_is_told_from_its_start(monkeypatch, pack, size):
    monkeypatch.setattr("entitype.launch.estimate.dumps._SAMPLED_BYTES", 500_000)
    content = b"<mediawiki>" + random.Random(0).randbytes(size // 2).hex().encode()
    Path("packed").write_bytes(pack(content))
    assert unpacked_size(["packed"], {}, packing=99)[0] == pytest.approx(len(content), rel=0.02)


def test_a_dump_costs_the_same_before_and_after_its_download(mirror, monkeypatch):
    dump, items = Path("dump.xml.bz2").read_bytes(), bz2.compress(b"[\n]\n")
    for table, packed in (("wiki", dump), ("wikidata", items)):
        monkeypatch.setitem(RATES[table], "packing", len(bz2.decompress(packed)) / len(packed))
    mirror.publish("xxwiki", "20250601", dump)
    mirror.publish("wikidata", "20250602", items)
    before = costs(recipe := downloading(mirror))
    assert [before[f"download/{wiki}"].disk for wiki in ("xxwiki", "wikidata")] == [
        len(dump),
        len(items),
    ]
    assert not mirror.starts
    assert not Path(AWKWARD).exists()

    run_recipe(recipe, until=StageKind.DOWNLOAD)
    after = costs(recipe)
    assert after["download/xxwiki"].disk == 0
    assert after["corpus"].disk == pytest.approx(before["corpus"].disk)
    assert after["corpus"].core_seconds == pytest.approx(before["corpus"].core_seconds)
    assert after["corpus"].core_seconds > 0


def test_a_size_that_the_mirror_does_not_give_is_not_guessed(mirror, capsys):
    mirror.absent = 503
    run_recipe(downloading(mirror), until=StageKind.CORPUS, dry_run=True, estimates=True)
    lines = capsys.readouterr().err.splitlines()
    assert {"download/xxwiki: not known", "corpus: not known", "In all: not known"} <= set(lines)
    assert any("503" in line for line in lines)


def test_a_total_says_that_it_lacks_a_part(mirror, capsys):
    mirror.publish("xxwiki", "20250601", bytes(2_000_000))
    run_recipe(downloading(mirror), until=StageKind.CORPUS, dry_run=True, estimates=True)
    err = capsys.readouterr().err
    assert "download/xxwiki: 2 MB of disk\n" in err
    assert "Wikidata: its size is not known" in err
    assert err.endswith("and a part that is not known\n")


def test_figures_have_two_digits_and_a_unit_that_suits_them():
    cost = Cost([], disk=1.234e12, core_seconds=100 * 3600, seconds=90, devices="a CPU")
    assert str(cost) == "1,200 GB of disk, 100 core-hours, 1.5 minutes of pretraining on a CPU"


def dry_run(*options):
    command = [ENTITYPE, "run", "recipe.toml", "--dry-run", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not Path("run").exists()
    return done


def test_the_trial_trains_the_network_of_the_real_run_and_leaves_the_commands_alone(unbroken):
    corpus = f"pretrain.corpus={unbroken / 'corpus'}"
    text = Path("recipe.toml").read_text()
    Path("recipe.toml").write_text(f'out = "run"\n[pretrain]{text.partition("[pretrain]")[2]}')
    done, plain = dry_run("--set", corpus), dry_run("--set", corpus, "--no-estimates")
    assert done.stdout == plain.stdout
    assert "Estimates" not in plain.stderr
    weights = load_file(unbroken / "pretrain/encoder/model.safetensors")
    network = sum(w.size for name, w in weights.items() if name.startswith("network."))
    counted = int(done.stderr.partition(" weights")[0].split()[-1].replace(",", ""))
    assert counted == network + 120 * (weights["type_head.weight"].shape[1] + 1)
    assert f"It is {STEPS} steps" in done.stderr
    assert "minutes of pretraining" in done.stderr.splitlines()[-1]


@pytest.mark.slow
def test_a_trial_on_a_cpu_is_not_passed_off_as_the_time_of_the_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    use_backbone(Path("recipe.toml"))
    write_model(tmp_path / "model", "roberta")
    err = dry_run("--slurm", "--set=slurm.pretrain.gpus=8").stderr
    assert "2 steps of 1,024 tokens" in err
    assert "CPU thread" in err.splitlines()[-1]
    assert "asks for GPUs and there is none here" in err
