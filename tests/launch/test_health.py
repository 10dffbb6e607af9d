"""Who is blamed. tests/cluster runs the check itself."""

from entitype.launch.health.reports import (
    ADDING,
    MEETING,
    MULTIPLYING,
    Report,
    describe_ranks,
    furthest_behind,
)

NODES = {"a": 2, "b": 2}


def blamed(*steps):
    reports = [Report("ab"[rank // 2], rank, step) for rank, step in enumerate(steps)]
    return describe_ranks(furthest_behind(reports, NODES))


def test_the_rank_that_the_others_wait_for_is_blamed():
    assert blamed(MEETING, MEETING, MEETING, MULTIPLYING) == "b (rank 3)"


def test_a_node_with_a_rank_that_never_spoke_is_blamed():
    assert blamed(MEETING, MULTIPLYING, MEETING) == "b"
    assert blamed() == "a and b"


def test_ranks_that_hang_together_are_all_named():
    assert blamed(*[ADDING] * 4) == "a (rank 0, 1) and b (rank 2, 3)"


def test_a_report_is_one_line_and_is_found_after_a_librarys_output():
    report = Report("a", 0, ADDING, "CPU", 'two\nlines, "é"')
    assert "\n" not in report.line
    assert Report.parse(f"NCCL INFO {report.line}\n") == report
    assert Report.parse("NCCL INFO\n") is None
