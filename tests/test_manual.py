"""The README's and the walk-through's commands, run as they are printed, and the manual's links."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from gensim.test.utils import datapath

from tests.finetune.commands.tiny_classifier import write_classifier
from tests.finetune.features.tiny_transformers import write_model
from tests.launch.toy import DEMO_DATA, ENTITYPE
from tests.runtime.serving.servers import ask, in_a_process

CHECKOUT = Path(__file__).parents[1]
README = CHECKOUT / "README.md"
WALKTHROUGH = CHECKOUT / "docs/walkthrough.md"
LANGUAGES = CHECKOUT / "pipeline/languages/README.md"
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md")), LANGUAGES]
EXCERPT = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture
def run(tmp_path):
    """Runs a command in a folder where the demo's real articles take the download's place."""
    dump = shutil.copy(datapath(EXCERPT), tmp_path / "wiki.xml.bz2")
    path = f"{Path(ENTITYPE).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "dump": str(dump)}

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run


def shortened(script):
    """The same commands, stopped after a few steps."""
    for command, option in {
        "pretrain": "--steps 3",
        "distill": "--epochs 2",
    }.items():
        script = script.replace(f"entitype {command}", f"entitype {command} {option}")
    script = re.sub(r"(entitype distill .*) --corpus", r"\1 --sentences 60 --corpus", script)
    return "bash", "-euo", "pipefail", "-c", script


@pytest.mark.slow
def test_the_readmes_commands_and_the_python_page_run(run, tmp_path):
    make, own_encoder, classifier, labelled = blocks(README, "sh")
    targets = [line.split()[1] for line in make.splitlines()]
    subprocess.run(["make", "--dry-run", *targets], cwd=CHECKOUT, check=True)

    # A folder with a hub model's name is taken in its place.
    write_classifier(tmp_path / "dslim/bert-base-NER", table={"Oslo": "B-LOC"})
    write_model(tmp_path / "sentence-transformers/all-MiniLM-L6-v2")
    (tmp_path / "articles.txt").write_text("".join(f"{n} left Oslo.\n" for n in range(60)))
    shutil.copytree(DEMO_DATA, tmp_path / DEMO_DATA.relative_to(CHECKOUT))
    download, rest = own_encoder.split("\n", 1)
    assert download.startswith("dump=$(entitype download")

    assert '{"text":"Angela Merkel led' in run(*shortened(rest))
    printed = run(*shortened(classifier + labelled))
    assert printed.startswith("Maria Lopez flew from Madrid to [Oslo LOC].")
    assert "runs/fast: agreement F1" in printed
    assert re.search(r"\[Maria Lopez \w+\] flew from", printed)
    assert "runs/better: dev F1" in printed

    program = "".join(blocks(README, "python") + blocks(CHECKOUT / "docs/python.md", "python"))
    assert run(sys.executable, "-c", program).startswith("0 11 Maria Lopez")
    assert "\tPolitical philosophy\n" in (tmp_path / "links-00000-of-00001").read_text()


@pytest.mark.slow
def test_the_walkthroughs_commands_run(run, tmp_path):
    download, *unlabelled, serve, curl, clone, labelled, more = blocks(WALKTHROUGH, "sh")
    assert download.startswith("dump=$(entitype download")
    assert clone.startswith("git clone")
    write_model(tmp_path / "sentence-transformers/all-MiniLM-L6-v2")

    printed = run(*shortened("".join(unlabelled)))
    assert "runs/fast: agreement F1" in printed
    tagged = json.loads(printed.splitlines()[-1])
    assert "Toronto" in tagged["text"]
    assert (tmp_path / "runs/exported/link-table").is_dir()

    # The server takes a free port in place of the page's.
    _, command, folder, *port = serve.split()
    _, address, _, body = shlex.split(curl)
    assert (command, port, address) == ("serve", ["--port", "8000"], "localhost:8000/tag")
    with in_a_process([ENTITYPE], tmp_path / folder) as (_, port):
        assert ask(port, body).body == [tagged]

    (data := tmp_path / "CrossNER/ner_data/ai").mkdir(parents=True)
    for role in ("train", "dev", "test"):
        out = data / f"{role}.txt"
        run(ENTITYPE, "convert", DEMO_DATA / f"{role}.conllu", "--to", "conll", "--out", out)

    printed = run(
        *shortened((labelled + more).replace("entitype train", "entitype train --epochs 4"))
    )
    assert re.search(r"runs/teacher: dev F1 .*test F1.*\nruns/student: dev F1 .*test F1", printed)
    assert "runs/teacher-2: dev F1" in printed
    assert (tmp_path / "errors.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.S)
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
