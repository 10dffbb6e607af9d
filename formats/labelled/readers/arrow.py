"""Records with the names of their labels: Parquet, and the `datasets` library's own sources."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import orjson

from entitype.common.records.file import Record
from entitype.formats.labelled.readers.objects import LabelNames
from entitype.formats.labelled.source import SentenceFile

_BATCH_ROWS = 1000


def labelled_parquet(source: SentenceFile) -> tuple[Iterator[Record], LabelNames]:
    from entitype.common.records.parquet import parquet_records, parquet_schema

    stored = orjson.loads((parquet_schema(source).metadata or {}).get(b"huggingface", "{}"))
    return parquet_records(source), _label_names(stored.get("info", {}).get("features") or {})


def is_dataset(path: Path) -> bool:
    """Whether a path names a saved data set, `FOLDER:split`, or `owner/name[:config]:split`."""
    name = _parts(path)[0]
    if Path(name).is_dir():
        return name != str(path) or _is_saved(path)
    hub_id = re.fullmatch(r"\w[\w.-]*/\w[\w-]*(?:\.\d\w*)*", name)
    return bool(hub_id) and not Path(name).parent.exists()


def dataset_records(source: SentenceFile) -> tuple[Iterator[Record], LabelNames]:
    import datasets

    from entitype.common.records.parquet import python_values

    name, *choices = _parts(source.path)
    config = choices[0] if len(choices) > 1 else None
    try:
        saved = _is_saved(Path(name))
        data = datasets.load_from_disk(name) if saved else datasets.load_dataset(name, config)
    except Exception as error:  # its loaders raise errors of many kinds, with no common base
        reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        message = f"there is no such file, and `datasets` could not load it ({reason})."
        raise source.error(0, f"{message} Check the path or the id.") from None
    if isinstance(data, dict):
        split = choices[-1] if choices else next(iter(data)) if len(data) == 1 else None
        if split not in data:
            known = ", ".join(f"{name}:{known}" for known in data)
            raise source.error(0, f"name one of the data set's splits: {known}.")
        data = data[split]
    source.unit = "row"
    rows = map(python_values, data.with_format("arrow").iter(_BATCH_ROWS))
    return enumerate(chain.from_iterable(rows), 1), _label_names(data.features.to_dict())


def _parts(path: Path) -> list[str]:
    if path.exists():
        return [str(path)]
    name, *choices = path.name.split(":")
    return [str(path.parent / name), *choices]


def _is_saved(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("dataset_dict.json", "state.json"))


def _label_names(features: dict[str, Any]) -> LabelNames:
    names = {}
    for key, feature in features.items():
        while isinstance(feature, list) or "feature" in feature:
            feature = feature[0] if isinstance(feature, list) else feature["feature"]
        if feature.get("_type") == "ClassLabel":
            names[key] = feature["names"]
    return names
