"""The processes that tag a stream."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import starmap

from entitype.common.names.list_files import ListFile
from entitype.finetune.tagger.finding import ExportedFiles, find_tagger
from entitype.formats.documents.records import Unit
from entitype.formats.output.form import Form
from entitype.formats.results import Item, Tagging
from entitype.launch.tagging.loading import load, loaded
from entitype.pipeline.job.runners.processes import in_order, started
from entitype.runtime.stream import TagAll


def start_workers(
    tagging: Tagging, form: Form, workers: int, stack: ExitStack
) -> tuple[Form, TagAll]:
    """The completed form, and the way to tag. A lone worker is this process itself."""
    if workers == 1:
        tagger = load(tagging)
        return tagger.completed(form), partial(starmap, tagger.tag)
    found = find_tagger(tagging.tagger, by_names=bool(tagging.find))
    is_light = isinstance(found, ExportedFiles | ListFile)
    engine = "entitype.runtime.batches" if is_light else "entitype.finetune.tagger.originals"
    pipes = stack.enter_context(started(workers, [engine]))
    form, *_ = in_order(pipes, [partial(_completed, tagging, form)] * workers)
    return form, lambda orders: in_order(pipes, (partial(_tag, tagging, *one) for one in orders))


def _completed(tagging: Tagging, form: Form) -> Form:
    return loaded(tagging).completed(form)


def _tag(tagging: Tagging, units: Sequence[Unit], first: int) -> list[Item]:
    return loaded(tagging).tag(units, first)
