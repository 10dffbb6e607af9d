"""`entitype check`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from entitype.formats.flags import JsonOption, reads_files
from entitype.formats.labelled.check import Named, find_faults
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import SentenceStream, counted


@reads_files
def check(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="The training file, then any dev and test files."),
    ],
    vectors: Annotated[
        str | None, typer.Option(metavar="FILE", help="Word vectors, to measure their coverage.")
    ] = None,
    examples: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="How many of each finding to list.")
    ] = 5,
    as_json: JsonOption = False,
    *,
    read: ReadOptions,
) -> None:
    """Count what is in labelled files, and list what is wrong with them."""
    readings = [SentenceStream(file, read) for file in files]
    contents: list[Named] = [(reading.source.name, list(reading)) for reading in readings]
    coverages = _coverages(vectors, readings, contents) if vectors else [None] * len(files)
    reports = []
    for reading, file, coverage in zip(readings, contents, coverages, strict=True):
        reading.findings.extend(find_faults(file, contents[0]))
        reports.append(_report(reading, coverage, examples))
    if as_json:
        print(json.dumps(reports))
    else:
        print("\n\n".join(map("\n".join, map(_lines, readings, reports))))


def _coverages(
    vectors: str, readings: list[SentenceStream], contents: list[Named]
) -> list[float | None]:
    from entitype.finetune.features.vectors.feature import LOW_COVERAGE
    from entitype.finetune.features.vectors.file import read_vectors

    table = read_vectors(vectors, readings[0].source.options.encoding)
    coverages: list[float | None] = []
    for reading, (name, sentences) in zip(readings, contents, strict=True):
        coverage = table.coverage([token for sentence in sentences for token in sentence.tokens])
        if coverage < LOW_COVERAGE:
            detail = f"{vectors} covers only {coverage:.1f}% of the tokens. Is it their language?"
            reading.findings.add("files with low vector coverage", name, detail)
        coverages.append(coverage)
    return coverages


def _report(reading: SentenceStream, coverage: float | None, examples: int) -> dict[str, Any]:
    findings = reading.findings
    return {
        "file": reading.source.name,
        "layout": reading.layout,
        **reading.counts,
        "by_type": dict(reading.types.most_common()),
        "vector_coverage": coverage,
        "findings": {
            kind: {
                "count": count,
                "examples": [finding._asdict() for finding in findings.examples[kind][:examples]],
            }
            for kind, count in findings.counts.items()
        },
    }


def _lines(reading: SentenceStream, report: dict[str, Any]) -> Iterator[str]:
    yield f"{report['file']}: {reading.layout}"
    yield f"  {reading.totals}"
    if reading.types:
        yield "  " + ", ".join(f"{kind} {count:,}" for kind, count in reading.types.most_common())
    if report["vector_coverage"] is not None:
        yield f"  The vectors cover {report['vector_coverage']:.1f}% of the tokens."
    yield f"  {counted(reading.findings.counts.total(), 'findings')}"
    for kind, found in report["findings"].items():
        yield f"  {kind[0].upper()}{kind[1:]}: {found['count']:,}"
        yield from (f"    {example['place']}: {example['detail']}" for example in found["examples"])
        if found["examples"] and (more := found["count"] - len(found["examples"])):
            yield f"    and {more:,} more (see --examples)"
