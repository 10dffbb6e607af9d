"""What may follow `names:`."""

from pathlib import Path

from entitype.common.names.corpus import name_table
from entitype.common.names.table import NameTable
from entitype.common.shards import Corpus


def open_names(source: str) -> NameTable:
    """A corpus, or a table by itself, such as a tagger's copy."""
    path = Path(source).expanduser()
    if (path / "keys.npy").is_file():
        return NameTable.open(path)
    return name_table(Corpus.open(path))
