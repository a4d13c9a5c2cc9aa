"""The learning-rate schedule, and AdamW with steps that are scaled to the size of each kernel's weights."""

import math
from collections.abc import Sequence

import numpy as np

from trainer.backend import keras, tf
from trainer.networks.parts import HEAD
from trainer.recipes.schema import Schedule, TrainingConfig

FULL_STEP_RMS = 0.15
"""A kernel whose weights have at least this root mean square takes steps of the full learning rate."""
MIN_STEP_SCALE = 0.1


def compute_learning_rate(
    schedule: Schedule, progress: float, val_losses: Sequence[float], *, replicas: int = 1
) -> float:
    """Return the learning rate at `progress` from 0 to 1, given the validation loss of each epoch so far."""
    peak = schedule.rate * replicas
    if progress < schedule.ramp:
        return schedule.start + (peak - schedule.start) * progress / schedule.ramp
    decay_start = schedule.ramp + schedule.hold
    if progress <= decay_start or schedule.decay == "none":
        return peak
    if schedule.decay == "plateau":
        return max(schedule.floor, peak * 0.5 ** _count_plateaus(val_losses, schedule.patience))
    decay_progress = (progress - decay_start) / (1 - decay_start)
    if schedule.decay == "exponential":
        return peak * math.pow(schedule.floor / peak, decay_progress)
    return schedule.floor + (peak - schedule.floor) * (1 + math.cos(math.pi * decay_progress)) / 2


def _count_plateaus(val_losses: Sequence[float], patience: int) -> int:
    """Count the times that `patience` epochs in a row brought no lower loss."""
    lowest = math.inf
    flat_epochs = 0
    plateaus = 0
    for loss in val_losses:
        if loss < lowest:
            lowest = loss
            flat_epochs = 0
        else:
            flat_epochs += 1
        if flat_epochs == patience:
            flat_epochs = 0
            plateaus += 1
    return plateaus


class ScaledAdamW(keras.optimizers.AdamW):
    """AdamW in which, with `scaled_steps`, kernels with small weights take smaller steps.

    Adam moves every weight by about the learning rate, whatever its size. The pretrained checkpoints' weights differ
    sixfold in size, so without scaling, a rate that suits one network wipes out what another has learnt.
    """

    def __init__(self, variables: list[keras.Variable], config: TrainingConfig) -> None:
        super().__init__(weight_decay=config.weight_decay)
        self.exclude_from_weight_decay([variable for variable in variables if not _is_kernel(variable)])
        self.build(variables)
        self._scales = tuple(_compute_step_scale(variable) if config.scaled_steps else 1.0 for variable in variables)

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor) -> None:
        super().update_step(gradient, variable, learning_rate * self._scales[self._get_variable_index(variable)])


def _is_kernel(variable: keras.Variable) -> bool:
    return len(variable.shape) >= 2


def _compute_step_scale(variable: keras.Variable) -> float:
    """Scale only pretrained kernels. The head and kernels that start at zero have nothing to lose."""
    rms = float(np.sqrt(np.mean(np.square(variable.numpy()))))
    if not _is_kernel(variable) or rms == 0 or variable.path.startswith(HEAD):
        return 1.0
    return min(1.0, max(MIN_STEP_SCALE, rms / FULL_STEP_RMS))
