"""What a run is to do, and whether it can resume from what its folder already holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.hub import public_name
from entitype.common.model_files import ModelFiles
from entitype.common.pieces import WordPieces
from entitype.common.settings import check_settings, differences
from entitype.common.shards import CORPUS, Corpus
from entitype.pretrain.encoder.base_encoder import BaseEncoder
from entitype.pretrain.encoder.formats import ENCODER, ENCODER_FOLDER, output_folders
from entitype.pretrain.settings import PretrainSettings

# The settings that decide a run's result. The others only say how it is carried out.
_DECISIVE = {
    "seed",
    "model",
    "transformer",
    "selection",
    "masking",
    "loss",
    "batch",
    "optimizer",
    "schedule",
}
# These may change in mid-run, for instance after the loss has diverged.
_ADJUSTABLE = ("optimizer.", "schedule.", "model.dropout.", "transformer.dropout")
# With selected sentences, a step holds about 32 × `batch.rows` tokens.
TOKENS_A_SENTENCE = 32


class OtherRunError(InputError):
    """The output folder holds a valid run, but not the one that was asked for."""

    @property
    def finding(self) -> str:
        """The message without its last sentence, the remedy."""
        return str(self).rpartition(". ")[0]


@dataclass(frozen=True)
class TrainingPlan:
    settings: PretrainSettings
    corpus: Corpus
    pieces: WordPieces
    out: Path

    @classmethod
    def make(cls, settings: PretrainSettings, corpus_folder: Path, out: Path) -> "TrainingPlan":
        corpus = Corpus.open(corpus_folder)
        plan = cls(settings, corpus, corpus.word_pieces(), out)
        if not corpus.total("pieces") or not corpus.labels:
            raise InputError(
                f"The corpus at {corpus_folder} has no training rows, or no types. "
                f"Run `{CORPUS.made_by}` on a larger dump, or with a type table."
            )
        for folder in output_folders(out, has_names=bool(settings.backbone)):
            folder.check()
        if settings.masking.case and not plan.backbone and not plan.pieces.continuing_prefix:
            raise InputError(
                f"The word pieces of {corpus_folder} do not show where a word ends, so its case "
                "cannot be varied. Add --set masking.case=0, or use a WordPiece tokenizer."
            )
        if plan.base_encoder:
            plan.base_encoder.check_fits(settings.backbone, settings.model, plan.pieces)
            if plan.base_encoder.folder.resolve() == (out / ENCODER_FOLDER).resolve():
                raise InputError(
                    f"The run would replace {plan.base_encoder.folder}. Give another --out."
                )
        if plan.backbone and plan.backbone.folder.resolve() == (out / ENCODER_FOLDER).resolve():
            raise InputError(f"The run would replace {plan.backbone.folder}. Give another --out.")
        return plan

    @cached_property
    def backbone(self) -> ModelFiles | None:
        return ModelFiles.find(self.settings.backbone) if self.settings.backbone else None

    @cached_property
    def base_encoder(self) -> BaseEncoder | None:
        return BaseEncoder.find(self.settings.start_from) if self.settings.start_from else None

    @cached_property
    def steps(self) -> int:
        if self.settings.steps is not None:
            return self.settings.steps
        return math.ceil(self.settings.tokens / self.tokens_a_step)

    @property
    def tokens_a_step(self) -> float:
        rows, corpus = self.settings.batch.rows, self.corpus
        if self.settings.selection.epochs:
            return rows * TOKENS_A_SENTENCE
        return rows * corpus.total("pieces") / corpus.total("rows")

    @cached_property
    def _identity(self) -> dict[str, Any]:
        corpus, model = self.corpus, self.backbone
        return {
            "corpus": {
                "fingerprint": corpus.fingerprint,
                "vocabulary": fingerprint(self.pieces.serialized, corpus.labels),
                "language": corpus.manifest.get("language"),
                "rows": self.corpus.total("rows"),
                "pieces": self.corpus.total("pieces"),
            },
            "settings": _decisive(self.settings),
            "start_from": self.base_encoder and self.base_encoder.fingerprint,
            "backbone": model
            and {"name": model.hub_id or public_name(model.name), "fingerprint": model.fingerprint},
        }

    def history(self, steps: int, tokens: int) -> dict[str, Any]:
        """What a checkpoint or an encoder records of the training that made it."""
        licence = self.corpus.manifest.get("source", {}).get("licence")
        return {"steps": steps, "tokens": tokens, "licence": licence, **self._identity}

    def is_done(self) -> bool:
        """Whether the folder holds this run's encoder. Another run's encoder is refused."""
        folder = self.out / ENCODER_FOLDER
        if not (folder / ENCODER.file_name).exists():
            return False
        history = ENCODER.read(folder).get("history")
        if not history:
            raise InputError(f"{folder} was not trained here. Choose another --out.")
        self.check_continues(history)
        return bool(history["steps"] == self.steps)

    def check_continues(self, history: Mapping[str, Any]) -> list[str]:
        """Refuse to resume another run's `history`, and return the changes that are allowed."""
        changes = differences(_decisive(settings_of(history, self.out)), _decisive(self.settings))
        has_steps_left = history["steps"] < self.steps
        refused = [c for c in changes if not (has_steps_left and c.startswith(_ADJUSTABLE))]
        if refused := refused + self.other_inputs(history):
            raise OtherRunError(
                f"{self.out} holds a run that differs in {', '.join(refused)}. "
                "Give that run's corpus and settings to go on with it, or choose another --out."
            )
        if history["steps"] > self.steps:
            raise OtherRunError(
                f"{self.out} has been trained for {history['steps']:,} steps, more than the "
                f"{self.steps:,} asked for. Raise --steps, or choose another --out."
            )
        return changes

    def other_inputs(self, history: Mapping[str, Any]) -> list[str]:
        own = self._identity
        found = differences(history["corpus"], own["corpus"], "corpus.")
        if history.get("start_from") != own["start_from"]:
            found.append("the encoder that it starts from")
        then, now = ((one.get("backbone") or {}).get("fingerprint") for one in (history, own))
        return found if then == now else [*found, "its backbone"]


def settings_of(history: Mapping[str, Any], source: Path) -> PretrainSettings:
    """A run from an older release lacks the newer settings, and was made with their defaults."""
    backbone = (history.get("backbone") or {}).get("name")
    values = {**history["settings"], "backbone": backbone}
    return check_settings(PretrainSettings, values, source=str(source))


def _decisive(settings: PretrainSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json", include=_DECISIVE, exclude={"batch": {"accumulation"}})
