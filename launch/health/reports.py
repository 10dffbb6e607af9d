"""The ranks' progress reports, and how they show which nodes are at fault."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_MARK = "entitype-check "

# Each step, and how many times the usual limit it may take: libraries load slowly over a network.
STEPS = {
    "starting": 5,
    "loading torch": 5,
    "multiplying matrices": 1,
    "loading DeepSpeed": 5,
    "meeting the other ranks": 1,
    "adding up with the other ranks": 1,
    "done": 1,
}
STARTING, TORCH, MULTIPLYING, DEEPSPEED, MEETING, ADDING, DONE = STEPS


class Report(NamedTuple):
    """A rank has begun a step, or has failed in it for the reason `error`."""

    node: str
    rank: int | None
    step: str
    device: str = ""
    error: str = ""

    @classmethod
    def parse(cls, line: str) -> "Report | None":
        """Return None for a line that is not a report, since libraries print to the same stream."""
        _, is_ours, fields = line.partition(_MARK)
        return cls(*json.loads(fields)) if is_ours else None

    @property
    def line(self) -> str:
        return _MARK + json.dumps(self)


def furthest_behind(reports: Iterable[Report], nodes: Mapping[str, int]) -> list[Report]:
    """Return the last reports of the ranks that are furthest behind. The others wait for these.

    `nodes` gives the least number of ranks that each node should have.
    """
    reports = list(reports)
    heard = Counter(report.node for report in reports)
    reports += [Report(node, None, STARTING) for node in nodes if heard[node] < nodes[node]]
    step = min((report.step for report in reports), key=list(STEPS).index)
    return [report for report in reports if report.step == step]


def describe_ranks(reports: Iterable[Report]) -> str:
    """Describe ranks by their nodes, as in `node1 (rank 0, 1) and node2 (rank 3)`."""
    ranks: dict[str, list[str]] = {}
    for report in sorted(reports, key=lambda one: (one.node, one.rank or 0)):
        ranks.setdefault(report.node, []).extend([] if report.rank is None else [str(report.rank)])
    return " and ".join(
        f"{node} (rank {', '.join(own)})" if own else node for node, own in ranks.items()
    )
