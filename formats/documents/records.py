"""One thing to tag, with the fields that go on to the output."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from entitype.formats import limits
from entitype.formats.sentences import Sentence

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
Fields = dict[str, Any]
# A text for the tagger to split, or a sentence that is split already.
Unit = str | Sentence

_BATCH_TOKENS, _CHARACTERS_A_TOKEN = 10_000, 6
_TOKENS_A_RECORD = 10  # so that empty texts with large fields fill a batch too


class ArrowRow(NamedTuple):
    """A row that passes from Parquet to Parquet without becoming Python's values."""

    batch: "pa.RecordBatch"
    place: int


class Record(NamedTuple):
    unit: Unit
    fields: Fields | ArrowRow
    id: Any = None


def batched(
    items: Iterable[T], unit_of: Callable[[T], Unit], idle: Callable[[], bool] = lambda: False
) -> Iterator[list[T]]:
    """Group items into batches, whose edges depend on the units alone unless the input is `idle`.

    That keeps scores alike on any number of workers, since their last digit depends on the batch.
    """
    batch: list[T] = []
    size, document = 0, None
    for item in items:
        if isinstance(unit := unit_of(item), str):
            own, tokens = None, _TOKENS_A_RECORD + len(unit) // _CHARACTERS_A_TOKEN
        else:
            own, tokens = unit.document, 1 + len(unit.tokens)
        if size >= (limits.DOCUMENT_TOKENS if own == document is not None else _BATCH_TOKENS):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size, document = size + tokens, own
        if idle():
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def in_batches(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    return batched(sentences, lambda sentence: sentence)
