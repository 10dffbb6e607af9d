"""Labelled files that a program made. A score against them is agreement, and says little of F1."""

import re
from pathlib import Path

from entitype.common.text import open_bytes
from entitype.finetune.data import ReadOptions

# How `corpus export` writes CoNLL and JSON Lines, and how `tag` writes an entity.
_MARKS = rb'^-DOCSTART- -AUTOMATIC-|"source":"\w+","primary":|"type":"[^"]+","score":'
_PREDICTIONS = rb'|"predictions"'


def has_automatic_labels(path: Path | str, options: ReadOptions) -> bool:
    path, marks = Path(path), re.compile(_MARKS + _PREDICTIONS * options.use_predictions)
    for one in path.rglob("*") if path.is_dir() else [path]:
        if one.exists() and not one.is_dir():
            with open_bytes(one) as file:
                if any(map(marks.search, file)):
                    return True
    return False
