"""Tagging into one file or standard output, in the input's order and in constant memory."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from heapq import nsmallest

from entitype.common.output import Destination
from entitype.common.progress import progress
from entitype.formats.documents.records import Record, Unit
from entitype.formats.output.tagged import write_tagged
from entitype.formats.results import TaggedItem
from entitype.runtime.request import Request, with_fields

# The units of each batch, and the number of its first.
_NumberedBatches = Iterable[tuple[Sequence[Unit], int]]
TagAll = Callable[[_NumberedBatches], Iterator[list[TaggedItem]]]


def tag_stream(
    request: Request,
    output: Destination,
    tag_all: TagAll,
    *,
    live: bool = True,
    least: int | None = None,
) -> None:
    """If `live`, lines of standard input are answered as they arrive.

    With `least`, only that many of the least certain texts are held, and written.
    """
    with ExitStack() as stack:
        documents, output_format = request.open()
        batches = _tagged(documents.batches(live=live), tag_all)
        # A bar would run through the results on a terminal, also behind a pipe.
        if output.out or least or (sys.stdout.seekable() and not sys.stdout.isatty()):
            batches = stack.enter_context(closing(_with_progress(batches)))
        if least:
            items = (item for batch in batches for item in batch if item.text.strip())
            batches = iter([nsmallest(least, items, lambda item: item.certainty or 0.0)])
        output_format = output_format._replace(for_terminal=not output.out)
        output.write(write_tagged(batches, output_format))


def _tagged(batches: Iterable[list[Record]], tag_all: TagAll) -> Iterator[list[TaggedItem]]:
    """Tag the batches. The records' fields stay in this process, and never go to a worker."""
    waiting = deque[list[Record]]()

    def numbered() -> _NumberedBatches:
        first = 1
        for batch in batches:
            waiting.append(batch)
            yield [record.unit for record in batch], first
            first += len(batch)

    return (with_fields(items, waiting.popleft()) for items in tag_all(numbered()))


def _with_progress(batches: Iterable[list[TaggedItem]]) -> Generator[list[TaggedItem], None, None]:
    with progress("Tagging", None) as advance:
        for batch in batches:
            yield batch
            advance(len(batch))
