import os
import subprocess
import sys
import time
from contextlib import suppress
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


def test_an_error_interrupts_the_calls_that_are_running_or_waiting():
    with suppress(KeyError), worker_pool(1, time.sleep, remedy="") as pool:
        pool.submit(0).result()
        endless = [pool.submit(10**6) for _ in range(5)]
        time.sleep(0.1)
        raise KeyError
    assert isinstance(endless[0].exception(), KeyboardInterrupt)
    assert all(call.done() for call in endless)


def test_workers_run_neither_the_users_script_nor_a_file_in_the_current_folder(tmp_path):
    (folder := tmp_path / "current").mkdir()
    (folder / "signal.py").write_text("print('imported')")
    (script := tmp_path / "script.py").write_text(
        "from entitype.common.workers import worker_pool\n"
        "with worker_pool(2, abs, remedy='') as pool:\n"
        "    print(*pool.starmap([(-1,), (-2,)]))\n"
    )
    assert subprocess.check_output([sys.executable, script], cwd=folder, text=True) == "1 2\n"
