"""What this machine lets a process use."""

import os
import sys


def processors() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return len(usable) or os.cpu_count() or 1


def use_one_thread() -> None:
    """Limit torch and ONNX Runtime to one thread. They read the variable when they start."""
    os.environ["OMP_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
