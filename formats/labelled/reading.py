"""From a user's file, folder or data set to sentences, with the layout announced."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from entitype.common.progress import note
from entitype.common.records.findings import Findings
from entitype.common.records.folders import files_in
from entitype.common.records.json_files import is_json_lines, json_records
from entitype.common.records.type_spellings import TypeSpellings
from entitype.formats.labelled.formats import detect_format
from entitype.formats.labelled.normalising import normalise_sentences
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.readers.arrow import dataset_records, is_dataset, labelled_parquet
from entitype.formats.labelled.readers.standoff import read_brat, read_i2b2, read_pubtator
from entitype.formats.labelled.readers.table_shapes import read_records, read_table
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Sentence
from entitype.formats.tags import Scheme


def read_sentences(path: Path | str, options: ReadOptions | None = None) -> list[Sentence]:
    """Read a labelled file. Its layout and what was odd in it go to standard error."""
    reading = SentenceStream(path, options)
    sentences = list(reading)
    reading.announce()
    return sentences


class SentenceStream:
    """One pass over a file's sentences, which counts them and gathers findings on the way."""

    def __init__(
        self,
        path: Path | str,
        options: ReadOptions | None = None,
        *,
        labelled: bool = True,
        strict: Scheme | None = None,
        as_written: bool = False,
        default_type: str | None = None,
    ) -> None:
        self.findings = Findings()
        self.source = SentenceFile(
            Path(path),
            options or ReadOptions(),
            self.findings,
            labelled,
            strict,
            as_written,
            default_type,
        )
        self.counts: Counter[str] = Counter()
        self.types: Counter[str] = Counter()
        self._spellings = TypeSpellings(self.findings)

    def __iter__(self) -> Iterator[Sentence]:
        source, document = self.source, None
        for sentence in _read(source):
            self.counts["documents"] += sentence.document not in (None, document)
            self.counts["sentences"] += 1
            self.counts["tokens"] += len(sentence.tokens)
            for span in sentence.entities:
                self._spellings.add(span.type, sentence.place)
                self.types[span.type] += 1
            document = sentence.document
            yield sentence
        self.counts["entities"] = self.types.total()
        if source.labelled and not self.counts["tokens"]:
            first = (f"{place}: {why}" for (place, why), *_ in self.findings.examples.values())
            raise source.error(0, f"there are no words to read. {next(first, 'Check the path.')}")
        if source.wants_labels and not self.types:
            source.report("files without entities", 0, "no entity is marked (see --columns).")
        if 9 < self.counts["sentences"] == self.counts["tokens"]:
            detail = "every sentence is one word. Is there an empty line after each row?"
            source.report("files of single words", 0, detail)

    def announce(self) -> None:
        note(f"{self.source.name}: {self.layout}; {self.totals}")
        self.findings.warn()

    @property
    def layout(self) -> str:
        scheme = [self.source.scheme.upper()] if self.source.scheme else []
        return ", ".join([*self.source.layout, *scheme])

    @property
    def totals(self) -> str:
        return ", ".join(counted(count, name) for name, count in self.counts.items() if count)


def counted(count: int, plural: str) -> str:
    singular = re.sub("ies$", "y", plural).removesuffix("s")
    return f"{count:,} {singular if count == 1 else plural}"


def _read(source: SentenceFile) -> Iterator[Sentence]:
    if is_dataset(source.path):
        source.layout.append("a data set")
        yield from normalise_sentences(read_records(dataset_records, source), source)
    elif source.path.is_dir():
        yield from _read_folder(source)
    else:
        yield from _read_file(source)


def _read_file(source: SentenceFile) -> Iterator[Sentence]:
    match detect_format(source):
        case "parquet":
            source.layout.append("Parquet")
            sentences = read_records(labelled_parquet, source)
        case "json":
            source.layout.append("JSON Lines" if is_json_lines(source) else "JSON")
            sentences = read_records(lambda source: (json_records(source), {}), source)
        case "xml":
            sentences = read_i2b2(source)
        case "brat":
            sentences = read_brat(source)
        case "pubtator":
            sentences = read_pubtator(source)
        case "columns":
            sentences = read_table(source)
        case _:
            raise source.error(0, "plain text has no labels. Give a labelled file.")
    yield from normalise_sentences(sentences, source)


def _read_folder(source: SentenceFile) -> Iterator[Sentence]:
    """The files of a folder's commonest kind, in the order of their names, as one corpus."""
    first_document = 0
    files = _files(source)
    for path in files:
        part = replace(source, path=path, layout=[])
        if path.suffix == ".ann":  # one without entities is empty, and shows no format
            part.options = source.options.model_copy(update={"format": "brat"})
        documents = 0
        for sentence in _read_file(part):
            if sentence.document is not None:
                documents = sentence.document + 1
                sentence = replace(sentence, document=first_document + sentence.document)
            yield sentence
        first_document += documents
        source.layout = source.layout or [counted(len(files), "files"), *part.layout]
        source.scheme = source.scheme or part.scheme


def _files(source: SentenceFile) -> list[Path]:
    files, others = files_in(source.path)
    if not files:
        raise source.error(0, "the folder is empty. Check the path.")
    if notes := [path for path in files + others if path.suffix == ".ann"]:
        files, others = notes, [p for p in files + others if p.suffix not in (".ann", ".txt")]
    splits = {
        split
        for path in files
        for split in re.findall(
            r"(?<![a-z])(train|dev|valid|test)", str(path.relative_to(source.path)).lower()
        )
    }
    if len(splits) > 1:
        message = f"the folder holds several splits ({', '.join(sorted(splits))})."
        raise source.error(0, f"{message} Give the file or folder of one.")
    for path in others:
        detail = f"it is no {files[0].suffix} file, as the others are; left out."
        source.findings.add("files of another kind", str(path), detail)
    return files
