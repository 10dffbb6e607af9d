"""The processes that tag a stream."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import starmap
from operator import call

from entitype.common.workers import worker_pool
from entitype.formats.documents.records import Unit
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import TaggedItem, Tagging
from entitype.launch.tagging.loading import load, loaded
from entitype.runtime.stream import TagAll


def start_workers(
    tagging: Tagging, output_format: OutputFormat, workers: int, stack: ExitStack
) -> tuple[OutputFormat, TagAll]:
    """The completed output format, and a function that tags. One worker means this process."""
    if workers == 1:
        tagger = load(tagging)
        return tagger.completed(output_format), partial(starmap, tagger.tag)
    pool = stack.enter_context(worker_pool(workers, call, remedy="Try fewer --workers."))
    output_format, *_ = pool.starmap([(_completed, tagging, output_format)] * workers)
    return output_format, lambda batches: pool.starmap((_tag, tagging, *one) for one in batches)


def _completed(tagging: Tagging, output_format: OutputFormat) -> OutputFormat:
    return loaded(tagging).completed(output_format)


def _tag(tagging: Tagging, units: Sequence[Unit], first: int) -> list[TaggedItem]:
    return loaded(tagging).tag(units, first)
