"""The learning rate, as a function of the step alone."""

import math

from entitype.pretrain.settings import ScheduleSettings

# An exponential never reaches zero.
_LOWEST_EXPONENTIAL_FINAL = 1e-4


def learning_rate_factor(schedule: ScheduleSettings, step: int, steps: int) -> float:
    """The share of the peak rate that step `step` of `steps`, counted from 0, trains at."""
    warmup = round(schedule.warmup * steps)
    if step < warmup:
        return (step + 1) / warmup
    passed = (step - warmup) / max(1, steps - warmup)
    match schedule.decay:
        case "constant":
            return 1.0
        case "exponential":
            return math.pow(max(schedule.final, _LOWEST_EXPONENTIAL_FINAL), passed)
        case "linear":
            left = 1 - passed
        case "cosine":
            left = (1 + math.cos(math.pi * passed)) / 2
    return schedule.final + (1 - schedule.final) * left
