"""Starting the check's ranks, and watching them from another process.

A rank that hangs cannot say so, and its peers cannot tell which one it is. Their reports come
through srun, and so do not depend on the connections that are being checked.
"""

import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from queue import Empty, SimpleQueue

from entitype.common.errors import EntitypeError, InputError
from entitype.common.progress import note
from entitype.launch.health.reports import (
    ADDING,
    DONE,
    MEETING,
    STEPS,
    Report,
    describe_ranks,
    furthest_behind,
)

_Inbox = SimpleQueue[Report | None]


def check_allocation(seconds: int) -> str:
    """Run a rank as each task of this Slurm job, and return what passed."""
    if "SLURM_JOB_NODELIST" not in os.environ:
        raise InputError("The check runs inside a Slurm job. Submit check.sbatch with sbatch.")
    names = subprocess.check_output(["scontrol", "show", "hostnames"], text=True).split()
    nodes = dict.fromkeys(names, int(os.environ.get("SLURM_NTASKS_PER_NODE", 1)))
    cpus = f"--cpus-per-task={os.environ.get('SLURM_CPUS_PER_TASK', 1)}"
    rank = sys.executable, "-P", "-m", "entitype.launch.health.rank"
    srun = subprocess.Popen(
        ["srun", cpus, "--kill-on-bad-exit=0", "--wait=0", *rank],
        stdout=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    inbox: _Inbox = SimpleQueue()
    threading.Thread(target=_listen, args=(srun.stdout, inbox), daemon=True).start()
    try:
        reports = _follow(inbox, nodes, seconds)
        if srun.wait():
            raise EntitypeError("A rank failed as it ended. Above, srun names its node.")
    finally:
        srun.terminate()
    devices = Counter(report.device for report in reports)
    found = " and ".join(f"{count} × {device}" for device, count in devices.items())
    return f"The check passed on {found}: {describe_ranks(reports)}."


def _listen(lines: Iterable[str], inbox: _Inbox) -> None:
    for line in lines:
        if report := Report.parse(line):
            inbox.put(report)
        else:
            note(line.rstrip())
    inbox.put(None)


def _follow(inbox: _Inbox, nodes: Mapping[str, int], seconds: int) -> list[Report]:
    """Wait until all the ranks are done, and return the last report of each."""
    last: dict[int | None, Report] = {}
    while True:
        behind = furthest_behind(last.values(), nodes)
        step = behind[0].step
        try:
            report = inbox.get(timeout=(limit := seconds * STEPS[step]))
        except Empty:
            raise _failure(behind, nodes, f"Nothing happened for {limit} seconds.") from None
        if report is None and step == DONE:
            return behind
        if report is None:
            raise _failure(behind, nodes, "A rank ended without a report. srun may say why.")
        if report.error:
            raise _failure([report], nodes, report.error)
        last[report.rank] = report


def _failure(reports: Sequence[Report], nodes: Mapping[str, int], reason: str) -> EntitypeError:
    step, blamed = reports[0].step, sorted({report.node for report in reports})
    if step in (MEETING, ADDING):
        remedy = "The fault may lie in a peer or the network. NCCL_DEBUG=INFO shows more."
    elif len(blamed) < len(nodes):
        remedy = f'To avoid it, add "--exclude={",".join(blamed)}" to slurm.pretrain.options.'
    else:
        remedy = "Check [slurm.pretrain], and what is installed there."
    return EntitypeError(
        f"The check failed on {describe_ranks(reports)}, while {step}. {reason} {remedy}"
    )
