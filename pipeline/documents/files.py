"""Which inputs are documents, and how their files are shared among tasks."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from entitype.common.progress import progress, warn
from entitype.common.text import detect_encoding, encoding_sample
from entitype.pipeline import storage
from entitype.pipeline.dump.header import is_index
from entitype.pipeline.dump.sources import InputFile, find_files, natural_order, open_source
from entitype.pipeline.dump.splits import PACKING_RATIO, Split, cut, usual_split_bytes

FileFormat = Literal["text", "json", "csv", "parquet"]

_FORMATS: dict[str, FileFormat] = {
    "txt": "text",
    "text": "text",
    "md": "text",
    "jsonl": "json",
    "ndjson": "json",
    "json": "json",
    "csv": "csv",
    "tsv": "csv",
    "parquet": "parquet",
}
_SEARCHED_FOR_ENCODING = 1 << 20
_MOST_CSV_SPLITS = 8  # each must read the whole file, since a row may span lines
_NAME = re.compile(r"([^/]*?)\.(\w+)(?:\.gz|\.bz2)?\Z", re.IGNORECASE)
_SECOND_CHOICE = re.compile(r"\.(json|[ct]sv(\.gz|\.bz2)?)\Z", re.IGNORECASE)
_DUMP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|(?:\w+:)?mediawiki|page>)")


def stem_and_format(name: str) -> tuple[str, FileFormat | None]:
    found = _NAME.match(name.rpartition("/")[2])
    return (found[1], _FORMATS.get(found[2].lower())) if found else (name, None)


def find_inputs(patterns: Sequence[str]) -> list[str]:
    """As `find_files`, but a local folder stands for all the documents below it."""
    names = []
    for pattern in patterns:
        is_folder = storage.is_local(pattern) and Path(pattern).expanduser().is_dir()
        names += (is_folder and _documents_in(pattern)) or find_files([pattern])
    return list(dict.fromkeys(names))


def open_inputs(patterns: Sequence[str]) -> Iterator[InputFile]:
    names = find_inputs(patterns)
    with progress("Checking files", len(names)) as advance:
        for name in names:
            if (file_format := stem_and_format(name)[1]) == "parquet":
                yield InputFile(name, storage.size(name), storage.identity(name), "plain")
            else:
                yield open_source(name, may_be_empty=file_format is not None)
            advance()


def is_document(source: InputFile) -> bool:
    """Tell documents from dumps by file name, since a damaged dump would also pass for text.

    The content is checked too, because a dump or its index may be named .txt.
    """
    stem, file_format = stem_and_format(source.name)
    if file_format is None or _DUMP.match(source.head()):
        return False
    return not ("index" in stem and is_index(source))


def with_encoding(source: InputFile, given: str | None) -> InputFile:
    """Detect a document's encoding, which unlike a dump's need not be Unicode."""
    if stem_and_format(source.name)[1] == "parquet":
        return source
    stored = replace(source, encoding="utf-8").opening(_SEARCHED_FOR_ENCODING)
    sample = encoding_sample(io.BytesIO(stored))
    return replace(source, encoding=detect_encoding(sample, source.name, given))


def assign_splits(sources: Sequence[InputFile], split_bytes: int | None) -> list[list[Split]]:
    """The splits of each task. A large file goes to several tasks, and small files share one."""
    ratios = [1 if source.packing == "plain" else PACKING_RATIO for source in sources]
    total = sum(source.size * ratio for source, ratio in zip(sources, ratios, strict=True))
    share = split_bytes or usual_split_bytes(total)
    tasks: list[list[Split]] = []
    room = 0
    for source, ratio in zip(sources, ratios, strict=True):
        least = source.size // _MOST_CSV_SPLITS if stem_and_format(source.name)[1] == "csv" else 0
        for split in cut(source, max(share // ratio, least)) if source.size else ():
            if (size := (split.end - split.start) * ratio) > room:
                tasks.append([])
                room = share
            tasks[-1].append(split)
            room -= size
    return tasks


def _documents_in(folder: str) -> list[str]:
    """List the documents below a folder.

    JSON and CSV files count only if there is nothing else, since they often hold settings or lists.
    """
    top = storage.absolute(folder)
    below = (f"{top}/{name}" for name in sorted(storage.listing(top, "**"), key=natural_order))
    files = [name for name in below if Path(name).is_file() and Path(name).name != "_SUCCESS"]
    readable = [name for name in files if stem_and_format(name)[1]]
    documents = [name for name in readable if not _SECOND_CHOICE.search(name)] or readable
    others = sorted(set(files) - set(documents))
    if documents and others:
        warn(
            f"Files in {folder} that are not .txt, .md, .jsonl or .parquet are left out: "
            f"{len(others):,}, such as {others[0]}."
        )
    return documents
