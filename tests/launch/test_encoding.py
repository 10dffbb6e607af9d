"""`--encoding` on every command that reads text."""

import pytest

from entitype.launch.chain.recipe import load_recipe

READING = "pretrain train distill evaluate score check convert tag type compare run demo"


@pytest.mark.parametrize("command", [*READING.split(), "corpus build"])
def test_a_command_that_reads_text_takes_an_encoding(entitype, command):
    assert "--encoding" in entitype(*command.split(), "--help").out


def test_a_recipe_hands_it_to_its_corpus_and_its_taggers():
    recipe = load_recipe("demo", encoding="koi8-r")
    assert recipe.corpus.settings["encoding"] == "koi8-r"
    assert {one.settings["read"]["encoding"] for one in recipe.taggers.values()} == {"koi8-r"}
