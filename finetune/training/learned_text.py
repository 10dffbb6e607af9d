"""Checksums by which a later run recognises the text that a tagger was trained on.

Each covers a run of sentences, because a single sentence could be guessed and then confirmed. A
file that is shorter than one run is covered whole. Labels are left out, so a file is still known
after it is corrected, extended or converted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from xxhash import xxh3_64_hexdigest

from entitype.finetune.training.missing_labels import types_in
from entitype.finetune.training.parts import DataPart
from entitype.formats.sentences import Sentence

_RUN = 10


@dataclass(frozen=True)
class LearnedFile:
    """`types` are those that the file labelled, and `unmarked` those that a tagger supplied."""

    name: str
    run: int
    checksums: frozenset[str]
    types: frozenset[str]
    unmarked: frozenset[str]

    @classmethod
    def of(cls, name: str, file: Sequence[Sentence], unmarked: frozenset[str]) -> "LearnedFile":
        run = min(_RUN, len(file))
        starts = [*range(0, len(file) - run, run), len(file) - run]
        checksums = frozenset(_checksum(file[at : at + run]) for at in starts)
        return cls(name, run, checksums, frozenset(types_in(file) - unmarked), unmarked)

    def find(self, file: Sequence[Sentence]) -> dict[int, str]:
        """Return the checksums that another file matches, by the sentence at which each starts."""
        starts = range(len(file) - self.run + 1)
        checksums = (_checksum(file[at : at + self.run]) for at in starts)
        return {at: one for at, one in enumerate(checksums) if one in self.checksums}

    def is_in(self, file: Sequence[Sentence]) -> bool:
        """Whether another file contains most of this one."""
        return 2 * len(set(self.find(file).values())) > len(self.checksums)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "run": self.run,
            "checksums": " ".join(sorted(self.checksums)),
            "types": sorted(self.types),
            "unmarked": sorted(self.unmarked),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "LearnedFile":
        sets = stored["checksums"].split(), stored["types"], stored["unmarked"]
        return cls(stored["name"], stored["run"], *map(frozenset, sets))


def learned_files(train: DataPart) -> Iterator[LearnedFile]:
    if train.originals:
        yield LearnedFile.of(str(train.describe()["file"]), train.originals, frozenset())
        return
    first = 0
    for name, file in train.files:
        unmarked = train.supplied[first] if train.supplied else frozenset()
        yield LearnedFile.of(Path(name).name, file, unmarked)
        first += len(file)


def _checksum(sentences: Sequence[Sentence]) -> str:
    return xxh3_64_hexdigest(orjson.dumps([sentence.tokens for sentence in sentences]))
