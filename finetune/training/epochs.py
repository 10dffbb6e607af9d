"""The epochs of a tagger's or a parser's training, with early stopping."""

import math
import time
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from entitype.common.errors import EntitypeError
from entitype.common.memory import keep_freed_memory
from entitype.common.progress import note, progress
from entitype.finetune.models.examples import Examples
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.biaffine import BiaffineParser
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.training.checkpoint import Checkpoint, Epoch
from entitype.finetune.training.optimiser import Optimiser

_AVERAGED_POINTS = 16
# In the running mean, an epoch's weight grows roughly as its number to this power.
_RECENCY = 4


class Trainer:
    """An epoch depends on the seed, its number and the checkpoint alone, so resuming is exact."""

    def __init__(
        self,
        network: TaggerNetwork | BiaffineParser,
        settings: TaggerSettings,
        score_name: str = "",
    ) -> None:
        self.network, self.settings = network, settings
        self.score_name = score_name or f"dev {network.measure}"
        self.optimiser = Optimiser(network, settings.training)
        keep_freed_memory()

    def fit(
        self, train: Examples, dev: Examples | None, checkpoint: Checkpoint, folder: Path
    ) -> None:
        """Continue from `checkpoint`, saving it after each epoch, and end with the best weights.

        Without `dev`, it ends with the last epoch or, with `average`, the mean of the later half.
        """
        if checkpoint.history:
            note(f"Resuming after epoch {len(checkpoint.history)}.")
            self.network.load_state_dict(checkpoint.weights)
            self.optimiser.restore(checkpoint.optimiser)

        while not self._finished(checkpoint):
            number = len(checkpoint.history) + 1
            started = time.perf_counter()
            loss, candidate = self.train_epoch(train, number)
            seconds = time.perf_counter() - started

            checkpoint.weights = self._weights()
            if dev and self.settings.training.average and self.settings.training.running_mean:
                share, earlier = (1 + _RECENCY) / (number + _RECENCY), checkpoint.mean or candidate
                candidate = {
                    name: earlier[name].to(w).lerp(w, share) for name, w in candidate.items()
                }
                checkpoint.mean = deepcopy(candidate)  # safetensors stores no tensor twice
            self.network.load_state_dict(candidate)
            epoch = Epoch(
                number, loss, self.network.evaluate(dev) if dev else 0, seconds, train.tokens
            )
            self.network.load_state_dict(checkpoint.weights)

            checkpoint.history.append(epoch)
            late = number - self.settings.epochs // 2
            if not dev and self.settings.training.average and late > 1:
                for name, weight in checkpoint.best_weights.items():
                    weight.lerp_(candidate[name].to(weight), 1 / late)
            elif checkpoint.best is epoch:
                checkpoint.best_weights = candidate
            checkpoint.optimiser = self.optimiser.state()
            checkpoint.save(folder)
            mark = " (best)" if checkpoint.best is epoch else ""
            dev_score = f"{self.score_name} {epoch.dev_f1:.2f}{mark}, " if dev else ""
            rate = epoch.tokens / seconds
            note(f"Epoch {number}: loss {loss:.3f}, {dev_score}{rate:,.0f} tokens a second")
        self.network.load_state_dict(checkpoint.best_weights)

    def train_epoch(self, train: Examples, number: int) -> tuple[float, dict[str, Tensor]]:
        """Return the loss per sentence, and the weights to evaluate.

        With `average`, those are the mean over the epoch, which takes out the noise of a high rate.
        """
        settings = self.settings.training
        rng = np.random.default_rng([self.settings.seed, number])
        torch.manual_seed(int(rng.integers(1 << 62)))
        batches = train.shuffled(settings.batch, settings.sorted_batches, rng)
        stride = math.ceil(len(batches) / _AVERAGED_POINTS) if settings.average else len(batches)

        self.network.train()
        mean, points = self._weights(), 0
        total = torch.zeros((), device=train.device)
        with progress(f"Epoch {number}", len(batches)) as advance:
            for done, sentences in enumerate(batches, 1):
                self.optimiser.set_rates(number, (number - 1) * len(batches) + done)
                loss = self.network.loss(train.batch(sentences))
                self.optimiser.step(loss / settings.batch if settings.loss == "mean" else loss)
                total += loss.detach()
                if (len(batches) - done) % stride == 0:
                    points += 1
                    for name, weight in self.network.state_dict().items():
                        mean[name].lerp_(weight, 1 / points)
                advance()
        if not total.isfinite():
            raise EntitypeError(
                f"The loss is not finite in epoch {number}. Lower training.learning_rate."
            )
        return float(total) / len(train.chosen), mean

    def _finished(self, checkpoint: Checkpoint) -> bool:
        done, patience = len(checkpoint.history), self.settings.training.patience
        stalled = done > 0 and 0 < patience <= done - checkpoint.best.epoch
        return stalled or done >= self.settings.epochs

    def _weights(self) -> dict[str, Tensor]:
        return {name: weight.clone() for name, weight in self.network.state_dict().items()}
