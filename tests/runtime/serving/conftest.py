import pytest

from entitype.finetune.export.run import export_tagger
from tests.pretrain.runs import SAMPLES


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("ENTITYPE_TOKEN", raising=False)


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving") / "exported"
    export_tagger(str(SAMPLES / "tagger-v3"), folder, find={})
    return folder
