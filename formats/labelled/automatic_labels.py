"""Marking and detecting labels that a program made. A score against them is only agreement."""

import re
from pathlib import Path

from entitype.common.progress import warn
from entitype.common.text import STANDARD_INPUT, name_of, open_bytes
from entitype.formats.labelled import ReadOptions

# How `corpus export` writes CoNLL and JSON Lines, how `tag` writes an entity, and `with_marks`.
# The last is the column of `corpus export`'s Parquet, as `datasets` lists it in a file's schema.
_MARKS = (
    rb'^-DOCSTART- -AUTOMATIC-|"source":"\w+","primary":|"type":"[^"]+","score":'
    rb'|^\{"automatic":true,|^# labels = automatic\b'
    rb'|"automatic": \{"dtype": "bool"'
)
_PREDICTIONS = rb'|"predictions"'
FORMATS_WITH_MARKS = ("jsonl", "tags", "conll", "conllu")


def has_automatic_labels(path: Path | str, options: ReadOptions) -> bool:
    path, marks = Path(path), re.compile(_MARKS + _PREDICTIONS * options.use_predictions)
    for one in path.rglob("*") if path.is_dir() else [path]:
        if one == STANDARD_INPUT or (one.exists() and not one.is_dir()):
            with open_bytes(one) as file:
                if any(map(marks.search, file)):
                    return True
    return False


def warn_if_automatic(gold: Path, options: ReadOptions) -> None:
    if has_automatic_labels(gold, options):
        warn(
            f"A program made the labels of {name_of(gold)}, so this score is only agreement with "
            "it. The F1 on true labels may be far lower."
        )


def with_marks(written: str, to: str) -> str:
    """Sentences in the format `to`, marked so that `has_automatic_labels` knows them."""
    if to in ("jsonl", "tags"):
        return re.sub(r"(?m)^\{", '{"automatic":true,', written)
    if to == "conllu":
        return re.sub(r"(?m)^(?=# text = )", "# labels = automatic\n", written)
    if not written.startswith("-DOCSTART-"):
        written = f"-DOCSTART-\tO\n\n{written}"
    return re.sub(r"(?m)^-DOCSTART-", "-DOCSTART- -AUTOMATIC-", written)
