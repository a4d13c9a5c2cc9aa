"""The learning rate through a run."""

import math
from collections.abc import Sequence

from trainer.recipe import Schedule


def learning_rate(schedule: Schedule, progress: float, losses: Sequence[float], *, replicas: int = 1) -> float:
    """The rate at `progress` from 0 to 1, given the validation loss of each epoch so far."""
    peak = schedule.rate * replicas
    if progress < schedule.ramp:
        return schedule.start + (peak - schedule.start) * progress / schedule.ramp
    steady = schedule.ramp + schedule.hold
    if progress <= steady or schedule.decay == "none":
        return peak
    if schedule.decay == "plateau":
        return max(schedule.floor, peak * 0.5 ** _plateaus(losses, schedule.patience))
    decayed = (progress - steady) / (1 - steady)
    if schedule.decay == "exponential":
        return peak * math.pow(schedule.floor / peak, decayed)
    return schedule.floor + (peak - schedule.floor) * (1 + math.cos(math.pi * decayed)) / 2


def _plateaus(losses: Sequence[float], patience: int) -> int:
    best, flat, plateaus = math.inf, 0, 0
    for loss in losses:
        best, flat = (loss, 0) if loss < best else (best, flat + 1)
        if flat == patience:
            flat, plateaus = 0, plateaus + 1
    return plateaus
