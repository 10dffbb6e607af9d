"""The processes that tag a stream."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import starmap

from entitype.common.names.list_files import ListFile
from entitype.finetune.tagger.locating import ExportedFiles, find_tagger
from entitype.formats.documents.records import Unit
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import TaggedItem, Tagging
from entitype.launch.tagging.loading import load, loaded
from entitype.pipeline.job.runners.processes import in_order, started
from entitype.runtime.stream import TagAll


def start_workers(
    tagging: Tagging, output_format: OutputFormat, workers: int, stack: ExitStack
) -> tuple[OutputFormat, TagAll]:
    """The completed output format, and a function that tags. One worker means this process."""
    if workers == 1:
        tagger = load(tagging)
        return tagger.completed(output_format), partial(starmap, tagger.tag)
    found = find_tagger(tagging.tagger, by_names=bool(tagging.find))
    is_light = isinstance(found, ExportedFiles | ListFile)
    engine = "entitype.runtime.batches" if is_light else "entitype.finetune.tagger.torch_models"
    pipes = stack.enter_context(started(workers, [engine]))
    output_format, *_ = in_order(pipes, [partial(_completed, tagging, output_format)] * workers)
    return output_format, lambda orders: in_order(
        pipes, (partial(_tag, tagging, *one) for one in orders)
    )


def _completed(tagging: Tagging, output_format: OutputFormat) -> OutputFormat:
    return loaded(tagging).completed(output_format)


def _tag(tagging: Tagging, units: Sequence[Unit], first: int) -> list[TaggedItem]:
    return loaded(tagging).tag(units, first)
