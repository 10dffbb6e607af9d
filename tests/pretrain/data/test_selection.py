from collections import Counter
from itertools import count

import numpy as np
import pytest

from entitype.common.errors import InputError
from entitype.pretrain.data.cache import CachedRows, prepare_cache
from entitype.pretrain.run.plan import TOKENS_A_SENTENCE
from entitype.pretrain.run.signals import StopRequest
from tests.pretrain.corpora import VOCABULARY, make_rows, write_corpus, written_row
from tests.pretrain.runs import tiny_plan, transformer_plan

# Each of these sentences differs from COMMON in one way, and starts with a word of its own.
COMMON = "the Ada/0 left a wet pier ."
BETTER = {
    "dense": "river Ada/0 left Ada/0 and Ada/0 .",
    "new entity": "sang Someone{number}/0 left a wet pier .",
    "rare type": "she Ada/1 left a wet pier .",
}


def cached(plan, subset="train"):
    prepare_cache(plan, StopRequest())
    rows = CachedRows(plan, subset)
    return rows.take(np.arange(len(rows.lengths))).to_pylist(), rows.lengths


def chosen(corpus, *overrides, steps=10):
    budget = "selection.epochs=1", "batch.rows=1", f"steps={steps}"
    return cached(tiny_plan(corpus, "unused", *budget, *overrides))[0]


def corpus_of(folder, texts):
    """Forty sentences a row."""
    numbers = count()
    texts = [text.format(number=next(numbers)) for text in texts]
    rows = [written_row(n, " ".join(texts[n : n + 40])) for n in range(0, len(texts), 40)]
    return write_corpus(folder, [rows])


def openings(sentences):
    return Counter(VOCABULARY[sentence["pieces"][0]] for sentence in sentences)


@pytest.mark.parametrize(
    ("kind", "switch"),
    [("dense", "power"), ("new entity", "new_entities"), ("rare type", "rare_types")],
)
def test_sentences_that_teach_more_are_preferred_until_their_setting_is_zero(
    tmp_path, kind, switch
):
    corpus = corpus_of(tmp_path / "corpus", [BETTER[kind], *[COMMON] * 9] * 80)

    def share(*overrides):
        found = openings(chosen(corpus, *overrides, steps=12))
        return 1 - found["the"] / found.total()

    assert share() > 0.7
    assert share(f"selection.{switch}=0") < 0.25


def test_a_sentence_without_a_name_is_never_chosen_and_an_untyped_name_comes_last(tmp_path):
    texts = [COMMON, "river left in May/2/date .", "sang Orla/? left a wet pier ."] * 60
    corpus = corpus_of(tmp_path / "corpus", texts)
    assert openings(chosen(corpus, steps=1000)) == {"the": 60, "sang": 60}
    assert openings(chosen(corpus, "selection.new_entities=0")).keys() == {"the"}


def test_a_corpus_without_names_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no sentence with a name"):
        chosen(corpus_of(tmp_path / "corpus", ["the river left ."]))


@pytest.mark.parametrize("epochs", [1, 2.5])
def test_the_chosen_sentences_just_fill_the_tokens_of_one_epoch(corpus, epochs):
    sizes = [len(one["pieces"]) for one in chosen(corpus, f"selection.epochs={epochs}")]
    assert 0 <= sum(sizes) - 10 * TOKENS_A_SENTENCE / epochs < max(sizes)


def test_the_choice_follows_the_seed_and_never_the_shards_or_the_order_of_rows(tmp_path):
    rows = make_rows(60)
    whole = write_corpus(tmp_path / "whole", [rows])
    cut = write_corpus(tmp_path / "cut", [rows[:7], [], rows[7:]])
    turned = write_corpus(tmp_path / "turned", [rows[:29:-1], rows[:30]])

    def ids(corpus, *overrides, **length):
        return {sentence["id"] for sentence in chosen(corpus, *overrides, **length)}

    assert chosen(whole) == chosen(cut)
    assert ids(whole) == ids(turned) != ids(whole, "seed=1")
    assert ids(whole) < ids(whole, steps=20)


def test_a_transformers_sentences_are_sized_in_its_own_pieces(corpus, backbone):
    from transformers import AutoTokenizer

    sentences, lengths = cached(transformer_plan(corpus, "unused", backbone))
    words = [sentence["words"] for sentence in sentences]
    pieces = AutoTokenizer.from_pretrained(backbone)(words, is_split_into_words=True)["input_ids"]
    assert lengths.tolist() == list(map(len, pieces))


def test_every_run_of_a_transformer_is_validated_on_the_same_sentences(corpus, backbone):
    def held_out(*overrides):
        return cached(transformer_plan(corpus, "unused", backbone, *overrides), "validation")[0]

    assert held_out() == held_out("seed=1", "steps=1", "selection.power=1") != []
