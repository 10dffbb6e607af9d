import gc

import pytest

from entitype.common.memory import collector_paused


def test_the_collector_is_paused_until_the_outermost_work_ends_even_by_an_error():
    @collector_paused()
    def work():
        with collector_paused():
            pass
        raise RuntimeError("on" if gc.isenabled() else "paused")

    with pytest.raises(RuntimeError, match="paused"):
        work()
    assert gc.isenabled()
