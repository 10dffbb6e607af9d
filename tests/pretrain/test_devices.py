"""A job that cannot use its GPU stops at once, and names the true cause."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from entitype.common import EntitypeError
from entitype.common.tensors.devices import gpus_given
from entitype.finetune import Tagger
from entitype.finetune.models.network import TaggerNetwork
from entitype.pretrain.model.attention import _suits_fused_kernel

TAGGER = Path(__file__).parents[1] / "samples" / "tagger-v1"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that has no GPU")
@pytest.mark.parametrize("variable", ["CUDA_VISIBLE_DEVICES", "SLURM_GPUS_ON_NODE"])
def test_a_job_that_was_given_gpus_does_not_fall_back_on_the_cpu(
    corpus, tmp_path, entitype, monkeypatch, variable
):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv(variable, "1")
    (text := tmp_path / "a.conll").write_text("Ada B-PER\n\nMira B-PER\n")
    for command in (
        ("pretrain", "--corpus", corpus, "--config", "tiny", "--out", tmp_path / "out"),
        ("train", "--train", text, "--out", tmp_path / "out"),
        ("tag", TAGGER, text),
    ):
        result = entitype(*command)
        assert result.status == 2
        assert f"was given GPUs ({variable}=1)" in result.err
        assert "pytorch.org" in result.err
    assert not (tmp_path / "out").exists()
    assert entitype("tag", TAGGER, text, "--device", "cpu").status == 0


def test_hidden_gpus_were_not_given():
    assert not gpus_given({"SLURM_GPUS_ON_NODE": "4", "CUDA_VISIBLE_DEVICES": ""})


@pytest.mark.parametrize(("capability", "fused"), [((7, 5), False), ((8, 0), True), ((9, 0), True)])
def test_flash_attention_is_for_ampere_and_later(monkeypatch, capability, fused):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    query = SimpleNamespace(
        shape=(9, 6, 64), is_meta=False, is_cuda=True, device=0, element_size=lambda: 2
    )
    assert _suits_fused_kernel(query) == fused


def test_a_full_device_is_not_blamed_on_the_tagger(monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(TaggerNetwork, "to", full)
    with pytest.raises(EntitypeError, match="is out of memory"):
        Tagger.load(TAGGER)
