import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from entitype.common import InputError
from entitype.finetune import Tagger
from entitype.formats.sentences import Sentence
from entitype.pretrain import Encoder
from entitype.runtime.features.text import Text
from tests.finetune.features.building import assert_tags_as_it_did, build, vectors
from tests.finetune.toy import train, write_corpus, write_encoder

DOCUMENTS = [[["Ada", "left", "Oslo"], ["Mira", "praised", "Ada"]], [["Ada", "."]]]


def test_a_word_is_mixed_with_its_other_uses_in_its_own_document_alone(tmp_path):
    folder = write_encoder(tmp_path / "encoder")
    own = torch.cat([words for one in Encoder.load(folder).embed(DOCUMENTS) for words in one])
    pooled = own.clone()
    pooled[[0, 5]] = 0.75 * own[[0, 5]] + 0.25 * own[[5, 0]]
    for share, layers in (0, own), (0.5, pooled):
        found = vectors(build("encoder", folder, initial_scale=1, encoder_pooling=share), DOCUMENTS)
        torch.testing.assert_close(found, F.layer_norm(layers, [8]).mean(1), atol=2e-3, rtol=0)


def test_a_tuned_encoder_starts_by_reading_each_passage_as_a_document(tmp_path):
    folder = write_encoder(tmp_path / "encoder")
    short, long = ["Mira", "praised", "Ada", "Berg", "."], ["Oslo", "left"] * 20  # of 64 pieces
    documents = [[short] * 4, [[]], [short, long, [], short], [["Ada"]]]
    passages = [[short] * 3, [short], [short], [long], [short], [["Ada"]]]
    own = torch.cat([words for one in Encoder.load(folder).embed(passages) for words in one])

    feature = build("encoder", folder, initial_scale=1, encoder_tune=True)
    sentences = [Sentence(s, document=n) for n, document in enumerate(documents) for s in document]
    prepared = feature.prepare(Text.of(sentences, reused=False))
    for rows in np.arange(len(own)), np.array([70, 2, 64, 30]):
        torch.testing.assert_close(feature(prepared, rows), F.layer_norm(own, [8]).mean(1)[rows])


def test_a_tuned_encoder_keeps_only_its_first_layers_of_which_attention_is_the_last(tmp_path):
    folder = write_encoder(tmp_path / "encoder")
    encoder, document = Encoder.load(folder), [["Mira", "praised", "Ada"], ["Oslo", "left"]]
    layers = F.layer_norm(torch.cat(encoder.embed([document])[0]), [8])

    def kept(count):
        feature = build("encoder", folder, initial_scale=1, encoder_tune=True, encoder_layers=count)
        return vectors(feature, [document])

    convolutions = encoder.architecture.settings.layers
    torch.testing.assert_close(kept(convolutions + 1), layers.mean(1))
    torch.testing.assert_close(kept(convolutions), layers[:, 0])
    assert not torch.allclose(kept(convolutions - 1), layers[:, 0], atol=0.01)


def test_the_fast_tagger_tunes_its_encoder_and_carries_it(tmp_path):
    folder, corpus = write_encoder(tmp_path / "encoder"), write_corpus(tmp_path / "train.conllu")
    own = f"features=encoder:{folder}", "inputs.encoder_learning_rate=0.02", "epochs=12"
    metrics = train(tmp_path / "out", corpus, *own, config="fast", dev=corpus)
    before = load_file(folder / "model.safetensors")["network.pieces.weight"]
    shutil.rmtree(folder)

    tagger = Tagger.load((tmp_path / "out").rename(tmp_path / "moved"))
    assert_tags_as_it_did(tmp_path, tagger, metrics)
    assert tagger.tag([""])[0].entities == []
    after = load_file(tmp_path / "moved/model.safetensors")["stack.members.0.network.pieces.weight"]
    assert not after.equal(before)
    with pytest.raises(InputError, match="no encoder to fine-tune"):
        train(tmp_path / "none", corpus, config="fast")
