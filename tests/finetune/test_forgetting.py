"""A tagger that goes on keeps its old types, or refuses, and learns its user's corrections."""

from itertools import pairwise
from pathlib import Path

import pytest
import torch

from entitype.common import InputError
from entitype.finetune import Sentence, Tagger
from entitype.finetune import settings as tagger_settings
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training.run import train_tagger
from tests.finetune.toy import train, write_corpus

ADDED = {"DAY": ["monday", "friday"], "PET": ["otter", "heron"], "SUM": ["55", "700"]}
OLD_TEXT = "Ada Berg left Oslo. Mira praised New Orla."


def go_on(origin, out, files, dev=None, **flags):
    overrides = ["epochs=8", "training.learning_rate=0.03"]
    settings = tagger_settings.load(None, overrides, {"start_from": str(origin), **flags})
    return train_tagger(settings, out, train=files, dev=dev or files)


def found(folder, text):
    return [(one.text, one.type) for one in Tagger.load(folder).tag([text])[0].entities]


def write_added(file, kind):
    frames = ("We O\nsaw O\n{} B-{}\n. O\n", "the O\n{} B-{}\nwas O\nthere O\n") * 2
    file.write_text("\n".join(frame.format(name, kind) for name in ADDED[kind] for frame in frames))
    return file


def tag_scores(folder):
    network = TaggerParts.load(folder, torch.device("cpu")).network.eval()
    examples = network.examples([Sentence(["Ada", "saw", "otter", "Ätna"])], name="", reused=False)
    return network(examples.batch(examples.chosen))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("forgetting") / "train.conllu")


@pytest.fixture(scope="module")
def origin(corpus):
    train(corpus.with_name("origin"), corpus)
    return corpus.with_name("origin")


@pytest.fixture(scope="module")
def chain(origin):
    """The origin, and a tagger for each type that is then added, with its file beside it."""
    taggers = [origin]
    for kind in ADDED:
        file = write_added(origin.with_name(f"{kind}.conll"), kind)
        go_on(taggers[-1], origin.with_name(kind), file)
        taggers.append(origin.with_name(kind))
    return taggers


def test_three_types_are_added_in_turn_and_no_earlier_tag_changes_its_score(chain):
    for earlier, later in pairwise(map(tag_scores, chain)):
        torch.testing.assert_close(later[:, : earlier.shape[1]], earlier)
    assert found(chain[-1], OLD_TEXT) == found(chain[0], OLD_TEXT)
    for kind, (name, _) in ADDED.items():
        assert (name, kind) in found(chain[-1], f"We saw {name} .")


def test_a_type_is_added_beside_a_pretrained_encoder_and_a_parser(tmp_path):
    sample = Path(__file__).parents[1] / "samples" / "tagger-v1"
    go_on(sample, tmp_path / "out", write_added(tmp_path / "pets.conll", "PET"))
    assert found(tmp_path / "out", OLD_TEXT) == found(sample, OLD_TEXT)
    assert ("otter", "PET") in found(tmp_path / "out", "We saw otter.")


def test_the_run_and_the_card_say_what_changed_for_the_old_types(chain, corpus, tmp_path, entitype):
    files = "--train", chain[1].with_suffix(".conll"), "--test", corpus, "--out", tmp_path / "out"
    done = entitype("train", "--start-from", chain[0], *files, "--epochs", 2)
    for text in (done.out, (tmp_path / "out" / "README.md").read_text()):
        assert "Old types: the two taggers agree by 100.00 F1" in text
        assert "Their test F1 went from 100.00 to 100.00" in text


def test_a_tagger_that_is_allowed_to_forget_says_how_much(origin, tmp_path):
    (file := tmp_path / "no.conll").write_text("Ada O\nleft O\nOslo B-LOC\n. O\n\n" * 20)
    old = go_on(origin, tmp_path / "out", file, allow_forgetting=True)["old_types"]
    assert (old["fixed"], old["entities"]) == (False, {"before": 80, "after": 40, "both": 40})


@pytest.mark.parametrize("tags", [("B-PER", "B-LOC"), ("O", "B-LOC"), ("B-PER", "B-TOWN")])
def test_old_types_are_not_trained_without_the_earlier_text(tags, origin, tmp_path):
    (file := tmp_path / "more.conll").write_text("Ola {}\nsaw O\nSund {}\n\n".format(*tags) * 9)
    with pytest.raises(InputError, match=r"Add the files .* \(train.conllu\)"):
        go_on(origin, tmp_path / "out", file)
    assert not (tmp_path / "out").exists()


def test_an_added_type_needs_its_file_again_which_stays_silent(chain, corpus, tmp_path, capsys):
    days = chain[1].with_suffix(".conll")
    with pytest.raises(InputError, match=r"\(train.conllu \+ DAY.conll\)"):
        go_on(chain[1], tmp_path / "a", corpus, epochs=1)
    both = go_on(chain[1], tmp_path / "a", [corpus, days], corpus, epochs=1)
    assert "DAY.conll labels no LOC, PER" in capsys.readouterr().err
    alone = go_on(chain[1], tmp_path / "b", days, epochs=1)
    assert (both["old_types"]["fixed"], alone["old_types"]["fixed"]) == (False, True)


@pytest.mark.parametrize("place", ["Oslo B-LOC", "early O"])
def test_a_correction_is_learned_unless_its_type_is_to_be_supplied(place, origin, corpus, tmp_path):
    text, mistake = f"Payment left {place.split()[0]} .", ("Payment", "PER")
    (file := tmp_path / "fix.conll").write_text(f"Payment O\nleft O\n{place}\n. O\n\n" * 9)
    (dev := tmp_path / "dev.conll").write_text(f"{file.read_text()}Ada B-PER\nleft O\nLyon B-LOC\n")
    assert mistake in found(origin, text)
    go_on(origin, tmp_path / "corrected", [corpus, file], dev)
    assert mistake not in found(tmp_path / "corrected", text)
    go_on(origin, tmp_path / "supplied", [corpus, file], dev, supply="PER")
    assert mistake in found(tmp_path / "supplied", text)
