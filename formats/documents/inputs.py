"""All the inputs of one command, as one run of records in their order."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from entitype.common.errors import InputError
from entitype.common.progress import note, progress, warn
from entitype.common.records.findings import Findings
from entitype.common.records.folders import files_in
from entitype.formats.documents.file import WITHOUT_TEXT, DocumentFile, OutputNeeds
from entitype.formats.documents.records import Record, Unit, batched
from entitype.formats.documents.streaming import is_input_idle
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.readers.arrow import is_dataset
from entitype.formats.labelled.reading import counted

if TYPE_CHECKING:
    import pyarrow as pa


def find_files(names: Sequence[str]) -> list[Path]:
    """Expand names, globs and folders to files.

    A data set or a folder of brat files stays whole.
    """
    paths: list[Path] = []
    for name in names:
        if "://" in name:
            raise InputError(f"{name} is not on this machine. Copy it here, or mount its store.")
        found = [Path(name).expanduser()]
        if name != "-" and not found[0].exists() and not is_dataset(found[0]):
            found = sorted(map(Path, glob.glob(str(found[0]), recursive=True)))  # noqa: PTH207
            if not found:
                raise InputError(f"{name} does not exist. Check the path.")
        paths += (file for path in found for file in _files_in(path))
    return list(dict.fromkeys(paths))


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir() or is_dataset(path):
        return [path]
    files, others = files_in(path)
    if not files or any(file.suffix == ".ann" for file in files + others):
        return [path]
    if others:
        suffix = files[0].suffix
        warn(f"{others[0]} is no {suffix} file, as most in {path} are: {len(others):,} left out.")
    return files


class Documents:
    """All inputs. Their formats are detected at once, so a bad one stops the command early."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions, wanted: OutputNeeds) -> None:
        several = len(paths) > 1
        self._files = [DocumentFile(path, options, wanted, names_file=several) for path in paths]
        self.id_name = next((file.id_key for file in self._files if file.id_key), None)
        self.count = self.without_text = 0

    def schema(self) -> "pa.Schema":
        """A schema for every record's fields. JSON and CSV files are read in full to find it."""
        from entitype.formats.documents.arrow import common_schema, inferred_schema

        def schemas() -> Iterator["pa.Schema"]:
            with progress("Finding the fields", None) as advance:
                for file in self._files:
                    if (known := file.schema) is not None:
                        yield known
                        continue
                    for batch in batched(file.records(), attrgetter("unit")):
                        advance(len(batch))
                        yield inferred_schema([record.fields for record in batch])

        return common_schema(schemas())

    def batches(self, *, live: bool = False) -> Iterator[list[Record]]:
        """Yield batches, and then warn. If `live`, lines of standard input come as they arrive."""
        findings, announced = Findings(), {""}
        for file in self._files:
            idle = is_input_idle if live and file.arriving else lambda: False
            records = _numbered_after(file.records(), self.count)
            for batch in batched(records, attrgetter("unit"), idle):
                if file.layout not in announced:
                    announced.add(file.layout)
                    note(f"{file.source.name}: {file.layout}")
                self.count += len(batch)
                yield batch
            findings.extend(file.source.findings)
        self.without_text = findings.counts.pop(WITHOUT_TEXT, 0)
        findings.warn()
        if self.without_text:
            place = findings.examples[WITHOUT_TEXT][0].place
            share = f"{self.without_text:,} of {counted(self.count, 'records')}"
            warn(f"Empty or null texts, with no entities: {share}. The first is at {place}.")


def _numbered_after(records: Iterator[Record], earlier: int) -> Iterator[Record]:
    """Shift a file's document numbers, so that none equals one of an earlier file."""
    for record in records:
        if earlier and not isinstance(unit := record.unit, str) and unit.document is not None:
            record = record._replace(unit=replace(unit, document=earlier + unit.document))
        yield record


def batches_to_tag(
    path: Path, options: ReadOptions, *, paragraphs: bool = False
) -> Iterator[Sequence[Unit]]:
    """The texts or sentences that `tag` would read, without their records' other fields."""
    for batch in Documents(
        find_files([str(path)]), options, OutputNeeds(paragraphs=paragraphs)
    ).batches():
        yield [record.unit for record in batch]
