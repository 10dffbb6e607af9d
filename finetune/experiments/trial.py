"""One run: train a tagger, then tag each of its sets."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from entitype.common.tensors.devices import choose_device
from entitype.finetune.experiments.experiment import Run
from entitype.finetune.experiments.results import Result, TaggedSet, file_stamp, run_stamp
from entitype.finetune.layers.recurrent import SynLstm
from entitype.finetune.parsing.syntax import attachment_score
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training.run import train_tagger

_GATE_BINS = 10


def run_trial(run: Run) -> None:
    """Training gets no test file, so the tagger is chosen on dev alone and scored afterwards."""
    stamp = run_stamp(run)
    Result.delete(run)
    metrics = train_tagger(run.settings, run.folder, train=run.train, dev=run.sets.get("dev"))
    tagger = TaggerParts.load(run.folder, choose_device(run.settings.device))
    sets = {name: _tag(tagger, run, name) for name in run.sets}
    own = run.settings.model_dump(include={"features", "parser", "start_from", "device", "read"})
    settings = TaggerSettings(**tagger.settings.model_dump() | own)
    Result(stamp=stamp, metrics=metrics, settings=settings, sets=sets).save(run)


def _tag(tagger: TaggerParts, run: Run, name: str) -> TaggedSet:
    path = run.sets[name]
    stamp, gold = file_stamp(path), run.read(path)
    parsed = (tagger.syntax.for_training if name == "dev" else tagger.syntax.for_tagging)(gold)
    examples = tagger.network.examples(parsed, name=path, reused=True)
    with _gate_histogram(tagger.network) as gates:
        found = tagger.network.spans(examples)
    predicted_trees = name != "dev" and run.settings.trees == "predicted" and tagger.syntax.parser
    return TaggedSet(
        stamp=stamp,
        entities=found,
        las=attachment_score(gold, parsed) if predicted_trees else None,
        gates=gates if any(gates) else None,
    )


@contextmanager
def _gate_histogram(network: nn.Module) -> Iterator[list[int]]:
    """Count the values of a Syn-LSTM's gate m, one for each word, direction and unit."""
    counts = [0] * _GATE_BINS

    def record(cell: SynLstm, inputs: tuple[Any, ...], output: Tensor) -> None:
        _, g, packing = inputs
        bins = torch.histc(cell.graph_gate(g, output, packing), _GATE_BINS, 0, 1)
        counts[:] = [total + int(more) for total, more in zip(counts, bins.tolist(), strict=True)]

    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, SynLstm):
                hooks.enter_context(module.register_forward_hook(record))
        yield counts
