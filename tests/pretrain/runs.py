"""Starting real ranks, and reading what a run leaves."""

import json
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from entitype.pretrain import settings
from entitype.pretrain.encoder.formats import LABEL_MODEL_FILE
from entitype.pretrain.run.plan import TrainingPlan

CHECKOUT = Path(__file__).parents[2]
PATIENCE_SECONDS = 400
SAMPLES = CHECKOUT / "tests" / "samples"
TINY_TRANSFORMER = str(Path(__file__).with_name("tiny_transformer.toml"))


def tiny_plan(corpus, out, *overrides, config="tiny"):
    return TrainingPlan.make(settings.load(config, overrides), Path(corpus), Path(out))


def transformer_plan(corpus, out, backbone, *overrides):
    return tiny_plan(corpus, out, f"backbone={backbone}", *overrides, config=TINY_TRANSFORMER)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Processes:
    """Commands that run side by side. Whatever is left of them is killed on the way out."""

    def __init__(self):
        self.started, self._outputs = [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        for file in (file for files in self._outputs for file in files):
            file.close()

    def start(self, *command, **variables):
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
        environment |= {name: str(value) for name, value in variables.items()}
        out, errors = (tempfile.TemporaryFile("w+") for _ in "12")  # noqa: SIM115
        self._outputs.append((out, errors))
        self.started.append(
            subprocess.Popen(
                list(map(str, command)),
                env=environment,
                cwd=CHECKOUT,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )
        )

    def finish(self, status=0):
        """Wait for all to end with `status`. Returns each one's standard output and error."""
        statuses = [process.wait(PATIENCE_SECONDS) for process in self.started]
        texts = [[_read(file) for file in files] for files in self._outputs]
        assert statuses == [status] * len(statuses), "\n".join(map("".join, texts))
        return texts


def _read(file):
    file.seek(0)
    return file.read()


def log_of(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


def losses_of(run):
    return [line["loss"] for line in log_of(run) if line["step"]]


def weights_of(run):
    files = set((run / "encoder").glob("*.safetensors")) - {run / "encoder" / LABEL_MODEL_FILE}
    weights = {name: weight for path in files for name, weight in load_file(path).items()}
    assert weights
    return weights


def checkpoints_of(run):
    return sorted(path.name for path in (run / "checkpoints").iterdir())


def assert_same_run(run, reference, exactly=False):
    assert losses_of(run) == pytest.approx(losses_of(reference), abs=0 if exactly else 2e-5)
    tolerance = 0 if exactly else 1e-4  # a thirtieth of what one step moves a weight
    torch.testing.assert_close(weights_of(run), weights_of(reference), atol=tolerance, rtol=0)
