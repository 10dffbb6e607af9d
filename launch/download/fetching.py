"""`entitype download`: find each dump, check its destination, and fetch it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from entitype.common.lease import lease
from entitype.launch.download.destination import DumpFile
from entitype.launch.download.settings import Dump
from entitype.launch.download.transfer import Downloader
from entitype.launch.download.wikimedia import locate


def download(dumps: Iterable[Dump], out: Path, *, retries: int) -> Iterator[Path]:
    """Yield each dump's path once it is in `out`. All destinations are checked before any fetch."""
    jobs = []
    for dump in dumps:
        downloader = Downloader(retries, dump.contact)
        destination = DumpFile(out / dump.file_name(), locate(dump, downloader))
        destination.check()
        jobs.append((dump.wiki, destination, downloader))
    for wiki, destination, downloader in jobs:
        with lease(out, f"lease-{wiki}"):
            destination.fill(downloader)
        yield destination.path
