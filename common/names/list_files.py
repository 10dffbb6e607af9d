"""The usable entries of a list of names, which is a file or a folder of its parts."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import InputError
from entitype.common.files import file_fingerprint, fingerprint
from entitype.common.names.keys import LONGEST_NAME, NAMES_AT_ONCE, HashedWords, Keys
from entitype.common.names.lists import Entry, read_names
from entitype.common.progress import progress, warn
from entitype.common.records.file import RecordFile
from entitype.common.records.folders import files_in, is_one_table
from entitype.common.records.options import RecordOptions

MOST_TYPES = 1000  # each widens every token's vector, and the tags


class ListFile(NamedTuple):
    path: Path

    @classmethod
    def find(cls, name: str | Path) -> "ListFile":
        path = Path(name).expanduser()
        if not (path.is_file() or is_one_table(path)):
            fault = "is no file" if path.exists() else "does not exist"
            raise InputError(f"{path} {fault}. Give a list of names, such as lines of `Oslo,LOC`.")
        return cls(path)

    @property
    def parts(self) -> list[Path]:
        return files_in(self.path)[0] if self.path.is_dir() else [self.path]

    @property
    def fingerprint(self) -> str:
        """It covers the parts' paths too, since a partition folder's name may hold the type."""
        return fingerprint(
            [(str(part.relative_to(self.path)), file_fingerprint(part)) for part in self.parts]
        )

    def entries(
        self, options: RecordOptions, *, with_ids: bool = False
    ) -> Iterator[tuple[list[Entry], Keys]]:
        """The entries in batches, each batch with the keys of its names."""
        count, types = 0, set[str]()
        for part in self.parts:
            for entries, keys in _usable(RecordFile(part, options), with_ids):
                count += len(entries)
                types.update(*{entry.types for entry in entries})
                yield entries, keys
        if not count:
            raise InputError(f"{self.path} lists no names. Write one on each line.")
        if len(types) > MOST_TYPES:
            raise InputError(
                f"{self.path} has {len(types):,} types, such as {min(types)[:60]!r}, and the limit "
                f"is {MOST_TYPES:,}. Check which column is called `type`, or join rare types."
            )


def _usable(file: RecordFile, with_ids: bool) -> Iterator[tuple[list[Entry], Keys]]:
    entries, left_out = read_names(file, with_ids=with_ids), list[int]()
    with progress("Reading names", None) as advance:
        while part := list(islice(entries, NAMES_AT_ONCE)):
            usable, keys = HashedWords.of([entry.name for entry in part]).as_names()
            kept = usable.tolist()
            left_out += [part[at].line for at in sorted({*range(len(part))}.difference(kept))]
            yield [part[at] for at in kept], keys
            advance(len(part))
    if left_out:
        warn(
            f"{file.place(left_out[0])}: this is no name of 1 to {LONGEST_NAME} words, and is left "
            "out" + (f", as are {len(left_out) - 1:,} more." if left_out[1:] else ".")
        )
