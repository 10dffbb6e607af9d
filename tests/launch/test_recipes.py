import json
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.main import get_command

from entitype.common.errors import InputError
from entitype.common.settings import Settings, load_settings
from entitype.launch.chain.receipts import Receipts
from entitype.launch.chain.recipe import RECIPES, as_overrides, load_recipe
from entitype.launch.chain.running import run_recipe
from entitype.launch.chain.stage import StageKind
from entitype.launch.chain.stages import plan_stages
from entitype.launch.cli import app
from entitype.pretrain import Encoder
from tests.finetune.features.tiny_transformers import write_model
from tests.launch.toy import AWKWARD, ENTITYPE, use_backbone, weights, write_inputs

ALL = ["corpus", "pretrain", "taggers/plain"]


@pytest.fixture
def finished(unbroken, tmp_path, monkeypatch):
    """A copy of the finished toy run, in the current folder."""
    monkeypatch.chdir(shutil.copytree(unbroken.parent, tmp_path / "copy"))
    return Path(AWKWARD)


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_inputs(tmp_path))


def recipe(*overrides):
    return load_recipe("recipe.toml", None, overrides, {"out": AWKWARD})


def pending(*overrides):
    return [
        stage.name for stage in Receipts(Path(AWKWARD)).pending(plan_stages(recipe(*overrides)))
    ]


def test_a_finished_run_only_reports_its_results(finished, capsys):
    times = {path: path.stat().st_mtime_ns for path in finished.rglob("*")}
    run_recipe(recipe())
    out, err = capsys.readouterr()
    assert err.count("is skipped") == 3
    f1 = json.loads((finished / "taggers/plain/metrics.json").read_text())["dev"]["f1"]
    assert f1 > 0
    assert f"dev F1 {f1:.1f}" in out
    assert {path: path.stat().st_mtime_ns for path in finished.rglob("*")} == times


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("corpus.workers=2", []),
        ("slurm.account=other", []),
        ("pretrain.batch.rows=8", []),  # the preset's own value
        ("corpus.masking.mention=0.3", ALL),
        ("seed=4", ALL),
        ("pretrain.steps=41", ALL[1:]),
        ("every_tagger.epochs=3", ALL[2:]),
        ("taggers.more.model=crf", ["taggers/more"]),
    ],
)
def test_a_changed_setting_reruns_its_stage_and_those_after_it(finished, override, expected):
    assert pending(override) == expected


@pytest.mark.parametrize(("name", "expected"), [("types.tsv", ALL), ("dev.conllu", ALL[2:])])
def test_an_input_counts_as_changed_by_its_content(finished, name, expected):
    text = Path(name).read_text()
    Path(name).write_text(text)
    assert pending() == []
    Path(name).write_text(text.replace("Alaska", "Alaskb"))
    assert pending() == expected


def test_pretraining_runs_again_when_the_encoder_that_it_starts_from_is_replaced(finished):
    shutil.copytree(finished / "pretrain/encoder", "origin")
    own = "pretrain.start_from=origin", "pretrain.steps=0"
    run_recipe(recipe(*own), until=StageKind.PRETRAIN)
    assert pending(*own) == ALL[2:]
    other = Encoder.load("origin", "cpu")
    other.model.type_head.bias.data += 1
    other.save("origin")
    assert pending(*own) == ALL[1:]


def test_a_result_that_is_gone_or_was_replaced_by_hand_is_made_again(finished):
    (finished / "taggers/plain/config.json").touch()
    assert pending() == ALL[2:]
    shutil.rmtree(finished / "pretrain")
    assert pending() == ALL[1:]


def test_a_tagger_learns_from_the_corpus_alone_and_again_when_its_labels_change(finished):
    own = "taggers.free.train=corpus", "labels.sentences=150"
    assert pending(*own) == ["labels", "taggers/free"]
    run_recipe(recipe(*own))
    tagger = json.loads((finished / "taggers/free/config.json").read_text())
    assert (tagger["types"], tagger["data"]["train"]["sentences"]) == (["LOC", "ORG", "PER"], 150)
    metrics = json.loads((finished / "taggers/free/metrics.json").read_text())
    assert metrics["dev"]["f1"] > 10
    assert pending(*own) == []
    assert pending(*own, "labels.types=fine") == ["labels", "taggers/free"]


