"""Loading what the small install's `tag` and `serve` run."""

from entitype.formats.results import Tagging
from entitype.runtime.batches import BatchTagger
from entitype.runtime.tagger import Tagger, open_runnable


def load(tagging: Tagging) -> BatchTagger:
    model, linker = open_runnable(tagging.tagger, tagging.names, tagging.link)
    return BatchTagger(Tagger(model, tagging.names, linker), tagging)
