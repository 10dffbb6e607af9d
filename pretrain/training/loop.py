"""Training from the last checkpoint to the exported encoder."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any, TypeVar

from entitype.common.errors import InputError
from entitype.common.progress import Advance, note, progress, warn
from entitype.common.tensors.devices import device_name
from entitype.pretrain.data.cache import CachedRows, prepare_cache
from entitype.pretrain.data.loader import StepBatches
from entitype.pretrain.encoder.api import Encoder
from entitype.pretrain.encoder.formats import CHECKPOINTS_FOLDER, ENCODER_FOLDER, output_folders
from entitype.pretrain.run.checkpoints import CheckpointFolder, latest_checkpoint, save_checkpoint
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest
from entitype.pretrain.training.engine import Engine
from entitype.pretrain.training.exporting import (
    copy_names,
    encoder_at,
    lexicon_of,
    warn_of_older_lexicon,
)
from entitype.pretrain.training.log import TrainingLog
from entitype.pretrain.training.meter import Meter, diverged
from entitype.pretrain.training.objective import Objective
from entitype.pretrain.training.probe import probe_f1
from entitype.pretrain.training.ranks import Ranks
from entitype.pretrain.training.validation import validate

T = TypeVar("T")


def train(plan: TrainingPlan, ranks: Ranks, stop: StopRequest) -> bool:
    """Run on every rank. Returns False if a signal stopped the run before its end."""
    with ExitStack() as held:
        whole, encoder = output_folders(plan.out)
        ranks.first(lambda: held.enter_context(whole.held()))
        ranks.first(encoder.remove_drafts)
        checkpoint = ranks.first(lambda: _find_start(plan))
        # One rank on each node does this, since the cache may lie on the node's own disk.
        if not all(ranks.each(lambda: ranks.place.local_rank > 0 or prepare_cache(plan, stop))):
            return False
        if ranks.is_first:
            note(f"Training on {ranks.place.world_size} × {device_name(ranks.device)}.")
        trainer = _Trainer(plan, ranks, checkpoint)
        if plan.settings.probe and not trainer.step:
            trainer.probe_untrained(stop)
        advance = None
        if ranks.is_first:
            advance = held.enter_context(progress("Pretraining", plan.steps, done=trainer.step))
        if not trainer.take_steps(stop, advance):
            return False
        trainer.export()
        return True


def _find_start(plan: TrainingPlan) -> CheckpointFolder | None:
    checkpoint = latest_checkpoint(plan.out / CHECKPOINTS_FOLDER)
    if checkpoint:
        for change in plan.check_continues(checkpoint.history):
            warn(f"This run goes on with a changed {change}.")
        warn_of_older_lexicon(checkpoint, plan)
        if checkpoint.version < 3 and plan.backbone:
            warn("This run began by learning fixed types, and now learns the text of labels.")
        note(f"Resuming from step {checkpoint.history['steps']:,} ({checkpoint.folder}).")
    return checkpoint


class _Trainer:
    """`step` counts the steps taken, and `tokens` the tokens that they read on all ranks."""

    def __init__(
        self, plan: TrainingPlan, ranks: Ranks, checkpoint: CheckpointFolder | None
    ) -> None:
        self.plan, self.settings, self.ranks = plan, plan.settings, ranks
        history = checkpoint.history if checkpoint else {}
        self.step: int = history.get("steps", 0)
        self.tokens: int = history.get("tokens", 0)
        self.scores: dict[str, Any] = {}
        self.saved_step, self.saved_at = self.step, time.monotonic()

        self.words = ranks.first(lambda: lexicon_of(plan))
        self.encoder = encoder_at(plan, self.words)
        self.batches = StepBatches(plan, self.encoder, ranks.place, ranks.device)
        # Ranks must make equally many passes, even where their GPUs differ.
        self.batches.limit = min(ranks.each(lambda: self.batches.limit))
        model = Objective.of(self.encoder, plan.settings)
        state = checkpoint.state() if checkpoint else None
        if state:
            model.load_state_dict(model.state_dict() | state["weight"])
        self.engine = Engine(model, plan.settings, ranks, steps=plan.steps)
        if state:
            self.engine.restore(state, self.step, self.batches.idle())

        self.held_out = CachedRows(plan, "validation")
        self.log = TrainingLog(plan.out)
        ranks.first(lambda: self.log.rewind(self.step))
        self.meter, self.status = Meter(ranks), ""

    def probe_untrained(self, stop: StopRequest) -> None:
        """Probe before training, which gives a baseline and checks the probe's files early."""
        try:
            line = {"step": 0, "probe": self._probe(), "time": round(time.time(), 3)}
            self.ranks.first(lambda: self.log.add(line))
        except InputError:
            if not any(self.ranks.each(lambda: stop.made)):  # a signal to the whole job ends it too
                raise
        self.meter.restart()

    def take_steps(self, stop: StopRequest, advance: Advance | None) -> bool:
        settings, steps = self.settings, self.plan.steps
        with closing(self.batches.stream(range(self.step, steps))) as stream:
            while self.step < steps:
                with self.meter.waiting_for_data():
                    batches = next(stream)
                # One exchange settles the size of the step and whether to save or stop before it.
                own = [sum(b.tokens for b in batches), sum(b.labelled for b in batches)]
                totals = self.ranks.sum([*own, stop.made, self._is_save_due()])
                tokens, labelled, stopping, saving = map(int, totals)
                if stopping or saving:
                    self._save()
                if stopping:
                    stop.made = True
                    self._say(f"Stopped after step {self.step:,}. The same command resumes.")
                    return False

                loss = self.engine.train_step(self.step, batches, labelled)
                self.step += 1
                self.tokens += tokens
                self.meter.add(loss, tokens=tokens, labelled=labelled)
                validating = self.step % settings.validate_every == 0 or self.step == steps
                if validating or self.step % settings.log_every == 0:
                    self._report(validating=validating)
                if advance:
                    advance(1, self.status)
        self._save()
        return True

    def export(self) -> None:
        folder = self.plan.out / ENCODER_FOLDER
        if self.step:
            self.scores = self.scores or self._validate()
        if self.plan.backbone:
            self.ranks.first(lambda: copy_names(self.plan))
        self._with_encoder(lambda encoder: encoder.save(folder))
        self._say(f"Wrote {folder} after {self.step:,} steps and {self.tokens:,} tokens.")

    def _with_encoder(self, use: Callable[[Encoder], T]) -> T:
        """Call `use` with the current encoder, on the first rank."""
        weights = self.engine.state()["weight"] if self.step else None

        def on_first() -> T:
            encoder = encoder_at(self.plan, self.words, weights)
            encoder.history = self.plan.history(self.step, self.tokens) | {
                "validation": self.scores
            }
            return use(encoder)

        return self.ranks.first(on_first)

    def _validate(self) -> dict[str, Any]:
        return validate(self.engine, self.plan, self.batches, self.held_out)

    def _probe(self) -> dict[str, float]:
        assert self.settings.probe
        (train, dev), encoding = self.settings.probe, self.settings.encoding
        f1 = self._with_encoder(lambda encoder: probe_f1(encoder, train, dev, encoding))
        self._say(f"Step {self.step:,}: the probe has F1 {f1:.2f} on {dev}.")
        return {"f1": f1}

    def _is_save_due(self) -> bool:
        every = self.settings.checkpoint
        if every.every_steps and self.step % every.every_steps == 0:
            return True
        return time.monotonic() - self.saved_at > 60 * every.every_minutes

    def _save(self) -> None:
        if self.step == self.saved_step:
            return
        if self.meter.steps:
            self._report(validating=False)
        state = self.engine.state()
        if not all(tensor.isfinite().all() for kind in state.values() for tensor in kind.values()):
            raise diverged(f"The weights are not finite after step {self.step}")
        folder, keep = self.plan.out / CHECKPOINTS_FOLDER, self.settings.checkpoint.keep
        history = self.plan.history(self.step, self.tokens)
        self.ranks.first(lambda: save_checkpoint(folder, state, history, keep=keep))
        self.saved_step, self.saved_at = self.step, time.monotonic()
        self.meter.restart()

    def _report(self, *, validating: bool) -> None:
        figures = self.meter.read(self.step, self.plan.steps)
        line = {
            "step": self.step,
            **figures,
            "learning_rate": self.engine.learning_rate,
            "tokens": self.tokens,
            "epoch": round(self.batches.order.epochs_after(self.step), 4),
            "time": round(time.time(), 3),
        }
        if validating and (scores := self._validate()):
            line["validation"] = self.scores = scores
            self._say(f"Step {self.step:,}, on held-out articles: {_describe(scores)}.")
        if validating and self.settings.probe:
            try:
                line["probe"] = self._probe()
            except InputError as error:  # a signal to the whole job ends it too
                self._say(f"Warning: {error}")
        self.ranks.first(lambda: self.log.add(line))
        self.status = (
            f"loss {figures['loss']:.3f}, {figures['tokens_per_second']:,} tokens/s, "
            f"{figures['data_wait_share']:.0%} waiting for data"
        )
        self.meter.restart()

    def _say(self, message: str) -> None:
        if self.ranks.is_first:
            note(message)


def _describe(scores: dict[str, Any]) -> str:
    accuracies = [
        f"{scores[f'{kind}_accuracy']:.1f}% of {scores[f'{kind}_mentions']:,} {kind} mentions right"
        for kind in ("masked", "unmasked")
        if scores[f"{kind}_mentions"]
    ]
    return ", ".join(accuracies) or "no mentions"
