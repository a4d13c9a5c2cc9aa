"""AdamW, with steps that suit the size of each kernel's weights."""

import math
from collections.abc import Sequence

import numpy as np

from trainer.backend import keras, tf
from trainer.networks.parts import HEAD
from trainer.recipes.schema import Schedule, Training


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


_FULL_STEP_SIZE = 0.15
_SMALLEST_STEP = 0.1


class ScaledAdamW(keras.optimizers.AdamW):
    """Adam moves every weight by about the learning rate, whatever its size.

    The checkpoints' weights differ sixfold in size, so a rate that suits one network wipes out what another
    knows. With `scaled_steps`, kernels with small weights take smaller steps, and one rate suits them all.
    """

    def __init__(self, variables: list[keras.Variable], how: Training) -> None:
        super().__init__(weight_decay=how.weight_decay)
        self.exclude_from_weight_decay([variable for variable in variables if len(variable.shape) < 2])
        self.build(variables)
        self._shares = tuple(_share(variable) if how.scaled_steps else 1.0 for variable in variables)

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor) -> None:
        super().update_step(gradient, variable, learning_rate * self._shares[self._get_variable_index(variable)])


def _share(variable: keras.Variable) -> float:
    size = float(np.sqrt(np.mean(np.square(variable.numpy()))))
    if len(variable.shape) < 2 or size == 0 or variable.path.startswith(HEAD):
        return 1.0
    return min(1.0, max(_SMALLEST_STEP, size / _FULL_STEP_SIZE))
