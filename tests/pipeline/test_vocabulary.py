import json

import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError

from entitype.common.errors import InputError
from entitype.pipeline.settings import CorpusSettings
from entitype.pipeline.shards.vocabulary import load_vocabulary, train_vocabulary
from tests.pipeline.wikis import invented_wiki

TEXTS = invented_wiki(articles=30)[0]


def spelled(vocabulary, word):
    return [vocabulary.piece(piece) for piece in vocabulary.cut(word)]


def test_training_gives_one_vocabulary_every_time_and_in_any_order():
    orders = [TEXTS, TEXTS[::-1], sorted(TEXTS)] * 2
    assert len({train_vocabulary(texts, 700).serialized for texts in orders}) == 1


def test_a_trained_vocabulary_has_its_size_and_keeps_case():
    vocabulary = train_vocabulary(TEXTS, 400)
    assert vocabulary.size == 400
    assert spelled(vocabulary, "the") == ["the"]
    assert "".join(spelled(vocabulary, "Mømøvikka")).replace("##", "") == "Mømøvikka"
    assert len(json.loads(vocabulary.serialized)["added_tokens"]) == 5


def test_ascii_that_the_sample_lacks_still_has_pieces():
    assert spelled(train_vocabulary(TEXTS, 700), "@QZ") == ["@", "Q", "##Z"]


def test_an_alphabet_larger_than_the_vocabulary_keeps_its_commonest_characters():
    text = "".join(chr(0x4E00 + rank) * (1000 - rank) for rank in range(300))
    vocabulary = train_vocabulary([text], 150)
    assert vocabulary.size <= 150
    assert spelled(vocabulary, chr(0x4E00) + chr(0x4E00 + 299)) == [chr(0x4E00), "[UNK]"]


def test_a_word_list_is_read_as_bert_reads_it(tmp_path):
    (tmp_path / "vocab.txt").write_bytes(b"[PAD]\r\n[UNK]\r\n[MASK]\r\nOs\r\n##lo\r\n")
    assert load_vocabulary(str(tmp_path)).cut("Oslo") == (3, 4)


@pytest.mark.parametrize(("content", "message"), [(None, "does not exist"), ("{}", "is not a")])
def test_a_missing_or_wrong_file_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "pieces.json").write_text(content)
    with pytest.raises(InputError, match=f"pieces.json {message}"):
        load_vocabulary(str(tmp_path / "pieces.json"))


def test_the_default_is_berts_cased_vocabulary():
    try:  # by a name of the test's own, so that a wrong default fails and is not skipped
        hf_hub_download("google-bert/bert-base-cased", "vocab.txt")
    except LocalEntryNotFoundError:
        pytest.skip("needs the Hugging Face hub")
    vocabulary = load_vocabulary(CorpusSettings().tokenizer)
    assert (vocabulary.size, vocabulary.mask_id) == (28_996, 103)
    assert spelled(vocabulary, "Oslo") == ["Oslo"]
