"""The reports on whatever runs have finished."""

from pathlib import Path

from entitype.common.files import write_bytes, write_json
from entitype.common.progress import note
from entitype.finetune.experiments.analysis.corpus import analyse
from entitype.finetune.experiments.analysis.pretraining import CorpusMentions
from entitype.finetune.experiments.experiment import Experiment
from entitype.finetune.experiments.greedy import rounds
from entitype.finetune.experiments.page.render import render_page
from entitype.finetune.experiments.report_tables import markdown
from entitype.finetune.experiments.summary import gather, summarise


def write_report(experiment: Experiment) -> str:
    """Write report.md, report.json and report.html, and return the Markdown."""
    out, steps = experiment.out, list(rounds(experiment))
    tables = gather(experiment, steps)
    summary = summarise(experiment, tables, steps)
    text = markdown(summary)
    write_bytes(out / "report.md", text.encode())

    corpus = experiment.file.pretraining_corpus
    pretraining = CorpusMentions(Path(corpus)) if corpus else None
    for table in tables:
        summary["corpora"][table.corpus]["analysis"] = analyse(table, pretraining)
    write_json(out / "report.json", summary)
    write_bytes(out / "report.html", render_page(summary).encode(errors="replace"))
    note(f"Plots and errors: {out / 'report.html'}")
    return text
