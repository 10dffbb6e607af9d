"""Three launches of real DeepSpeed ranks, whose runs the tests of this folder then examine."""

import json
import random
import shutil
import signal
import sys

import pytest

from entitype.common.shards import CORPUS, NAME_TABLE_FOLDER, Corpus
from entitype.pretrain.encoder.formats import CHECKPOINT
from tests.finetune import toy
from tests.finetune.features.tiny_transformers import write_model
from tests.pretrain.corpora import make_row, make_rows, write_corpus
from tests.pretrain.runs import CHECKOUT, SAMPLES, TINY_TRANSFORMER, Processes, free_port

DROPOUT = "model.dropout={input=0.2, convolution=0.2, attention=0.2}"
DECAY = 'schedule={warmup=0.25, decay="cosine"}'
NOISY = (DROPOUT, DECAY, "model.lexicon=true", "steps=12", "loader_workers=1")
LEXICON = "model.lexicon=true", "model.dropout.lexicon=0"
OBJECTIVE = "masking.words=0.3", "masking.case=0.3", "loss.top_level=1", *LEXICON
NOISY_TRANSFORMER = "transformer.dropout=0.2", "transformer.tune_pieces=true", DECAY
LONG = "steps=400", "log_every=200", "checkpoint.every_steps=200", "masking.case=0"
RATES = "optimizer={learning_rate=0.003, head_learning_rate=0.01, weight_decay=0}"
# The settings of the sample checkpoint-v1, which has had 150 steps.
RELEASED = "model={width=16, layers=2, residual_layers=[1], feed_forward=16, window=32}"
TAGGED_WORDS = "Ada B-PER\n", "Oslo B-LOC\n", "Lyon B-LOC\n", "left O\n", "Kim B-PER\n", ". O\n"
OWN_JSON = {
    "train_batch_size": 4,
    "gradient_accumulation_steps": "auto",
    "optimizer": {"type": "AdamW", "params": {"lr": 0.01}},
    "scheduler": {
        "type": "WarmupLR",
        "params": {"warmup_max_lr": 0.008, "warmup_num_steps": 8, "warmup_type": "linear"},
    },
}


