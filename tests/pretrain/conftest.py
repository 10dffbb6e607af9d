import pytest

from tests.finetune.features.tiny_transformers import write_model
from tests.pretrain.corpora import make_rows, write_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """40 training rows, so that an epoch of the tiny preset is five steps, and 7 held-out rows."""
    train = [make_rows(25), make_rows(15, first=100)]
    return write_corpus(tmp_path_factory.mktemp("corpus") / "c", train, [make_rows(7, first=200)])


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("backbone") / "bert")
