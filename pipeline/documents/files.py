"""Which inputs are documents, and how their files are shared among tasks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from entitype.common.progress import progress, warn
from entitype.pipeline import storage
from entitype.pipeline.dump.header import is_index
from entitype.pipeline.dump.sources import InputFile, find_files, natural_order, open_source
from entitype.pipeline.dump.splits import PACKING_RATIO, Split, cut, usual_split_bytes

Form = Literal["text", "jsonl", "parquet"]

_FORMS: dict[str, Form] = {
    "txt": "text",
    "text": "text",
    "md": "text",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "parquet": "parquet",
}
_NAME = re.compile(r"([^/]*?)\.(\w+)(?:\.gz|\.bz2)?\Z", re.IGNORECASE)
_DUMP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|(?:\w+:)?mediawiki|page>)")


def stem_and_form(name: str) -> tuple[str, Form | None]:
    found = _NAME.match(name.rpartition("/")[2])
    return (found[1], _FORMS.get(found[2].lower())) if found else (name, None)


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
            if (form := stem_and_form(name)[1]) == "parquet":
                yield InputFile(name, storage.size(name), storage.identity(name), "plain")
            else:
                yield open_source(name, may_be_empty=form is not None)
            advance()


def is_document(source: InputFile) -> bool:
    """By its name, since any damaged dump is also a text. A dump or its index may be a .txt."""
    stem, form = stem_and_form(source.name)
    if form is None or _DUMP.match(source.head()):
        return False
    return not ("index" in stem and is_index(source))


def share_out(sources: Sequence[InputFile], split_bytes: int | None) -> list[list[Split]]:
    """The splits of each task. A large file goes to several tasks, and small files share one."""
    ratios = [1 if source.packing == "plain" else PACKING_RATIO for source in sources]
    total = sum(source.size * ratio for source, ratio in zip(sources, ratios, strict=True))
    share = split_bytes or usual_split_bytes(total)
    tasks: list[list[Split]] = []
    room = 0
    for source, ratio in zip(sources, ratios, strict=True):
        for split in cut(source, share // ratio) if source.size else ():
            if (size := (split.end - split.start) * ratio) > room:
                tasks.append([])
                room = share
            tasks[-1].append(split)
            room -= size
    return tasks


def _documents_in(folder: str) -> list[str]:
    """A .json file in a folder is more often its settings than its documents."""
    top = storage.absolute(folder)
    below = (f"{top}/{name}" for name in sorted(storage.listing(top, "**"), key=natural_order))
    documents, others = list[str](), list[str]()
    for name in (name for name in below if Path(name).is_file()):
        is_read = stem_and_form(name)[1] and not name.lower().endswith(".json")
        (documents if is_read else others).append(name)
    if documents and others:
        warn(
            f"Files in {folder} that are not .txt, .md, .jsonl or .parquet are left out: "
            f"{len(others):,}, such as {others[0]}."
        )
    return documents
