"""How large the dumps are, whether they are here or still on their mirror."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress

from entitype.common.errors import EntitypeError
from entitype.launch.download.settings import Dump
from entitype.launch.download.transfer import Downloader
from entitype.launch.download.wikimedia import locate
from entitype.launch.estimate.costs import Cost, size
from entitype.pipeline.documents.files import is_document, open_inputs
from entitype.pipeline.dump.errors import TruncatedError
from entitype.pipeline.dump.header import is_index
from entitype.pipeline.dump.sources import InputFile

_TIMEOUT_SECONDS = 5
_SAMPLED_BYTES = 2 << 20


def download_cost(dump: Dump) -> Cost:
    """Only the mirror's lists and headers are fetched."""
    try:
        release = locate(dump, Downloader(0, dump.contact, _TIMEOUT_SECONDS))[0]
    except EntitypeError as error:
        cause = str(error).partition(". ")[0]
        return Cost([f"The mirror did not give the dump's size. {cause}."], is_known=False)
    return Cost([f"That is the dump's size at {dump.mirror}."], disk=release.size)


def unpacked_size(
    names: Sequence[str], downloads: Mapping[str, Cost], packing: float
) -> tuple[float | None, str]:
    """Return the uncompressed size of these files or globs, and how it was estimated.

    `downloads` has the files yet to be fetched, whose compression ratio is taken to be `packing`.
    """
    awaited = [downloads[name] for name in names if name in downloads]
    if not all(cost.is_known for cost in awaited):
        return None, "its size is not known"
    sources = list(open_inputs([name for name in names if name not in downloads]))
    sources = [source for source in sources if is_document(source) or not is_index(source)]
    largest = {source.packing: source for source in sorted(sources, key=lambda one: one.size)}
    ratios = {kind: _compression_ratio(source) for kind, source in largest.items()}
    here = sum(source.size * ratios[source.packing] for source in sources)
    total = here + packing * sum(cost.disk for cost in awaited)
    how = "if it compresses like the measured sample" if awaited else "estimated from its start"
    return total, f"{size(total)} unpacked, {how}"


def _compression_ratio(source: InputFile) -> float:
    """Estimate a file's compression ratio from its first megabytes."""
    if source.packing == "plain":
        return 1
    unpacked = 0
    with suppress(TruncatedError), closing(source.chunks()) as chunks:
        for offset, content in chunks:
            if offset >= _SAMPLED_BYTES:
                return unpacked / offset
            unpacked += len(content)
    return unpacked / source.size
