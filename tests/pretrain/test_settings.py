import json

import pytest

from entitype.common.errors import InputError
from entitype.pretrain.settings import PRESETS, ScheduleSettings, load
from entitype.pretrain.training.schedule import learning_rate_factor


@pytest.fixture
def with_json(tmp_path):
    def load_with(config, *overrides):
        path = tmp_path / "ds.json"
        path.write_text(config if isinstance(config, str) else json.dumps(config))
        return load("tiny", overrides, {"deepspeed_config": path})

    return load_with


def test_every_preset_loads_and_paper_is_appendix_a1():
    presets = {name: load(name) for name in PRESETS}
    assert presets.keys() >= {"paper", "small", "tiny", "cluster", "mini", "base"}
    paper, model = presets["paper"], presets["paper"].model
    assert (model.layers, model.width, model.heads, model.feed_forward) == (8, 384, 6, 512)
    assert (paper.steps, paper.batch.rows, paper.optimizer.learning_rate) == (1_500_000, 64, 1e-4)
    assert presets["cluster"].model == model


def test_the_default_is_mini_and_base_has_its_objective_at_the_papers_size():
    mini, base, paper = load(), load("base"), load("paper")
    assert mini == load("mini")
    assert (base.masking, base.loss) == (mini.masking, mini.loss)
    assert {name for name in PRESETS if load(name).model.lexicon} == {"mini", "base"}
    assert (base.model.layers, base.model.width) == (paper.model.layers, paper.model.width)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.heads=5", "must divide width"),
        ("model.residual_layers=[3]", "from 0 to 2"),
        ("model.dropout.input=1", "model.dropout.input"),
        ("backbone=some/model", "needs --config transformer"),
        ("loss.boundaries=1", "needs a backbone"),
        ("probe=train.conll", "write it as TRAIN,DEV"),
        ("optimizer.learning_rat=1", "did you mean optimizer.learning_rate"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        load("tiny", [override])


@pytest.mark.parametrize(("language", "is_multilingual"), [("en", False), ("de", True)])
def test_the_default_backbone_suits_the_corpus_and_a_given_one_stays(language, is_multilingual):
    assert ("multilingual" in load("transformer", language=language).backbone) == is_multilingual
    assert load(flags={"backbone": "some/model"}, language=language).backbone == "some/model"


def test_a_backbone_brings_its_preset_and_refuses_what_is_for_convolutions():
    assert load(flags={"backbone": "some/model"}) == load("transformer", ["backbone=some/model"])
    for override in "masking.words=0.1", "masking.swap=0.5", "compile=true", "model.lexicon=true":
        with pytest.raises(InputError, match="backbone"):
            load("transformer", [override])
    with pytest.raises(InputError, match=r"set masking\.fresh=true"):
        load("paper", ["selection.epochs=1"])


def test_a_deepspeed_json_wins_over_the_preset_and_loses_to_overrides(with_json):
    adam = {"lr": 2e-5, "betas": [0.8, 0.9], "eps": "auto", "weight_decay": 0.1}
    config = {"optimizer": {"type": "Adam", "params": adam}, "gradient_clipping": 0.5}
    found = with_json(config, "optimizer.weight_decay=0.2").optimizer
    assert (found.learning_rate, found.betas, found.clip) == (2e-5, (0.8, 0.9), 0.5)
    assert (found.epsilon, found.weight_decay) == (load("tiny").optimizer.epsilon, 0.2)


@pytest.mark.parametrize(
    ("total", "micro", "steps", "expected"),
    [(48, None, None, (48, None)), (None, 4, 3, (24, 3)), (48, 4, "auto", (48, 6))],
)
def test_batch_sizes_follow_deepspeeds_rule(with_json, monkeypatch, total, micro, steps, expected):
    place = {"RANK": 0, "LOCAL_RANK": 0, "WORLD_SIZE": 2, "MASTER_ADDR": "-", "MASTER_PORT": 1}
    for name, value in place.items():
        monkeypatch.setenv(name, str(value))
    batch = with_json(
        {
            "train_batch_size": total,
            "train_micro_batch_size_per_gpu": micro,
            "gradient_accumulation_steps": steps,
        }
    ).batch
    assert (batch.rows, batch.accumulation) == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "not valid JSON"),
        ('{"bf16": {"enab', "not valid JSON"),
        ([], "no JSON object"),
        ({"bf16": True}, '"bf16" must be a JSON object'),
        ({"bf16": {"enabled": True}}, "without ZeRO"),
        ({"optimizer": {"type": "Lion"}}, "AdamW alone"),
        ({"optimizer": {"params": {"rate": 1}}}, "no parameter rate"),
        ({"train_batch_size": 0}, "whole number"),
    ],
)
def test_a_wrong_deepspeed_json_is_named(with_json, config, message):
    with pytest.raises(InputError, match=rf"ds\.json.*{message}"):
        with_json(config)


@pytest.mark.parametrize(
    ("decay", "quarter", "end"),
    [
        ("exponential", 0.5623, 0.1),
        ("linear", 0.775, 0.1),
        ("cosine", 0.8682, 0.1),
        ("constant", 1, 1),
    ],
)
def test_the_rate_climbs_then_falls_to_its_final_share(decay, quarter, end):
    schedule = ScheduleSettings(warmup=0.2, decay=decay, final=0.1)
    shares = [learning_rate_factor(schedule, step, 100) for step in (0, 9, 20, 40, 100)]
    assert shares == pytest.approx([0.05, 0.5, 1, quarter, end], abs=1e-4)
