"""Opening the source that follows `names:`."""

from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.names.corpus import name_table
from entitype.common.records.folders import is_one_table
from entitype.common.records.options import RecordOptions
from entitype.common.shards import Corpus
from entitype.finetune.features.names.lists import listed_names
from entitype.runtime.features.names import NameMatches


def open_names(source: str, options: RecordOptions | None = None) -> NameMatches:
    """Open a list of names, a corpus, or a bare name table such as a tagger's copy."""
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Give names: a corpus, or a file of names.")
    if not path.is_dir() or is_one_table(path):
        return listed_names(path, options or RecordOptions())
    if (path / "keys.npy").is_file():
        return NameMatches.load({}, path)
    return NameMatches(name_table(Corpus.open(path)))
