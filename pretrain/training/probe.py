"""Scoring a quick tagger on the user's own files, with the encoder as it stands.

Stages meet only through folders, so the tagger is trained by a process of its own.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from entitype.common.errors import InputError
from entitype.pretrain.encoder.api import Encoder

_FINE_TUNING_EPOCHS = 3


def probe_f1(encoder: Encoder, train: str, dev: str, encoding: str | None) -> float:
    with TemporaryDirectory(prefix="entitype-probe-") as scratch:
        folder, tagger = Path(scratch, "encoder"), Path(scratch, "tagger")
        encoder.save(folder)
        options: dict[str, object] = {"train": train, "dev": dev, "config": "probe", "out": tagger}
        options |= {"encoding": encoding} if encoding else {}
        if encoder.is_transformer:
            options |= {"start-from": folder, "epochs": _FINE_TUNING_EPOCHS}
        else:
            options["features"] = f"shape,encoder:{folder}"
        command = [sys.executable, "-P", "-m", "entitype.finetune"]
        ended = subprocess.run(
            [*command, *(f"--{name}={value}" for name, value in options.items())],
            env=os.environ | {"ENTITYPE_CACHE": str(Path(scratch, "cache"))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if ended.returncode:
            cause = ended.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
            raise InputError(f"The probe failed with status {ended.returncode}. {cause}")
        if "dev" not in (metrics := json.loads((tagger / "metrics.json").read_bytes())):
            raise InputError(
                f"{dev} has automatic labels. Give --probe a file that people labelled."
            )
        return float(metrics["dev"]["f1"])
