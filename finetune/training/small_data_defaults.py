"""Defaults that depend on the number of labelled sentences. The usual ones assume thousands."""

from typing import Any

_FEW = 1000
# An epoch needs a few dozen steps, or the weights hardly move between two evaluations.
_LEAST_STEPS, _USUAL_BATCH = 25, 32
# Features that are trained from scratch gain from more steps. Pretrained ones only take longer.
_LEAST_BATCH, _LEAST_PRETRAINED_BATCH = 4, 8
# Features from scratch also keep improving for long, but by less than the noise between epochs.
_SLOW_GAINS = {"running_mean": True, "patience": 15}
_DEV_SENTENCES, _MOST_SHARE, _USUAL_SHARE = 100, 1 / 3, 0.1
_STUDENT_STEPS, _STUDENT_EPOCH_STEPS, _STUDENT_BATCH = 3000, 100, 64
_LEAST_EPOCHS, _MOST_EPOCHS = 4, 50
_TUNING_EPOCHS, _TUNING_WARMUP, _TUNING_PATIENCE, _TUNING_DECAY = 10, 5, 4, 0.3
_HEADS_RATE, _FULL_RATE_SENTENCES, _HALF_TRUSTED = 1e-3, 100, 40


def small_data_defaults(sentences: int, *, is_pretrained: bool) -> dict[str, Any]:
    if sentences >= _FEW:
        return {}
    least, training = (
        (_LEAST_PRETRAINED_BATCH, {}) if is_pretrained else (_LEAST_BATCH, _SLOW_GAINS)
    )
    return {
        "held_out_share": min(_MOST_SHARE, max(_USUAL_SHARE, _DEV_SENTENCES / max(1, sentences))),
        "network": {"shared_tags": True},
        "training": {"batch": min(_USUAL_BATCH, max(least, sentences // _LEAST_STEPS)), **training},
    }


def fine_tuning_defaults(sentences: int) -> dict[str, Any]:
    """Return the defaults for an encoder with its heads, which needs few, costly steps.

    The sentence encoder is trained from scratch, so its share of the scores grows with the data, up
    to a half. The heads' learning rate grows too, since a few sentences would undo their
    pretraining.
    """
    size = max(1, sentences)
    inputs = {
        "heads_share": round(1 - 0.5 * size / (size + _HALF_TRUSTED), 3),
        "heads_learning_rate": _HEADS_RATE * min(1, max(0.1, size / _FULL_RATE_SENTENCES)),
    }
    training = {
        "batch": min(_USUAL_BATCH, max(_LEAST_BATCH, size // _LEAST_STEPS)),
        "warmup": _TUNING_WARMUP,
        "rate_decay": _TUNING_DECAY,
        "patience": _TUNING_PATIENCE,
    }
    epochs = round(_TUNING_EPOCHS * min(1, (_FEW / size) ** 0.25))
    return {"epochs": max(_LEAST_EPOCHS, epochs), "inputs": inputs, "training": training}


def refit_epochs(ran: int, sentences: int) -> int:
    """Double the epochs on small data, where early stopping is noisy and too few cost more."""
    return 2 * ran if sentences < _FEW else ran


def student_defaults(sentences: int) -> dict[str, Any]:
    """A student gets a few thousand steps, however much text its teacher has labelled."""
    batch = min(_STUDENT_BATCH, max(_LEAST_PRETRAINED_BATCH, sentences // _STUDENT_EPOCH_STEPS))
    epochs = round(_STUDENT_STEPS * batch / sentences)
    return {"epochs": min(_MOST_EPOCHS, max(_LEAST_EPOCHS, epochs)), "training": {"batch": batch}}
