"""Families of transformers that differ from BERT in how they are loaded or called."""

import json

import numpy as np
import pytest
import sentencepiece
import torch

from entitype.common.model_files import ModelFiles
from entitype.common.tensors.backbone import Backbone
from entitype.common.windows import Window
from entitype.pretrain.model.settings import TransformerSettings
from entitype.pretrain.model.transformer import CasedPieces, PaddedRows, TransformerNetwork
from tests.finetune.features.building import build
from tests.finetune.features.tiny_transformers import write_model

SENTENCES = [["Ada", "sang"], ["Berg", "left", "Lyon", "."]]
FAMILIES = ["deberta", "deberta-v2", "longformer"]


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_lower_layer_and_bfloat16_give_the_whole_models_states(kind, tmp_path):
    folder, documents = write_model(tmp_path, kind), [[words] for words in SENTENCES]
    expected = build("hf", folder, hf_layers="all").embed(documents)[:, 2:3]
    torch.testing.assert_close(build("hf", folder, hf_layers=2).embed(documents), expected)
    halved = build("hf", folder, hf_layers=2, hf_bfloat16=True).embed(documents)
    torch.testing.assert_close(halved, expected, atol=0.2, rtol=0)


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("kind", FAMILIES)
def test_each_can_be_pretrained_on_padded_rows(kind, bfloat16, tmp_path):
    backbone = Backbone(ModelFiles.find(str(write_model(tmp_path, kind))))
    network, pieces = TransformerNetwork(backbone, TransformerSettings()), CasedPieces(backbone)
    rows = [np.concatenate([pieces.cut(word) for word in words]) for words in SENTENCES]
    windows = [Window(ids, np.array([0])) for ids in rows]
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        together = network(PaddedRows.of(windows, backbone))
        alone = network(PaddedRows.of(windows[:1], backbone))
    torch.testing.assert_close(together[:1], alone, atol=0.1 if bfloat16 else 1e-4, rtol=0)
    together[..., 0].sum().backward()
    assert 0 < network.cases.weight.grad.norm() < torch.inf


def test_a_tokenizer_that_is_only_a_sentencepiece_model_loads(tmp_path):
    folder = write_model(tmp_path, "deberta-v2")
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False}))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=map(" ".join, SENTENCES * 5),
        model_prefix=folder / "spm",
        vocab_size=40,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    expected = sentencepiece.SentencePieceProcessor(str(folder / "spm.model")).encode(SENTENCES[1])
    feature = build("hf", folder)
    assert feature.transformer.backbone.cut(SENTENCES[1]) == expected
    assert len(feature.embed([SENTENCES])) == 6
