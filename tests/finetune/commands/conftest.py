import pytest

from tests.finetune import toy


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return toy.write_corpus(tmp_path_factory.mktemp("toy") / "train.conllu")


@pytest.fixture(scope="session")
def tagger(corpus):
    toy.train(corpus.with_name("tagger"), corpus, "network.shared_tags=false")
    return corpus.with_name("tagger")
