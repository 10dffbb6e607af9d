"""Loading what `tag` and `serve` run."""

from functools import lru_cache
from typing import TYPE_CHECKING

from entitype.common.machine import use_one_thread
from entitype.formats.results import Tagging

if TYPE_CHECKING:
    from entitype.runtime.batches import BatchTagger


def load(tagging: Tagging) -> "BatchTagger":
    """Only a process that tags imports an engine."""
    from entitype.finetune.api import tagger_for_job
    from entitype.runtime.batches import BatchTagger

    if tagging.one_thread:
        use_one_thread()
    tagger = tagger_for_job(
        tagging.tagger, tagging.device, dict(tagging.find), tagging.names, tagging.link
    )
    if not tagging.encoder:
        return BatchTagger(tagger, tagging)

    from entitype.finetune.tagger.mention_types import typed_texts
    from entitype.pretrain import Encoder

    encoder = Encoder.load(tagging.encoder, tagging.device)
    return BatchTagger(tagger, tagging, lambda batch: typed_texts(encoder, [batch], tagging.top))


@lru_cache(maxsize=1)
def loaded(tagging: Tagging, identity: str = "") -> "BatchTagger":
    """Once for a worker. One that outlives its job tells a retrained tagger by its `identity`."""
    return load(tagging)
