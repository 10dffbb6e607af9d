import os
import subprocess
import sys

import numpy as np
import pytest

from entitype.pipeline.job.tasks.skips import Skips
from entitype.pipeline.kernels import KernelError, kernel

INNER = """
from entitype.pipeline.kernels import kernel
from constants import STEP
@kernel
def step(number):
    return number {sign} STEP
"""
OUTER = """
from entitype.pipeline.kernels import kernel
from inner import step
@kernel
def twice(number):
    return step(step(number))
print(twice(10))
"""


@kernel
def total(numbers):
    result = 0
    for number in numbers:
        result += number
    return result


def test_a_kernel_takes_arrays_of_several_types_and_needs_no_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ENTITYPE_CACHE", str(tmp_path / "file"))
    assert total(np.arange(5)) == 10
    assert total(np.frombuffer(b"\1\2", np.uint8)) == 3
    assert total(np.arange(4)) == 6


@pytest.mark.slow
def test_the_cache_is_used_and_notices_changed_callees_constants_and_damage(tmp_path):
    cache = tmp_path / "cache"
    (tmp_path / "outer.py").write_text(OUTER)

    def run(sign, step):
        (tmp_path / "inner.py").write_text(INNER.format(sign=sign))
        (tmp_path / "constants.py").write_text(f"STEP = {step}")
        environment = os.environ | {"ENTITYPE_CACHE": str(cache)}
        command = [sys.executable, "-B", tmp_path / "outer.py"]
        return int(subprocess.check_output(command, env=environment))

    def stored():
        return {path: path.stat().st_mtime_ns for path in cache.rglob("*.nbc")}

    assert run("+", 1) == 12
    first = stored()
    assert first
    assert (run("+", 1), stored()) == (12, first)
    assert run("-", 1) == 8
    assert run("-", 2) == 6
    for path in first:
        path.write_bytes(path.read_bytes()[:100])
    assert run("+", 1) == 12
    for path in first:
        whole = path.read_bytes()
        path.write_bytes(damaged := whole[:512] + bytes(512) + whole[1024:])
        assert run("+", 1) == 12
        assert path.read_bytes() != damaged


def test_a_kernel_that_cannot_be_compiled_stops_the_task_and_skips_no_page():
    @kernel
    def broken(number):
        return number.no_such_attribute

    skips = Skips()
    with pytest.raises(KernelError, match="cannot compile broken"), skips.guarding("A", "parsing"):
        broken(1)
    assert not skips.pages


@pytest.mark.parametrize("error", [ImportError, MemoryError, PermissionError])
def test_a_fault_of_the_machine_skips_no_page(error):
    with pytest.raises(error), Skips().guarding("A", "parsing"):
        raise error
