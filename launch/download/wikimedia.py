"""Where Wikimedia and its mirrors keep each dump and its checksums."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from entitype.common.errors import InputError
from entitype.common.progress import note, warn
from entitype.launch.download.parts import DumpPart, Release
from entitype.launch.download.settings import LATEST, WIKIDATA, Dump
from entitype.launch.download.transfer import Downloader, MissingError, RefusedError


@dataclass(frozen=True)
class _Index:
    """A list of checksums, and a pattern for the names in it that make up the dump."""

    folder: str
    name: str
    files: str
    is_export: bool = False


def locate(dump: Dump, downloader: Downloader) -> list[Release]:
    """Return the finished dumps of one date, with the layout that is smaller first.

    Their URLs hold that date, since a `latest` folder can change during a download.
    """
    site = dump.mirror.rstrip("/")
    if dump.wiki == WIKIDATA:
        bases = [f"{site}/wikidatawiki/entities/"]
        dates = _wikidata_indexes(dump, bases[0], downloader)
    else:
        bases = [f"{site}/{dump.wiki}/", f"{site}/other/mediawiki_content_current/{dump.wiki}/"]
        dates = _wiki_indexes(dump, bases[0], bases[1], downloader)
    for indexes in dates:
        if releases := [found for index in indexes if (found := _release(index, downloader))]:
            return releases
    raise InputError(
        f"There is no finished {dump.wiki} dump for the date {dump.date} under "
        f"{' or '.join(bases)}. Check the wiki's name. Only the last few dates are kept, "
        "and they are listed there."
    )


def _wiki_indexes(
    dump: Dump, legacy: str, exports: str, downloader: Downloader
) -> Iterator[list[_Index]]:
    """Yield each date's checksum lists, newest first. The newest dump is often unfinished."""
    old = new = {dump.date}
    if dump.date == LATEST:
        old = _dates(_page(legacy, downloader))
        new = _dates(_page(exports, downloader, optional=True))
    for date in sorted(old | new, reverse=True):
        indexes = []
        if date in old:
            name, files = f"{dump.wiki}-{date}-sha1sums.txt", re.escape(dump.file_name(date))
            indexes.append(_Index(f"{legacy}{date}/", name, files))
        if date in new:
            folder = f"{exports}{date[:4]}-{date[4:6]}-{date[6:]}/xml/bzip2/"
            files = rf"{dump.wiki}-[\w-]+\.xml\.bz2"
            indexes.append(_Index(folder, "SHA256SUMS", files, is_export=True))
        yield indexes


def _wikidata_indexes(dump: Dump, base: str, downloader: Downloader) -> Iterator[list[_Index]]:
    """Yield the checksum lists. A dump and its list share a date, but their folder may not."""
    latest = dump.date == LATEST
    folders = sorted(_dates(_page(base, downloader, optional=not latest)), reverse=True)
    if not latest:
        folders = sorted({dump.date, *folders}, key=lambda day: abs(int(day) - int(dump.date)))
    for folder in folders:
        listing = _page(f"{base}{folder}/", downloader, optional=not latest)
        dates = set(re.findall(r"wikidata-([0-9]{8})-sha1sums\.txt", listing)) or {folder}
        for date in sorted(dates, reverse=True):
            if latest or dump.date in (folder, date):
                name, files = f"wikidata-{date}-sha1sums.txt", re.escape(dump.file_name(date))
                yield [_Index(f"{base}{folder}/", name, files)]


def _release(index: _Index, downloader: Downloader) -> Release | None:
    line = rf"^([0-9a-f]{{{64 if index.is_export else 40}}}) [ *](?:\./)?({index.files})\s*$"
    text = _page(index.folder + index.name, downloader, optional=index.is_export)
    checksums = {name: checksum for checksum, name in re.findall(line, text, re.M)}
    parts = []
    for name in sorted(checksums, key=lambda name: [*map(int, re.findall("[0-9]+", name))]):
        url = index.folder + name
        try:
            parts.append(DumpPart(url, checksums[name], downloader.size(url)))
        except MissingError:
            note(f"Skipping a dump that lacks {url}.")
            return None
    return Release(parts, index.is_export) if parts else None


def _dates(listing: str) -> set[str]:
    return set(map("".join, re.findall(r"\b(20[0-9]{2})-?([0-9]{2})-?([0-9]{2})/", listing)))


def _page(url: str, downloader: Downloader, *, optional: bool = False) -> str:
    """Fetch a page, or return "" if it is missing.

    An `optional` page may also be refused, since object stores answer so for a missing page.
    """
    try:
        return downloader.text(url)
    except MissingError:
        return ""
    except RefusedError as error:
        if not optional:
            raise
        warn(str(error))
        return ""
