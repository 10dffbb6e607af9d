"""The `entitype corpus` commands."""

import gc
from difflib import get_close_matches
from typing import Annotated, Any

import typer

from entitype.common.cli import (
    ConfigOption,
    EncodingOption,
    SeedOption,
    SetOption,
    TaskShare,
    new_app,
)
from entitype.common.errors import InputError
from entitype.common.memory import collect_rarely
from entitype.common.progress import warn
from entitype.pipeline.inspection.cli import export, show, stats

PASS_UNKNOWN_OPTIONS = {"ignore_unknown_options": True}

app = new_app("Build a corpus from a wiki's dump or plain documents, and look inside it.")


def _option(metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **more)


@app.command(context_settings=PASS_UNKNOWN_OPTIONS)
def build(
    context: typer.Context,
    out: Annotated[str, _option("DIR", "The corpus folder. The same command resumes it.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="DUMP... [BEAM OPTIONS]",
            help="MediaWiki XML, or documents as .txt, .jsonl, .csv, .parquet or a folder. Files "
            "may be compressed, and names may be globs. Unknown options go to Beam.",
        ),
    ] = None,
    types: Annotated[
        list[str] | None,
        _option("FILE", "A table of titles and types. Of several, the first wins."),
    ] = None,
    wikidata: Annotated[str | None, _option("FILE", "A Wikidata JSON dump, for types.")] = None,
    columns: Annotated[
        str | None,
        _option("ROLE=FIELD,...", "The fields for a document's text, and a table's name and type."),
    ] = None,
    encoding: EncodingOption = None,
    tokenizer: Annotated[
        str | None,
        _option("NAME|FILE|train", "The tokenizer. The default is BERT's cased vocabulary."),
    ] = None,
    language: Annotated[
        str | None, _option("CODE", "The wiki's language, where the header lacks it or is wrong.")
    ] = None,
    namespace: Annotated[
        list[str] | None,
        _option("NAME|N", "A namespace that holds articles. Repeat it for each. The default is 0."),
    ] = None,
    workers: Annotated[
        int | None, _option("N", "Processes on this machine. The default is one per core.")
    ] = None,
    keep_whole_pages: Annotated[
        bool, typer.Option("--keep-whole-pages", help="Accept a dump that is cut short.")
    ] = False,
    phase: Annotated[
        str | None,
        _option(
            "NAME", "Run one phase: plan, extract, catalog, annotate, gather, count or finish."
        ),
    ] = None,
    task: Annotated[
        str | None, _option("I/N", "Run part I (from 0) of N, in extract, annotate or count.")
    ] = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """Turn a dump or plain documents into Parquet shards of labelled, masked rows."""
    dumps, beam_args = split_arguments(arguments or [])
    refuse_misspelled(beam_args, context)
    flags = {
        "dumps": dumps or None,
        "types": types or None,
        "wikidata": wikidata,
        "encoding": encoding,
        **_fields(columns),
        "tokenizer": tokenizer,
        "language": language,
        "namespaces": namespace or None,
        "workers": workers,
        "keep_whole_pages": keep_whole_pages or None,
        "seed": seed,
    }
    collect_rarely()
    from entitype.pipeline.job.build import build_corpus, run_phase
    from entitype.pipeline.settings import load

    settings = load(config, overrides or (), flags)
    part = parse_task(task, phase) if task else None
    if phase:
        manifest = run_phase(settings, out, phase, part, beam_args)
    else:
        manifest = build_corpus(settings, out, beam_args)
    gc.freeze()  # spares the collection at exit
    if manifest:
        _report(out, manifest)


for _command in (export, stats, show):
    app.command()(_command)


def _fields(columns: str | None) -> dict[str, str]:
    """Return the settings that --columns stands for."""
    pairs = [pair.partition("=")[::2] for pair in columns.split(",")] if columns else []
    if not all(role.strip() in ("text", "name", "type") and field for role, field in pairs):
        raise InputError(f"--columns {columns}: write it as text=body,name=title,type=kind.")
    return {f"{role.strip()}_field": field.strip() for role, field in pairs}


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Separate the dumps from Beam's options, which are `--name=value` or `--name value`."""
    dumps: list[str] = []
    options: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_value = before in options[-1:] and before.startswith("-") and "=" not in before
        is_flag = argument.startswith("-") and argument != "-"
        (options if is_value or is_flag else dumps).append(argument)
    return dumps, options


def refuse_misspelled(beam_args: list[str], context: typer.Context) -> None:
    """Unknown flags go to Beam, unless one is nearly a flag of the command's own."""
    own = [flag[2:] for one in context.command.params for flag in one.opts if flag[:2] == "--"]
    for flag in (word.partition("=")[0] for word in beam_args if word.startswith("--")):
        if close := get_close_matches(flag[2:], own, n=1, cutoff=0.85):
            raise InputError(f"{flag} is no option. Did you mean --{close[0]}?")


def parse_task(task: str, phase: str | None) -> tuple[int, int]:
    from entitype.pipeline.settings import PHASES

    parallel = [known.name for known in PHASES if known.parallel]
    if phase not in parallel:
        raise InputError(f"--task needs --phase {' or '.join(parallel)}.")
    return TaskShare.parse(task)


def _report(out: str, manifest: dict[str, Any]) -> None:
    counts, inputs = manifest["counts"], manifest["inputs"]
    for dump in inputs["dumps"]:
        if dump["cut_short"]:
            warn(f"{dump['file']} is cut short; its whole pages were kept.")
    for reason, count in counts["skipped"].items():
        warn(f"Pages skipped ({reason}): {count:,}. `entitype corpus stats` names them.")
    if repeated := counts["repeated_articles"]:
        warn(f"{repeated:,} articles repeat an earlier title, and were kept. Do the dumps overlap?")
    if not counts["name_words"]:
        warn("No name got a type. Give --types (names first) or --wikidata, or check --language.")
    labelled, names = (counts[name] / counts["words"] for name in ("labelled_words", "name_words"))
    units = "documents" if inputs.get("documents") else "articles"
    print(
        f"{out}: {counts['articles']:,} {units}, {counts['rows']:,} rows, {counts['words']:,} "
        f"words, {counts['mentions']:,} mentions; {labelled:.1%} of words labelled, "
        f"{names:.1%} in typed names."
    )
