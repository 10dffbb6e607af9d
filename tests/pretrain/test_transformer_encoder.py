import json
import os
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file

from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.pretrain import Encoder
from entitype.pretrain.encoder.transformer import Transformer
from entitype.pretrain.model.settings import TransformerSettings
from tests.finetune.features.building import INVISIBLE, assert_tags_as_it_did, train_and_move
from tests.finetune.features.tiny_transformers import WIDTH, write_model
from tests.pretrain.corpora import LABELS

KINDS = ["bert", "roberta", "albert", "t5"]
WORDS = ["Ada", "left", "rivers", "and", "OSLO"]


def write_encoder(folder, kind="bert"):
    """As if it had been trained, with case vectors that are not zero. Its backbone is deleted."""
    source = ModelFiles.find(str(write_model(folder.with_name("backbone"), kind)))
    encoder = Encoder(Transformer(source, TransformerSettings(), LABELS))
    encoder.model.network.cases.weight.data[1:].normal_(std=0.1)
    encoder.save(folder)
    shutil.rmtree(source.folder)
    return encoder


@pytest.fixture(scope="module", params=KINDS)
def written(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "encoder"
    return write_encoder(folder, request.param), folder


@pytest.fixture
def saved(tmp_path):
    write_encoder(tmp_path / "run" / "encoder")
    return tmp_path / "run" / "encoder"


def test_transformers_opens_the_folder_and_gives_our_vectors_for_lower_case(written):
    encoder, folder = written
    model, report = transformers.AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    words = [word.lower() for word in WORDS]
    text = " " + " ".join(words)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    layers = model(inputs["input_ids"], output_hidden_states=True).hidden_states[-4:]
    firsts = [inputs.word_ids().index(number) for number in range(len(words))]
    torch.testing.assert_close(encoder.embed([[words]])[0][0], torch.stack(layers, 2)[0, firsts])


def test_a_saved_encoder_loads_whole_and_saves_the_same_again(written, tmp_path):
    encoder, folder = written
    loaded = Encoder.load(folder.parent, "cpu")
    torch.testing.assert_close(loaded.embed([[WORDS]]), encoder.embed([[WORDS]]))
    torch.testing.assert_close(loaded.model.state_dict(), encoder.model.state_dict())
    assert (loaded.fingerprint, loaded.labels) == (encoder.fingerprint, LABELS)
    loaded.save(tmp_path)
    assert Encoder.load(tmp_path, "cpu").fingerprint == encoder.fingerprint
    loaded.model.network.cases.weight.data[1, 0] += 1e-3
    assert loaded.fingerprint != encoder.fingerprint


def test_every_word_gets_vectors_which_depend_on_its_own_sentence_alone(written):
    encoder, _ = written
    sentences = [WORDS, [*INVISIBLE, "", "[SEP]", "." * 99], [], ["Ada", "left"] * 90]
    [together, nothing] = encoder.embed([sentences, []])
    assert [one.shape for one in together] == [(len(words), 4, WIDTH) for words in sentences]
    alone = [encoder.embed([[words]])[0][0] for words in sentences]
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=0)
    assert nothing == []


def test_attention_is_shared_among_the_words_of_a_sentence_of_any_length(written):
    encoder = Encoder.load(written[1], "cpu")
    for words in WORDS, WORDS * 20:
        shares = encoder.attention(words)
        assert (len(shares), shares.min() > 0, shares.sum() <= 1) == (len(words), True, True)


def test_an_uncased_backbone_is_still_told_each_words_case(tmp_path):
    folder = write_model(tmp_path / "backbone")
    pieces = transformers.AutoTokenizer.from_pretrained(folder).get_vocab()
    transformers.BertTokenizer(pieces, do_lower_case=True).save_pretrained(folder)
    encoder = Encoder(Transformer(ModelFiles.find(str(folder)), TransformerSettings(), LABELS))

    def distinct():
        [sentences] = encoder.embed([[["oslo"], ["Oslo"], ["OSLO"], ["osLo"]]])
        return len({round(float(one[0, -1, 0]), 3) for one in sentences})

    assert distinct() == 1
    encoder.model.network.cases.weight.data[1:].normal_()
    assert distinct() == 4


@pytest.mark.parametrize(("kind", "tune"), [("bert", "false"), ("bert", "true"), ("t5", "true")])
def test_a_tagger_carries_the_encoder_frozen_or_tuned(tmp_path, kind, tune):
    write_encoder(source := tmp_path / "run" / "encoder", kind)
    own = f"inputs.encoder_tune={tune}", "inputs.encoder_learning_rate=0.003"
    tagger, metrics = train_and_move(tmp_path, "encoder", source.parent, *own)
    assert_tags_as_it_did(tmp_path, tagger, metrics)
    weights = load_file(tmp_path / "moved" / "model.safetensors")
    tuned = [weight for name, weight in weights.items() if name.endswith("network.cases.weight")]
    before = load_file(source / "heads.safetensors")["network.cases.weight"]
    assert [weight.equal(before) for weight in tuned] == [False] * (tune == "true")


def test_a_marked_mention_is_typed_by_the_top_layer(entitype, saved):
    result = entitype("type", saved.parent, stdin=b"[[Ada Berg]] left.")
    [entity] = json.loads(result.out)["entities"]
    encoder = Encoder.load(saved, "cpu")
    [[vectors]] = encoder.embed([[["Ada", "Berg", "left", "."]]])
    expected = encoder.model.type_head(vectors[:2, -1]).softmax(1).mean(0).tolist()
    found = {one["type"]: one["probability"] for one in entity["types"]}
    assert found == pytest.approx(dict(zip(LABELS, expected, strict=True)), abs=1e-5)


def test_every_file_follows_the_umask(tmp_path):
    earlier = os.umask(0o027)
    try:
        write_encoder(tmp_path / "encoder")
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "encoder").iterdir()} == {0o640}


@pytest.mark.parametrize("name", ["model.safetensors", "heads.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("kept", [None, 200])
def test_a_missing_or_cut_short_file_is_refused(saved, name, kept):
    content = (saved / name).read_bytes()
    (saved / name).unlink()
    if kept:
        (saved / name).write_bytes(content[:kept])
    with pytest.raises(InputError, match=str(saved)):
        Encoder.load(saved)


def test_weights_without_checksums_are_taken_as_they_are(saved):
    config = json.loads((saved / "config.json").read_text())
    expected = Encoder.load(saved).fingerprint
    del config["checksums"]
    (saved / "config.json").write_text(json.dumps(config))
    assert Encoder.load(saved).fingerprint == expected