def test_a_student_learns_from_another_tagger_and_again_when_that_changes(finished):
    # The wiki is made of train.conllu, so only a part of that file leaves the teacher any text.
    Path("few.conllu").write_text("\n\n".join(Path("train.conllu").read_text().split("\n\n")[:20]))
    Path("own.csv").write_text("review\nAda left Oslo.\n")
    student = "teacher=plain", "corpus_sentences=40", "train=few.conllu"
    text = "text=own.csv", "read.columns=text=review"
    own = [f"taggers.fast.{setting}" for setting in (*student, *text)]
    assert pending(*own) == ["taggers/fast"]
    run_recipe(recipe(*own))
    data = json.loads((finished / "taggers/fast/config.json").read_text())["data"]
    assert data["train"]["file"] == "own.csv + corpus + few.conllu"
    assert pending(*own) == []
    assert pending(*own, "taggers.plain.epochs=2") == ["taggers/plain", "taggers/fast"]


def test_a_changed_model_is_trained_anew_and_the_old_one_is_kept(finished, unbroken):
    run_recipe(recipe("pretrain.model.width=16", "pretrain.steps=0"), until=StageKind.PRETRAIN)
    old = weights(unbroken / "pretrain/encoder")
    assert weights(finished / "pretrain.1/encoder") == old
    assert weights(finished / "pretrain/encoder") != old
    assert pending("pretrain.model.width=16", "pretrain.steps=0") == ALL[2:]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("taggers.plain.epoch=3", r"\[taggers.plain\].*did you mean epochs"),
        ("taggers.plain.model=lstm", r"\[taggers.plain\].*bilstm-crf"),
        ("taggers.plain.test=absent.conll", "absent.conll"),
        ("taggers.plain.features=word,vectors:absent.vec", "absent.vec"),
        ("taggers.plain.features=word,encoder:absent", "no encoder folder at absent"),
        ("taggers.plain.features=word,elmo:absent", "elmo:absent"),
        ("taggers.plain.features=word,ls:absent", "ls:absent"),
        ("taggers.plain.features=word,hf:owner/misspelt", "owner/misspelt"),
        ("taggers.plain.features=word,encoder:owner/misspelt", "owner/misspelt"),
        ("taggers.plain.parser=spacy:absent", "no spaCy pipeline absent"),
        ("taggers.plain.teacher=owner/misspelt", "owner/misspelt"),
        ("taggers.plain.teacher=plain", "must come before it"),
        ("taggers.plain.text=train.conllu", "for a teacher to label"),
        ("corpus.tokenizer=absent.json", "absent.json"),
        ("corpus.tokenizer=owner/misspelt", "owner/misspelt"),
        ("taggers.train=x", r"\[every_tagger\]"),
        ("pretrain.config=huge", r"\[pretrain\].*tiny"),
        ("pretrain.probe=train.conllu,absent.conll", "absent.conll"),
        ("pretrain.probe=train.conllu,dump.xml.bz2", "dump.xml.bz2"),
        ("pretrain.probe=train.conllu", "pretrain.probe"),
        ("pretrain.backbone=owner/name", "needs --config transformer"),
        ("pretrain.corpus=other", "either a"),
        ("corpus.dumps=absent.xml", r"\[corpus\].*absent.xml does not exist"),
        ("corpus.dumps=[]", "needs corpus.dumps"),
        ("corpus.types=package:absent/types.tsv", "absent is not installed"),
        ("download.wiki=en", "write enwiki"),
        ("slurm.partiton=gpu", "did you mean slurm.partition"),
        ("slurm.time=2h", "no Slurm time"),
        ("slurm.time=5:00", "stops 5 minutes before"),
    ],
)
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_fault_in_any_stage_is_found_before_the_first_starts(
    inputs, monkeypatch, override, message, dry_run
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=message):
        run_recipe(recipe(override), dry_run=dry_run)
    assert not Path(AWKWARD).exists()


@pytest.mark.parametrize(
    ("lacking", "message"), [("model.safetensors", "no model.safetensors"), ("tok*", "tokenizer")]
)
def test_a_backbone_that_lacks_a_file_is_found_before_the_first_stage(inputs, lacking, message):
    use_backbone(Path("recipe.toml"))
    for file in write_model(Path("model")).glob(lacking):
        file.unlink()
    with pytest.raises(InputError, match=message):
        run_recipe(recipe())
    assert not Path(AWKWARD).exists()