class Runs:
    """`runs / name` is a case's folder."""

    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def launch(self, ranks, status=0, **cases):
        (self / "cases.json").write_text(json.dumps(cases))
        shared = {"WORLD_SIZE": ranks, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
        program = sys.executable, "-m", "tests.pretrain.training.rank_program", self.folder
        with Processes() as processes:
            for rank in range(ranks):
                processes.start(*program, RANK=rank, LOCAL_RANK=rank, HOME=self / "home", **shared)
            processes.finish(status)

    def outcomes(self, name):
        """How the case ended on each rank."""
        paths = sorted(self.folder.glob(f"{name}.outcome.*"))
        assert paths
        return [json.loads(path.read_text()) for path in paths]

    def rows_read(self, name):
        """The (epoch, row) pairs that each loading process read."""
        paths = self.folder.glob(f"{name}.rows.*")
        return [[tuple(map(int, x.split())) for x in p.read_text().splitlines()] for p in paths]


def as_released(corpus, run, folder):
    """`corpus` in format version 1, and a run with the sample checkpoint, as if trained on it."""
    shutil.copytree(corpus, folder, ignore=shutil.ignore_patterns(NAME_TABLE_FOLDER))
    CORPUS.write(folder, CORPUS.read(folder) | {"format_version": 1})
    saved = shutil.copytree(SAMPLES / "checkpoint-v1", run / "checkpoints" / "step-150")
    manifest, opened = CHECKPOINT.read(saved), Corpus.open(folder)
    manifest["history"]["corpus"].update(
        fingerprint=opened.fingerprint, pieces=opened.total("pieces")
    )
    CHECKPOINT.write(saved, manifest)
    return folder


@pytest.fixture(scope="session")
def runs(tmp_path_factory, corpus, backbone):
    runs = Runs(tmp_path_factory.mktemp("runs"))
    (runs / "home").mkdir()
    uneven = [make_rows(5), make_rows(1, first=50), []]
    uneven = write_corpus(runs / "uneven-corpus", uneven, uneven)
    sparse = [[make_row(0, [1]), make_row(1, [3, 3, 3]), make_row(2, [])]]
    sparse = write_corpus(runs / "sparse-corpus", sparse)
    large = write_corpus(runs / "large-corpus", [make_rows(1500, 1000)], [make_rows(7, 200)])
    roberta = write_model(runs / "roberta-backbone", "roberta")
    labelled = toy.write_corpus(runs / "labelled.conllu", 24)
    # Names out of their usual places, so that the score depends on the encoder.
    lists = (random.Random(n).choices(TAGGED_WORDS, k=6) for n in range(40))
    (runs / "harder.conll").write_text("\n".join("".join(words) for words in lists))
    (runs / "plain.txt").write_text("Ada left Oslo. She had no labels.\n")
    released = as_released(corpus, runs / "released", runs / "released-corpus")

    shutil.copytree(SAMPLES / "checkpoint-v2", runs / "by_types" / "checkpoints" / "step-20")

    def case(*overrides, corpus=corpus, **mishaps):
        return {"corpus": str(corpus), "set": ["steps=8", *overrides], **mishaps}

    def bert(*overrides, **mishaps):
        return case(f"backbone={backbone}", fp32(0), *overrides, config=TINY_TRANSFORMER, **mishaps)

    def shipped(name):
        return f"deepspeed_config={CHECKOUT / 'launch' / 'deepspeed' / name}.json"

    def own(name, config):
        (runs / f"{name}.json").write_text(json.dumps(config))
        return f"deepspeed_config={runs / name}.json"

    def fp32(stage):
        """Also on a CPU with bfloat16, so that runs can be compared closely."""
        config = {"zero_optimization": {"stage": stage}, "torch_autocast": {"enabled": False}}
        return own(f"fp32-{stage}", config)

    zero2, zero3 = (own(f"zero{n}", {"zero_optimization": {"stage": n}}) for n in (2, 3))
    fp16 = own("fp16", {"torch_autocast": {"enabled": True, "dtype": "float16"}})
    unmasked = "masking={mention=0, primary=0}", "optimizer.clip=0", "steps=1", "batch.rows=3"
    runs.launch(
        2,
        two=case(shipped("zero0")),
        zero1=case(shipped("zero1"), "batch.accumulation=2"),
        zero2=case(zero2, "batch.accumulation=2"),
        zero3=case(zero3, "batch.accumulation=2"),
        words_zero3=case(zero3, *OBJECTIVE, "batch.accumulation=2"),
        words_half=case(*OBJECTIVE, "steps=4"),
        bf16=case(shipped("zero1-bf16")),
        bf16_half=case(shipped("zero1-bf16"), "steps=4"),
        bf16_resumed=case(shipped("zero1-bf16"), copy_of="bf16_half"),
        autocast=case(shipped("zero0-bf16")),
        fp16=case(fp16),
        half=case("steps=4"),
        half_zero1=case(shipped("zero1"), "steps=4"),
        half_zero3=case(zero3, "steps=4"),
        noisy=case(*NOISY),
        terminated=case(*NOISY, signal="SIGTERM", signal_in_step=7),
        noisy_resumed=case(*NOISY, copy_of="terminated"),
        warned=case("validate_every=3", signal="SIGUSR1", signal_in_validation=True),
        uneven_two=case("batch.rows=1", corpus=uneven),
        workers=case("loader_workers=2", "steps=10"),
        sparse_two=case(*unmasked, "batch.accumulation=2", corpus=sparse),
        slow=case("steps=1", timeout=4, slow_preparation=6),
        rival=case(rival=True),
        full=case("checkpoint.every_steps=2", disk_fills_in_step=5),
        diverged=case("optimizer.learning_rate=1e30", copy_of="half"),
        chosen_two=case("selection.epochs=2", "masking.swap=0.5", *OBJECTIVE),
        probed=case(f"probe={labelled},{runs / 'harder.conll'}", "validate_every=5"),
        misprobed=case(f"probe={labelled},{runs / 'plain.txt'}"),
        bert_two=bert(),
        bert_zero3=bert(fp32(3), "batch.accumulation=2"),
        bert_bf16=bert(shipped("zero1-bf16")),
        bert_autocast=bert(shipped("zero0-bf16")),
        bert_noisy=bert(*NOISY_TRANSFORMER),
        bert_terminated=bert(*NOISY_TRANSFORMER, signal="SIGTERM", signal_in_step=5),
        bert_noisy_resumed=bert(*NOISY_TRANSFORMER, copy_of="bert_terminated"),
        roberta_two=bert(f"backbone={roberta}", "batch.rows=1", fp32(1)),
        # Last, since a group that has timed out is of no more use.
        stalled=case("steps=2", timeout=4, stall_in_step=2),
    )
    runs.launch(
        3,
        status=-signal.SIGKILL,
        three=case(),
        zero0_to_zero1=case(shipped("zero1"), copy_of="half"),
        zero1_to_zero3=case(zero3, copy_of="half_zero1"),
        zero3_to_zero2=case(zero2, copy_of="half_zero3"),
        bert_killed=bert(killed_in_step=7),
    )
    runs.launch(
        1,
        one=case(),
        words=case(*OBJECTIVE),
        words_resumed=case(*OBJECTIVE, copy_of="words_half"),
        two_to_one=case(copy_of="half"),
        zero1_to_one=case(copy_of="half_zero1"),
        accumulated=case("batch.accumulation=8"),
        uneven_one=case("batch.rows=1", corpus=uneven),
        sparse_one=case(*unmasked, "batch.accumulation=3", corpus=sparse),
        freed=case("checkpoint.every_steps=2", copy_of="full"),
        damaged=case(copy_of="freed", cut_short=["checkpoints/step-8/exp_avg.safetensors"]),
        recovered=case("optimizer.learning_rate=1e-3", copy_of="diverged"),
        overflowed=case("optimizer.learning_rate=1e39", "steps=5", copy_of="half"),
        reshaped=case("model.width=48", copy_of="terminated"),
        other_corpus=case(corpus=uneven, copy_of="half"),
        unmasked=case(
            "log_every=5", "masking={mention=0, primary=0}", "optimizer.learning_rate=1e-4"
        ),
        own_json=case(own("own", OWN_JSON), "steps=4"),
        own_json_resumed=case(own("own", OWN_JSON), copy_of="own_json"),
        wrong_json=case(own("wrong", {"zero_optimization": {"stage": 1, "no_such_key": 1}})),
        untrained=case("steps=0"),
        released_resumed=case(RELEASED, "steps=153", corpus=released, copy_of="released"),
        chosen_one=case("selection.epochs=2", "masking.swap=0.5", *OBJECTIVE),
        bert_one=bert(),
        bert_revived=bert(copy_of="bert_killed"),
        bert_long=bert(*LONG, corpus=large),
        bert_heir=case(f"start_from={runs / 'bert_long'}", "steps=1", RATES, config="transformer"),
        bert_other=bert(f"backbone={roberta}", copy_of="bert_terminated"),
        by_types_resumed=bert(
            f"backbone={SAMPLES / 'transformer-v1'}",
            "steps=22",
            "batch.rows=2",
            corpus=SAMPLES / "corpus-v1",
            copy_of="by_types",
        ),
        roberta_one=bert(f"backbone={roberta}", "batch.rows=1"),
        long=case("steps=150", "log_every=50", "masking.fresh=false", "checkpoint.every_steps=50"),
    )
    return runs
