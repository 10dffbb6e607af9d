import os
import subprocess
import sys
import time
from itertools import count, islice

import pytest

from entitype.common.errors import EntitypeError
from entitype.common.workers import worker_pool


def test_results_come_in_order_from_an_endless_input():
    with worker_pool(2, pow, remedy="") as pool:
        squares = pool.starmap((number, 2) for number in count())
        assert list(islice(squares, 50)) == [number**2 for number in range(50)]


def test_a_killed_worker_gives_an_error_with_the_remedy():
    with (
        pytest.raises(EntitypeError, match=r"was killed.* Use fewer"),
        worker_pool(2, os._exit, remedy="Use fewer.") as pool,
    ):
        pool.submit(1).result()


def test_running_calls_can_be_abandoned():
    with worker_pool(1, time.sleep, remedy="", wait=False) as pool:
        pool.submit(0).result()
        endless = pool.submit(10**6)
    assert endless.exception()


def test_workers_do_not_run_a_script_that_lacks_a_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from entitype.common.workers import worker_pool\n"
        "with worker_pool(2, abs, remedy='') as pool:\n"
        "    print(*pool.starmap([(-1,), (-2,)]))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "1 2\n"