def test_the_files_of_the_backbone_and_the_probe_are_inputs_of_pretraining(inputs):
    use_backbone(Path("recipe.toml"))
    write_model(Path("model"))
    keys = set()
    for file in ("train.conllu", "dev.conllu", "model/config.json", "recipe.toml"):
        keys.add(plan_stages(recipe("pretrain.probe=train.conllu,dev.conllu"))[1].key)
        Path(file).write_text(Path(file).read_text() + "\n")
    assert len(keys) == 4


def test_a_tagger_learns_on_the_recipes_own_transformer_and_names(finished):
    use_backbone(Path("recipe.toml"))
    write_model(Path("model"), "roberta")
    own = "every_tagger.features=word,encoder,names", "every_tagger.epochs=1"
    run_recipe(recipe(*own))
    assert json.loads((finished / "pretrain/encoder/config.json").read_text())["transformer"]
    assert list((finished / "taggers/plain").rglob("keys.npy"))
    assert pending(*own) == []


def test_a_recipes_transformer_is_fine_tuned_and_teaches_types_by_their_names(finished):
    use_backbone(Path("recipe.toml"))
    write_model(Path("model"))
    own = (
        *("taggers.plain={start_from='encoder', features=[]}", "every_tagger.epochs=1"),
        *("taggers.named.teacher=encoder", 'taggers.named.find="PER=person,LOC,ORG"'),
    )
    *_, pretrain, tuned, student = plan_stages(recipe(*own))
    assert pretrain in tuned.after
    assert pretrain in student.after
    assert student.command[:2] == ["distill", str(finished / "pretrain/encoder")]
    assert student.command[student.command.index("--find") + 1] == "PER=person,LOC,ORG"
    run_recipe(recipe(*own[:2]))
    config = json.loads((finished / "taggers/plain/config.json").read_text())
    assert config["settings"]["inputs"]["encoder_heads"]
    assert list((finished / "taggers/plain").rglob("keys.npy"))
    assert pending(*own[:2]) == []


def test_only_a_transformer_can_be_started_from(inputs):
    with pytest.raises(InputError, match='config = "transformer"'):
        plan_stages(recipe("taggers.plain.start_from=encoder"))


def test_a_tagger_with_names_waits_for_the_corpus_and_not_for_pretraining(inputs):
    corpus, _, tagger = plan_stages(recipe("every_tagger.features=word,names"))
    assert tagger.after == (corpus,)
    given = next(word for word in tagger.arguments if word.startswith("features="))
    assert tomllib.loads(given)["features"] == ["word", f"names:{AWKWARD}/corpus"]


def test_names_needs_a_corpus(inputs):
    Path("recipe.toml").write_text('[taggers.a]\ntrain = "train.conllu"\nfeatures = ["names"]')
    with pytest.raises(InputError, match=r"names needs a \[corpus\] table"):
        run_recipe(recipe())


