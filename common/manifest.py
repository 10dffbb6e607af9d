"""The file that says what a folder is, and that it is complete."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.files import checksum, write_json


@dataclass(frozen=True)
class Format:
    """One kind of stored folder. Its manifest is written last, so a folder with one is whole.

    The manifest holds a checksum of each file that matches one of the globs in `checked`.
    """

    kind: str
    version: int
    made_by: str
    file_name: str = "manifest.json"
    checked: tuple[str, ...] = ("*.safetensors",)

    def stamp(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": f"entitype-{self.kind}", "format_version": self.version, **body}

    def write(self, folder: Path, body: Mapping[str, Any]) -> dict[str, Any]:
        files = sorted(path for pattern in self.checked for path in folder.glob(pattern))
        manifest = self.stamp(body)
        if files:
            manifest["checksums"] = {p.relative_to(folder).as_posix(): checksum(p) for p in files}
        write_json(folder / self.file_name, manifest)
        return manifest

    def read(self, folder: Path) -> dict[str, Any]:
        path = folder / self.file_name
        remedy = f"Give a folder made by `{self.made_by}`."
        if not folder.is_dir():
            raise InputError(f"There is no {self.kind} folder at {folder}. {remedy}")
        if not path.is_file():
            raise InputError(
                f"{folder} has no {self.file_name}, so it is no finished {self.kind}. {remedy} "
                "If that was stopped, run it again."
            )
        try:
            manifest = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}). {remedy}") from None
        found = manifest.get("format") if isinstance(manifest, dict) else None
        if found != f"entitype-{self.kind}":
            actual = f": it holds an {found}" if str(found).startswith("entitype-") else ""
            raise InputError(f"{folder} is no entitype {self.kind}{actual}. {remedy}")
        version = manifest.get("format_version")
        if not isinstance(version, int) or version > self.version:
            raise InputError(
                f"{path} has format version {version}, and this entitype reads up to "
                f"{self.version}. Upgrade entitype."
            )
        return dict(manifest)

    def verified(self, folder: Path) -> dict[str, Any]:
        """Read the manifest, and refuse any file that does not match a checksum in it."""
        manifest = self.read(folder)
        for name, expected in manifest.get("checksums", {}).items():
            if not (folder / name).is_file() or checksum(folder / name) != expected:
                raise InputError(
                    f"The {self.kind} at {folder} is damaged: {name} is missing, or does not "
                    "match its checksum. Copy it again."
                )
        return manifest
