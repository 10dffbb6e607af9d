"""The encoder that a run has reached: before training, at a checkpoint, or at its end."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.names.corpus import name_table
from entitype.common.names.table import NameTable
from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import note, warn
from entitype.common.shards import Corpus
from entitype.pretrain.data.lexicon import word_counts
from entitype.pretrain.encoder.api import Encoder
from entitype.pretrain.encoder.base_encoder import BaseEncoder
from entitype.pretrain.encoder.convolutional import Convolutional
from entitype.pretrain.encoder.formats import CHECKPOINT, NAMES_FOLDER, output_folders
from entitype.pretrain.encoder.transformer import Transformer
from entitype.pretrain.model.lexicon import WordCounts
from entitype.pretrain.model.spans import has_span_head
from entitype.pretrain.run.checkpoints import CheckpointFolder
from entitype.pretrain.run.plan import TrainingPlan, settings_of

_NAMES_BYTES = 100_000_000  # as many as a tagger keeps by default


def lexicon_of(plan: TrainingPlan) -> WordCounts | None:
    if not plan.settings.model.lexicon:
        return None
    earlier = plan.base_encoder.word_counts() if plan.base_encoder else None
    return word_counts(name_table(plan.corpus), plan.pieces, earlier)


def copy_names(plan: TrainingPlan) -> None:
    """Save the name table for `train --start-from`.

    It lies outside the encoder's folder, so that sharing the encoder shares no names.
    """
    table, folder = name_table(plan.corpus).pruned(_NAMES_BYTES), plan.out / NAMES_FOLDER
    if folder.exists() and NameTable.open(folder).fingerprint != table.fingerprint:
        kept = output_folders(plan.out)[0].set_aside([NAMES_FOLDER])
        note(f"The names of an earlier run are kept in {kept}.")
    if not folder.exists():
        table.save(folder)


def warn_of_older_lexicon(checkpoint: CheckpointFolder, plan: TrainingPlan) -> None:
    if checkpoint.version == 1 and plan.settings.model.lexicon:
        warn("This run began with an older lexicon, and now has the name table's counts.")


def encoder_at(
    plan: TrainingPlan, words: WordCounts | None, weights: Mapping[str, Tensor] | None = None
) -> Encoder:
    """Build the run's initial encoder, and load any trained `weights`, which omit frozen ones."""
    settings, labels = plan.settings, plan.corpus.labels
    torch.manual_seed(settings.seed)
    if plan.backbone:
        span_head = not weights or has_span_head(weights)
        encoder = Encoder(
            Transformer(plan.backbone, settings.transformer, labels, span_head=span_head)
        )
    else:
        kind = Convolutional(settings.model, plan.pieces, labels)
        encoder = Encoder(kind)
        if words and (lexicon := kind.model.network.lexicon):
            lexicon.fill(words)
    if plan.base_encoder:
        plan.base_encoder.copy_weights_to(encoder)
    if weights:
        trained = {n: weights[n] for n, w in encoder.model.named_parameters() if w.requires_grad}
        encoder.model.load_state_dict(trained, strict=False)
    return encoder


def export_checkpoint(
    folder: Path, corpus: Path, out: Path, *, backbone: str | None, start_from: str | None
) -> None:
    """Write a checkpoint as an encoder. It stores its settings, but not the paths of its inputs."""
    OutputFolder(out, layouts.ENCODER).check(filter(None, [folder, corpus, backbone, start_from]))
    CHECKPOINT.read(folder)
    if not (checkpoint := CheckpointFolder.open(folder)):
        raise InputError(f"The checkpoint at {folder} is damaged. Export another one.")
    settings = settings_of(checkpoint.history, folder)
    if start_from:
        backbone = BaseEncoder.find(start_from).implied.get("backbone")
    # A hub model could share a local folder's name. Real hub ids are stored with an "@".
    if settings.backbone and "@" not in settings.backbone and not backbone:
        flag = "--start-from" if checkpoint.history["start_from"] else "--backbone"
        raise InputError(f"The run of {folder} began from a local folder. Give that as {flag}.")
    given = {"backbone": backbone or settings.backbone, "start_from": start_from}
    opened = Corpus.open(corpus)
    plan = TrainingPlan(settings.model_copy(update=given), opened, opened.word_pieces(), out)
    if others := plan.other_inputs(checkpoint.history):
        raise InputError(
            f"The run of {folder} differs in {', '.join(others)}. "
            "Give the --corpus, --backbone and --start-from that it had."
        )
    warn_of_older_lexicon(checkpoint, plan)
    encoder = encoder_at(plan, lexicon_of(plan), checkpoint.state()["weight"])
    encoder.history = checkpoint.history
    encoder.save(out)
    note(f"Wrote {out} from step {checkpoint.history['steps']:,}.")
