"""The package that Flink, Spark and Dataflow workers install: this very code."""

import base64
import hashlib
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

_ROOT = Path(__file__).parents[3]
REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def write_worker_wheel(
    folder: Path, packages: Sequence[str] = ("common", "pipeline"), needs: Sequence[str] = ()
) -> Path:
    """Made from the installed files, so it needs no checkout and cannot differ from the job.

    By default it holds what building a corpus `needs`, which is no torch.
    """
    release = version("entitype")
    files = {
        f"entitype/{path.relative_to(_ROOT)}": path.read_bytes()
        for package in packages
        for path in sorted((_ROOT / package).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    needs = needs or [line for line in REQUIREMENTS.read_text().splitlines() if line[0] != "#"]
    info = f"entitype_worker-{release}.dist-info"
    files[f"{info}/METADATA"] = _lines(
        "Metadata-Version: 2.1",
        "Name: entitype-worker",
        f"Version: {release}",
        *(f"Requires-Dist: {need}" for need in needs),
    )
    files[f"{info}/WHEEL"] = _lines(
        "Wheel-Version: 1.0", "Generator: entitype", "Root-Is-Purelib: true", "Tag: py3-none-any"
    )
    files[f"{info}/RECORD"] = _lines(
        *(f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()),
        f"{info}/RECORD,,",
    )
    path = folder / f"entitype_worker-{release}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return path


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
