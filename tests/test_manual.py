"""The README's and the walk-through's commands, run as they are printed, and the manual's links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from gensim.test.utils import datapath

from tests.finetune.commands.tiny_classifier import write_classifier
from tests.finetune.features.tiny_transformers import write_model
from tests.launch.toy import DEMO_DATA, ENTITYPE

CHECKOUT = Path(__file__).parents[1]
README = CHECKOUT / "README.md"
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]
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
    script = script.replace("teacher --corpus", "teacher --sentences 60 --corpus")
    return "bash", "-euo", "pipefail", "-c", script


@pytest.mark.slow
def test_the_readmes_commands_and_the_python_page_run(run, tmp_path):
    first_screen, make, first_tagger, own_encoder = blocks(README, "sh")
    install, first_screen = first_screen.split("\n", 1)
    targets = [line.split()[1] for line in [install, *make.splitlines()]]
    subprocess.run(["make", "--dry-run", *targets], cwd=CHECKOUT, check=True)

    # A folder with a hub model's name is taken in its place.
    write_classifier(tmp_path / "dslim/bert-base-NER", table={"Oslo": "B-LOC"})
    write_model(tmp_path / "sentence-transformers/all-MiniLM-L6-v2")
    (tmp_path / "articles.txt").write_text("".join(f"{n} left Oslo.\n" for n in range(60)))
    shutil.copytree(DEMO_DATA, tmp_path / DEMO_DATA.relative_to(CHECKOUT))
    download, rest = own_encoder.split("\n", 1)
    assert download.startswith("dump=$(entitype download")

    printed = run(*shortened(first_screen + first_tagger + rest))
    assert printed.startswith("Maria Lopez flew from Madrid to [Oslo LOC].")
    assert "runs/fast: agreement F1" in printed
    assert re.search(r"\[Maria Lopez \w+\] flew from", printed)
    assert "runs/better: dev F1" in printed

    program = "".join(blocks(README, "python") + blocks(CHECKOUT / "docs/python.md", "python"))
    assert run(sys.executable, "-c", program).startswith("0 11 Maria Lopez")
    assert "\tPolitical philosophy\n" in (tmp_path / "links-00000-of-00001").read_text()


@pytest.mark.slow
def test_the_walkthroughs_commands_run(run, tmp_path):
    _, *steps = blocks(CHECKOUT / "docs/walkthrough.md", "sh")
    write_model(tmp_path / "sentence-transformers/all-MiniLM-L6-v2")
    (data := tmp_path / "CrossNER/ner_data/ai").mkdir(parents=True)
    for role in ("train", "dev", "test"):
        out = data / f"{role}.txt"
        run(ENTITYPE, "convert", DEMO_DATA / f"{role}.conllu", "--to", "conll", "--out", out)

    printed = run(*shortened("".join(steps).replace("entitype train", "entitype train --epochs 4")))
    assert re.search(r"runs/teacher: dev F1 .*test F1.*\nruns/student: dev F1 .*test F1", printed)
    assert "Toronto" in printed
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
