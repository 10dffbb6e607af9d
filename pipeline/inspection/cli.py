"""The commands that look at a finished corpus: `export`, `stats` and `show`."""

import json
import sys
from itertools import chain, count, islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from entitype.common.cli import SeedOption
from entitype.common.errors import InputError
from entitype.common.output import Destination
from entitype.common.progress import note

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder made by `entitype corpus build`.")
]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Write here, not to standard output.")
]


def export(
    folder: Folder,
    form: Annotated[Literal["jsonl", "conll", "parquet"], typer.Option("--format")] = "jsonl",
    types: Annotated[
        Literal["fine", "coarse"],
        typer.Option(help="CoNLL, Parquet: the corpus's own types, or PER, LOC, ORG and MISC."),
    ] = "fine",
    all_kinds: Annotated[
        bool,
        typer.Option("--all-kinds", help="CoNLL, Parquet: tag dates, numbers and pronouns too."),
    ] = False,
    complete: Annotated[
        bool,
        typer.Option(
            "--complete", help="CoNLL, Parquet: only sentences whose names all have a type."
        ),
    ] = False,
    sentences: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="CoNLL, Parquet: stop after this many.")
    ] = None,
    out: Out = None,
) -> None:
    """Write the unmasked text and its mentions, as JSON lines, CoNLL columns or Parquet."""
    from entitype.common.shards import Corpus
    from entitype.pipeline.inspection import export as forms

    corpus, output, coarse = Corpus.open(folder), Destination(out), types == "coarse"
    tagged = forms.tagged_sentences(
        corpus, coarse=coarse, names_only=not all_kinds, complete=complete
    )
    if form == "jsonl":
        output.write(forms.jsonl_lines(corpus))
    elif form == "conll":
        output.write(forms.conll_lines(islice(tagged, sentences)))
    elif out is None and sys.stdout.isatty():
        raise InputError("Parquet cannot be written to a terminal. Give --out FILE.parquet.")
    else:
        output.write(forms.parquet_file(islice(tagged, sentences), corpus.labels, coarse=coarse))


def stats(
    folder: Folder,
    top: Annotated[int, typer.Option(min=1, help="How many lines of each list to show.")] = 15,
    as_json: Annotated[bool, typer.Option("--json", help="Print every count as JSON.")] = False,
) -> None:
    """Print the density of labels, counts by type, finder and open label, and what was left out."""
    from rich.console import Console

    from entitype.common.shards import Corpus
    from entitype.pipeline.inspection.stats import summary, tables

    counts = summary(Corpus.open(folder))
    if as_json:
        Destination(None).write([f"{json.dumps(counts, ensure_ascii=False)}\n"])
    else:
        console = Console(highlight=False)
        for table in tables(counts, top):
            console.print(table, "")


def show(
    folder: Folder,
    rows: Annotated[int, typer.Option(min=1, help="How many rows to draw at random.")] = 40,
    titles: Annotated[
        list[str] | None,
        typer.Option("--title", help="Show this whole article instead. May be repeated."),
    ] = None,
    seed: SeedOption = None,
    out: Out = None,
) -> None:
    """Write a self-contained HTML page of sample rows, with their mentions highlighted."""
    from entitype.common.shards import Corpus
    from entitype.pipeline.inspection.page import render
    from entitype.pipeline.inspection.samples import article_rows, random_rows

    corpus = Corpus.open(folder)
    if out is None and sys.stdout.isatty():
        endings = chain([""], (f".{number}" for number in count(1)))
        names = (Path(f"{folder.resolve().name}{ending}.html") for ending in endings)
        out = next(name for name in names if not name.exists())
    output = Destination(out)
    chosen = article_rows(corpus, titles) if titles else random_rows(corpus, rows, seed or 0)
    output.write([render(corpus, chosen)])
    if out:
        note(f"Wrote {out}. Open it in a browser.")