def test_a_stages_bad_input_ends_the_run_with_its_message_and_status(inputs):
    Path("dump.xml.bz2").write_bytes(Path("dump.xml.bz2").read_bytes()[:-60])
    done = subprocess.run([ENTITYPE, "run", "recipe.toml"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "cut short" in done.stderr
    assert "Traceback" not in done.stderr
    assert not Path("run/pretrain").exists()


def test_a_recipe_downloads_its_dumps_once(inputs, mirror):
    mirror.publish("xxwiki", "20250601", b"pages")
    mirror.publish("wikidata", "20250602", b"items")
    table = ["download.wiki=xxwiki", "download.wikidata=20250602", f"download.mirror={mirror.url}"]
    run_recipe(recipe(*table), until=StageKind.DOWNLOAD)
    assert pending(*table) == ALL
    arguments = plan_stages(recipe(*table))[2].arguments
    wikidata = next(word for word in arguments if word.startswith("wikidata="))
    assert Path(arguments[0]).read_bytes() == b"pages"
    assert Path(tomllib.loads(wikidata)["wikidata"]).read_bytes() == b"items"


@pytest.mark.parametrize("name", RECIPES)
def test_a_dry_run_of_a_shipped_recipe_prints_commands_that_parse(name, inputs, capsys):
    changes = ["every_tagger.train=train.conllu"]
    if load_recipe(name).pretrain.backbone:
        changes.append(f"pretrain.backbone={write_model(Path('model'))}")
    shipped = load_recipe(name, None, changes, {"out": AWKWARD})
    run_recipe(shipped, dry_run=True)
    commands = [shlex.split(line, comments=True) for line in capsys.readouterr().out.splitlines()]
    outs = []
    for _, *words in filter(None, commands):
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        outs.append(Path(command.make_context("entitype", words).params["out"]))
    assert {out.parts[0] for out in outs} == {AWKWARD}
    assert {out.parts[1] for out in outs} >= {"corpus", "pretrain", "taggers"}
    assert not Path(AWKWARD).exists()


def test_slurm_jobs_ask_for_the_recipes_resources(inputs, capsys):
    Path("site.toml").write_text(
        """[slurm]
        account = "nlp"
        partition = "cpu"
        time = 02:00:00
        corpus = { tasks = 9, cpus = 2, memory = "8G", options = ["--qos=short"] }
        finish = { cpus = 16, options = ["--tmp=1G"] }
        pretrain = { partition = "gpu", nodes = 2, gpus = "a100:4", options = ["--qos=long"] }
        """
    )
    run_recipe(load_recipe("recipe.toml", "site.toml"), on_slurm=True, dry_run=True)
    lines = map(shlex.split, capsys.readouterr().out.splitlines())
    jobs = {words[3].removeprefix("--job-name="): set(words) for words in lines}
    check = jobs.pop("check")
    assert check >= {"--account=nlp", "--time=15"}
    assert not any(word.startswith(("--signal", "--dependency")) for word in check)
    assert all(any(word.startswith("--dependency") for word in job) for job in jobs.values())
    assert jobs["corpus-plan"] >= {"--dependency=afterok:check", "--cpus-per-task=2"}
    assert jobs["corpus-finish"] >= {"--cpus-per-task=16", "--mem=8G", "--qos=short", "--tmp=1G"}
    assert all({"--account=nlp", "--time=02:00:00"} <= words for words in jobs.values())
    assert {name for name, words in jobs.items() if "--array=0-8" in words} == {
        "corpus-extract",
        "corpus-annotate",
        "corpus-count",
    }
    assert jobs["pretrain"] & check >= {
        *("--partition=gpu", "--nodes=2", "--gres=gpu:a100:4", "--ntasks-per-node=4", "--qos=long")
    }
    assert jobs["taggers-plain"] >= {"--partition=cpu", "--dependency=afterok:pretrain"}


@pytest.mark.parametrize(
    ("seconds", "until"), [(0, StageKind.TAGGERS), (60, StageKind.CORPUS)], ids=["off", "no ranks"]
)
def test_the_check_can_be_left_out(inputs, capsys, seconds, until):
    chosen = recipe(f"slurm.pretrain.check_seconds={seconds}")
    run_recipe(chosen, until=until, on_slurm=True, dry_run=True)
    first = capsys.readouterr().out.splitlines()[0]
    assert "--job-name=corpus" in first
    assert "--dependency" not in first


def test_the_paper_recipes_tagger_asks_for_its_gpu_where_pretraining_does(inputs, capsys):
    site = [
        "slurm.partition=cpu",
        "slurm.pretrain.partition=gpu",
        "every_tagger.train=train.conllu",
    ]
    run_recipe(load_recipe("paper", None, site), on_slurm=True, dry_run=True)
    jobs = [job for job in capsys.readouterr().out.splitlines() if "--gres=gpu" in job]
    assert len(jobs) == 4
    assert all("--partition=gpu" in job for job in jobs)


def test_each_slurm_job_runs_the_command_of_its_stage(inputs, capsys):
    student = recipe("taggers.student.teacher=plain", "slurm.pretrain.check_seconds=0")
    run_recipe(student, on_slurm=True, dry_run=True)
    *_, teacher_job, student_job = map(shlex.split, capsys.readouterr().out.splitlines())
    for job, command in (teacher_job, "train"), (student_job, "distill"):
        [script] = [word for word in job if word.endswith(".sbatch")]
        assert f"-m entitype.launch {command} " in Path(script).read_text()


TEXT = st.text(st.characters(codec="utf-8"))
VALUES = st.recursive(
    TEXT | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


class Anything(Settings):
    table: dict


@given(st.dictionaries(st.sampled_from(["a", "b"]) | TEXT, VALUES, max_size=3))
def test_a_table_reaches_its_stage_unchanged(table):
    assert load_settings(Anything, overrides=as_overrides({"table": table})).table == table
