"""A whole chain that takes seconds, and ways to compare two runs of it."""

import bz2
import json
import random
import shutil
import sys
import time
from pathlib import Path

from safetensors.numpy import load_file

from entitype.common.shards import Corpus
from entitype.formats.labelled import read_sentences

ENTITYPE = str(Path(sys.executable).with_name("entitype"))
DEMO_DATA = Path(__file__).parents[2] / "launch" / "demo" / "data"

# A shell, sbatch, a glob and a list of features each give some of these a meaning.
AWKWARD = 'it\'s "my" run, 100%j $HOME; [é]'

SEED, STEPS, EPOCHS = 3, 40, 8

# Dropout is on, so that a run which loses its place in any random stream ends differently.
PRETRAINING = f"""\
steps = {STEPS}
checkpoint.every_steps = 4
masking.swap = 0.5
model.dropout = {{ input = 0.1, convolution = 0.1, attention = 0.1 }}
"""

RECIPE = f"""
out = "run"
seed = {SEED}

[corpus]
dumps = "dump.xml.bz2"
types = "types.tsv"
tokenizer = "train"
vocabulary_size = 400
split_bytes = 1024
workers = 1

[pretrain]
config = "tiny"
{PRETRAINING}
[every_tagger]
train = "train.conllu"
dev = "dev.conllu"
epochs = {EPOCHS}
parser = "none"
features = ["word", "encoder"]
inputs.word_width = 16
network = {{ units = 16, gcn_width = 16 }}
training = {{ batch = 8, patience = 0, learning_rate = 0.02 }}

[taggers.plain]
model = "bilstm-crf"
"""

_TYPES = {"PER": "/person", "LOC": "/location", "ORG": "/organization"}


def write_inputs(folder):
    """The recipe, and a made-up wiki of the demo's sentences with their names as links."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("train.conllu", "dev.conllu"):
        shutil.copy(DEMO_DATA / name, folder)
    lines, types = [], {}
    for sentence in read_sentences(folder / "train.conllu"):
        words = list(sentence.tokens)
        for start, end, kind in reversed(sentence.entities):
            name = " ".join(words[start:end])
            words[start:end], types[name] = [f"[[{name}]]"], _TYPES[kind]
        lines.append(" ".join(words))
    choose = random.Random(0)
    pages = [
        f"<page><title>{name}</title><ns>0</ns><revision><text>'''{name}''' is known. "
        f"{' '.join(choose.sample(lines, 6))}</text></revision></page>\n"
        for name in types
    ]
    header = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="en">\n'
    streams = [header, *("".join(pages[first::8]) for first in range(8)), "</mediawiki>\n"]
    (folder / "dump.xml.bz2").write_bytes(b"".join(bz2.compress(s.encode()) for s in streams))
    (folder / "types.tsv").write_text("".join(f"{name}\t{kind}\n" for name, kind in types.items()))
    (folder / "recipe.toml").write_text(RECIPE)
    return folder


def use_backbone(recipe):
    """Train the transformer in the folder `model`, in place of the convolutions."""
    table = 'backbone = "model"\ntokens = 2048\n'
    recipe.write_text(recipe.read_text().replace(f'config = "tiny"\n{PRETRAINING}', table))


def rows(run):
    found = sorted(Corpus.open(run / "corpus").rows(), key=lambda row: row["id"])
    assert len(found) > 50
    return found


def weights(folder):
    tensors = load_file(folder / "model.safetensors")
    assert tensors
    return {name: tensor.tobytes() for name, tensor in tensors.items()}


def losses(run):
    """Of the steps that are logged so far."""
    log = run / "pretrain" / "log.jsonl"
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [(line["step"], line["loss"]) for line in map(json.loads, lines)]


def wait_for(condition, seconds=600, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found
