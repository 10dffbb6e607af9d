import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from entitype.launch.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The models under test are too small to gain from threads, and ranks and workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Kernels would otherwise read and write beyond an array unnoticed.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")


# Each holds whole DeepSpeed runs, so one worker runs all of the tests that use it.
SLOW_FIXTURES = {"runs", "unbroken", "alone"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if slow := SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
        group = min(slow) if slow else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def shared_data():
    """Real public data, kept beside the checkout and never in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public test data in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["ENTITYPE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def entitype(monkeypatch, capsys):
    """Run a command in this process, which spares loading torch again."""

    def entitype(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["entitype", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code or 0, *capsys.readouterr())

    return entitype
