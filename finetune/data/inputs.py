"""The texts or sentences of a file or of standard input, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from entitype.finetune.data.options import ReadOptions
from entitype.finetune.data.records import Sentence
from entitype.finetune.documents.file import Wanted
from entitype.finetune.documents.inputs import Documents, find_files
from entitype.finetune.documents.records import Unit, batched


def batches_to_tag(path: Path, options: ReadOptions) -> Iterator[Sequence[Unit]]:
    """Whatever `tag` reads, without the records' other fields."""
    for batch in Documents(find_files([str(path)]), options, Wanted()).batches():
        yield [record.unit for record in batch]


def in_batches(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    return batched(sentences, lambda sentence: sentence)
