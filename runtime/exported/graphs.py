"""An ONNX graph, ready to run on the CPU."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from entitype.common.machine import processors

MODEL_FILE = "model.onnx"

_ONLY_ERRORS = 3


class Graph:
    """An ONNX session. Like torch, it runs $OMP_NUM_THREADS threads, or one for each processor."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else processors()
        options.log_severity_level = _ONLY_ERRORS
        # Every batch has other shapes, and a waiting thread would keep a core from Python's work.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._path = path.absolute()
        self._inputs = [one.name for one in self._session.get_inputs()]

    def __reduce__(self) -> tuple[type["Graph"], tuple[Path]]:
        return Graph, (self._path,)

    def __call__(self, arrays: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """Run the graph, and return its outputs. Arrays that are none of its inputs are ignored."""
        return list(self._session.run(None, {name: arrays[name] for name in self._inputs}))
