import os
import pickle
from pathlib import Path

import pytest
import torch
from safetensors import safe_open

from entitype.common import InputError
from entitype.finetune.features.flair import feature as flair
from entitype.finetune.features.flair.torch_file import read_torch_file
from tests.finetune.features.building import (
    INVISIBLE,
    assert_tags_as_it_did,
    build,
    train_and_move,
    vectors,
)

LIBRARY = Path(__file__).parents[2] / "samples" / "flair-library"
MODELS = ["forward.pt", "backward-gru-checkpoint.pt", "backward-old-layout.pt"]


@pytest.mark.parametrize("sentences_a_pass", [3, 128])
@pytest.mark.parametrize("name", MODELS)
def test_the_states_are_those_of_the_flair_library(name, sentences_a_pass, monkeypatch, tmp_path):
    monkeypatch.setattr(flair, "_SENTENCES_A_PASS", sentences_a_pass)
    with safe_open(LIBRARY / "expected.safetensors", "pt") as file:
        sentences = [line.split() for line in file.metadata()["sentences"].splitlines()]
        expected = file.get_tensor(name)
    build("flair", LIBRARY / name).export(tmp_path / "carried")
    for source in (LIBRARY / name, tmp_path / "carried"):
        found = build("flair", source).embed([[*sentences[:2], []], sentences[2:]])
        torch.testing.assert_close(found[:, 0], expected, atol=1e-5, rtol=0)


def test_odd_tokens_get_a_vector_each():
    words = [*INVISIBLE, "", "New York", "x" * 200]
    found = vectors(build("flair", LIBRARY / "backward-old-layout.pt"), [[words], [[]]])
    assert len(found.unique(dim=0)) == len(words)


def test_a_tagger_carries_the_model_without_its_pickle(tmp_path):
    tagger, metrics = train_and_move(tmp_path, "flair", LIBRARY / "forward.pt")
    assert_tags_as_it_did(tmp_path, tagger, metrics)


@pytest.mark.parametrize("zipped", [True, False])
def test_views_and_number_types_are_read_as_torch_saved_them(zipped, tmp_path):
    whole = torch.arange(24.0).view(4, 6)
    saved = {"view": whole[1:, ::2].T, "half": whole.half(), "long": whole.long(), "whole": whole}
    torch.save(saved, tmp_path / "file.pt", _use_new_zipfile_serialization=zipped)
    found = {name: value.tensor() for name, value in read_torch_file(tmp_path / "file.pt").items()}
    torch.testing.assert_close(found, saved)


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("way", ["zip", "stream", "pickle"])
def test_a_call_in_the_pickle_is_never_made(way, tmp_path):
    path, saved = tmp_path / "model.pt", {"dictionary": MakesFolder(tmp_path / "made")}
    if way == "pickle":
        path.write_bytes(pickle.dumps(saved))
    else:
        torch.save(saved, path, _use_new_zipfile_serialization=way == "zip")
    with pytest.raises(InputError, match="not a Flair language model"):
        build("flair", path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["forward.pt", "backward-old-layout.pt"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.3, 0.99])
def test_a_file_cut_short_gets_a_message(name, kept, tmp_path):
    content = (LIBRARY / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=f"{name} is not a Flair language model"):
        build("flair", tmp_path / name)


def test_a_missing_file_gets_a_message(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        build("flair", tmp_path / "news-forward")
