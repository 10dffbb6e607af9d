"""No command harms a file that it did not write, or one of its inputs."""

import os
import shutil
import signal
import stat
import subprocess
import threading
from itertools import permutations
from pathlib import Path

import pytest
from typer.main import get_command

from entitype.launch.cli import app
from tests.finetune.experiments.project import write_project
from tests.folders import plant, snapshot
from tests.launch.toy import ENTITYPE, wait_for

LS = "--set", "width=4", "--set", "buckets=50", "--set", "epochs=1"


@pytest.fixture
def project(unbroken, tmp_path, monkeypatch):
    """The toy recipe's inputs in the current folder, and its results under `done`."""
    folder = shutil.copytree(unbroken.parent, tmp_path / "project")
    (folder / unbroken.name).rename(folder / "done")
    monkeypatch.chdir(folder)
    return folder


def commands_with_an_output(group=None, words=()):
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands_with_an_output(command, (*words, name))
        elif {"--out", "--predictions"} & {flag for one in command.params for flag in one.opts}:
            yield " ".join((*words, name))


def test_every_command_leaves_a_users_files_and_its_own_inputs_as_they_are(
    project, entitype, mirror
):
    mirror.publish("xxwiki", "20250601", b"pages")
    experiment = write_project(project / "experiment")
    corpus, encoder, tagger = "done/corpus", "done/pretrain", "done/taggers/plain"
    # Each command's arguments, a folder that it has written, and its inputs.
    folders = {
        "corpus build": (["dump.xml.bz2", "--tokenizer", "train"], corpus, ["dump.xml.bz2"]),
        "pretrain": (["--corpus", corpus, "--config", "tiny"], encoder, [corpus]),
        "train": (
            ["--train", "train.conllu", "--features", f"word,encoder:{encoder}"],
            tagger,
            ["train.conllu", encoder, f"{encoder}/encoder"],
        ),
        "distill": ([tagger, "--text", "dev.conllu"], tagger, ["dev.conllu", tagger]),
        "export": ([tagger], "exported", [tagger]),
        "ls": (["--corpus", corpus, *LS], "ls", [corpus]),
        "compare": ([experiment], "compared", [experiment]),
        "run": (["recipe.toml"], "done", ["recipe.toml"]),
        "demo": ([], "done", []),
        "download": (["xxwiki", "--mirror", mirror.url], "dumps", []),
    }
    for_tagger = [f"{tagger}/model.safetensors", f"{tagger}/features/encoder-1/config.json"]
    in_corpus = [f"{corpus}/manifest.json", next(Path(corpus, "data").iterdir())]
    files = {
        "tag": ([tagger, "dev.conllu", "--to", "conllu", "--out"], ["dev.conllu", *for_tagger]),
        "type": ([encoder, "dev.conllu", "--out"], ["dev.conllu", f"{encoder}/encoder/README.md"]),
        "link": ([corpus, "dev.conllu", "--out"], ["dev.conllu", f"{corpus}/manifest.json"]),
        "evaluate": ([tagger, "dev.conllu", "--predictions"], ["dev.conllu", *for_tagger]),
        "convert": (["dev.conllu", "--out"], ["dev.conllu", "link.conllu", "hard.conllu"]),
        "corpus export": ([corpus, "--out"], in_corpus),
        "corpus show": ([corpus, "--out"], in_corpus),
    }
    assert folders.keys() | files.keys() == set(commands_with_an_output())
    Path("link.conllu").symlink_to("dev.conllu")
    Path("hard.conllu").hardlink_to("dev.conllu")

    def refuses(command, *arguments):
        before = snapshot(project)
        result = entitype(*command.split(), *arguments)
        assert result.status == 2, (command, arguments, result.err)
        assert snapshot(project) == before, (command, arguments)
        return result.err

    for command, (arguments, written, inputs) in folders.items():
        if not Path(written).exists():
            assert entitype(*command.split(), *arguments, "--out", written).status == 0
        names = [name for name in snapshot(Path(written)) if not name.startswith(".receipts")]
        # All at once, and then alone. A recipe's folder holds those of the commands above.
        for chosen in [names, *([name] for name in names if written != "done")]:
            plant(Path("mine"), *chosen)
            message = refuses(command, *arguments, "--out", "mine")
            assert any(name.partition("/")[0] in message for name in chosen)
            shutil.rmtree("mine")
        for own_input in inputs:
            refuses(command, *arguments, "--out", own_input)
    stages = [
        command for command, (_, written, _) in folders.items() if written not in ("done", "dumps")
    ]
    for command, other in permutations(stages, 2):
        if folders[command][1] == folders[other][1]:
            continue
        message = refuses(command, *folders[command][0], "--out", folders[other][1])
        assert "it holds an entitype-" in message
    for command, (arguments, inputs) in files.items():
        for own_input in inputs:
            assert "would be replaced" in refuses(command, *arguments, own_input)


def test_a_file_that_is_redirected_to_standard_input_is_an_input_too(project):
    before = Path("dev.conllu").read_bytes()
    with Path("dev.conllu").open() as file:
        done = subprocess.run([ENTITYPE, "convert", "-", "--out", "dev.conllu"], stdin=file)
    assert (done.returncode, Path("dev.conllu").read_bytes()) == (2, before)


def test_a_recipe_never_replaces_labels_that_someone_has_written_or_corrected(project, entitype):
    command = "run", "recipe.toml", "--out=done", "--until=labels", "--set=taggers.a.train=corpus"
    for _ in ("written", "corrected"):
        planted = plant(Path("done"), "labels.conll")
        os.utime("done/labels.conll", (2e9, 2e9))
        assert "labels.conll is not as this recipe wrote it" in entitype(*command).err
        assert Path("done/labels.conll").read_bytes() == planted["labels.conll"]
        Path("done/labels.conll").unlink()
        assert entitype(*command).status == 0


WRITERS = [("convert", "dev.conllu"), ("corpus", "export", "done/corpus")]


@pytest.mark.parametrize("command", WRITERS)
def test_a_file_keeps_its_mode_and_a_link_pipe_or_device_is_written_through(
    project, entitype, command
):
    expected = entitype(*command).out
    private, link, pipe = Path("private"), Path("link"), Path("pipe")
    private.touch(0o600)
    link.symlink_to(private)
    assert entitype(*command, "--out", link).status == 0
    assert link.is_symlink()
    assert (private.read_text(), stat.S_IMODE(private.stat().st_mode)) == (expected, 0o600)

    os.mkfifo(pipe)
    heard = []
    reader = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
    reader.start()
    assert entitype(*command, "--out", pipe).status == 0
    reader.join(60)
    assert (heard, pipe.is_fifo()) == ([expected], True)

    assert entitype(*command, "--out", os.devnull).status == 0
    assert Path(os.devnull).is_char_device()


def test_term_during_tag_leaves_nothing(project):
    command = [ENTITYPE, "tag", "done/taggers/plain", "--out", "out/tagged.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"Ada left Oslo.\n")
        process.stdin.flush()
        wait_for(lambda: any(project.glob("out/.*.partial")))
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert not list(project.glob("out/*"))


def test_shared_folders_hold_no_local_path(project, entitype):
    absolute = [project / "dump.xml.bz2", "--types", project / "types.tsv", "--workers=1"]
    pieces = "--tokenizer", project / "done/corpus/tokenizer.json"
    assert entitype("corpus", "build", *absolute, *pieces, "--out", project / "corpus").status == 0
    for folder in ("corpus", "done/pretrain/encoder", "done/taggers/plain"):
        for name, content in snapshot(project / folder).items():
            assert str(project.parents[1]).encode() not in content, name
