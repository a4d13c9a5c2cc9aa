"""The one training loop: for a recipe or a converter's recovery, on one device or on many."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError
from edge.vision.card import Task
from edge.vision.photo import Size
from trainer.backend import keras, tf
from trainer.data.dataset import Dataset
from trainer.data.loader import steps_per_epoch, training_batches
from trainer.networks.parts import HEAD
from trainer.progress import say, tracked
from trainer.recipes.schema import Training
from trainer.training.checkpoint import Checkpoint, Epoch, best_epoch
from trainer.training.distribute import agreed, local_replicas, pool_statistics
from trainer.training.fused_norm import fused_norms
from trainer.training.optimizer import ScaledAdamW, learning_rate


class Objective(Protocol):
    """What a network is trained toward."""

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each photo's loss, and how right the answer for it was, from 0 to 1. `rows` index the data set."""

    def validate(self) -> tuple[float, float]:
        """The loss and the accuracy on the validation photos."""


def fit(
    model: keras.Model,
    objective: Objective,
    photos: Dataset,
    task: Task,
    size: Size,
    how: Training,
    *,
    checkpoint: Path | None = None,
    title: str = "Epoch",
) -> list[Epoch]:
    """Train, and leave `model` with the weights of its best epoch. Goes on from `checkpoint` if it exists.

    Call it inside the scope of the `tf.distribute` strategy that the model was built in, if any.
    """
    strategy = tf.distribute.get_strategy()
    replicas = strategy.num_replicas_in_sync
    local = local_replicas(strategy)
    optimizer = ScaledAdamW(model.trainable_variables, how)
    variables = [*model.variables, *optimizer.variables]
    state = Checkpoint.load(checkpoint) if checkpoint and checkpoint.exists() else Checkpoint()
    mean, mean_square = agreed(len(state.history), len(state.history) ** 2)
    if not math.isclose(mean**2, mean_square):
        raise DataError("the workers stopped at different epochs; copy the first worker's checkpoints to the others")
    if state.history:
        say(f"Going on after epoch {len(state.history)}")
        _assign(variables, state.latest)
    steps = steps_per_epoch(len(photos), how.batch * replicas)
    mine = slice(local[0] * how.batch, (local[-1] + 1) * how.batch)
    step_for: dict[bool, Callable] = {}

    with fused_norms(model):
        while (epoch := len(state.history)) < how.epochs and not _stalled(state.history, how.stop_after):
            started, totals = time.perf_counter(), np.zeros(2)
            frozen = epoch < round(how.freeze * how.epochs)
            _freeze_backbone(model, frozen)
            step = step_for.setdefault(frozen, _training_step(model, objective, optimizer, how.batch, local))
            losses = [past.val_loss for past in state.history]
            batches = training_batches(photos, task, size, how, epoch, replicas=replicas, mine=mine)
            for index, (images, rows) in enumerate(tracked(batches, steps, f"{title} {epoch + 1}/{how.epochs}")):
                progress = (epoch + (index + 0.5) / steps) / how.epochs
                rate = learning_rate(how.schedule, progress, losses, replicas=replicas)
                optimizer.learning_rate.assign(rate)
                totals += step(images, rows).numpy()
            loss, accuracy = (totals / steps).tolist()
            if not math.isfinite(loss):
                raise DataError(f"the loss ran away in epoch {epoch + 1}; lower schedule.rate")
            pool_statistics(model)
            val_loss, val_accuracy = agreed(*objective.validate())
            done = Epoch(loss, accuracy, val_loss, val_accuracy, rate, time.perf_counter() - started)
            state.history.append(done)
            state.latest = [variable.numpy() for variable in variables]
            if best_epoch(state.history) == epoch:
                state.best = state.latest[: len(model.variables)]
            if checkpoint:
                state.save(checkpoint)
            say(
                f"{title} {epoch + 1}/{how.epochs}: loss {loss:.3f}, validation loss {done.val_loss:.3f}, "
                f"accuracy {done.val_accuracy:.1%}, {done.seconds:.0f} s"
            )
    _freeze_backbone(model, False)
    _assign(variables[: len(state.best)], state.best)
    return state.history


def _training_step(
    model: keras.Model, objective: Objective, optimizer: keras.Optimizer, batch: int, local: Sequence[int]
) -> Callable:
    strategy = tf.distribute.get_strategy()
    trained = model.trainable_variables
    share = 1 / strategy.num_replicas_in_sync

    def on_replica(images: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses, right = objective.loss(tf.cast(images, tf.float32), rows)
            loss = tf.reduce_mean(losses) * share
        gradients = tape.gradient(loss, trained, unconnected_gradients="zero")
        optimizer.apply(gradients, trained)
        return tf.stack([loss, tf.reduce_mean(right) * share])

    @tf.function(autograph=False)
    def everywhere(parts: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        return strategy.reduce("SUM", strategy.run(on_replica, parts), axis=None)

    def step(images: NDArray, rows: NDArray) -> tf.Tensor:
        def part(context: tf.distribute.experimental.ValueContext) -> tuple[tf.Tensor, tf.Tensor]:
            start = local.index(context.replica_id_in_sync_group) * batch
            return tf.constant(images[start : start + batch]), tf.constant(rows[start : start + batch])

        return everywhere(strategy.experimental_distribute_values_from_function(part))

    return step


def _freeze_backbone(model: keras.Model, frozen: bool) -> None:
    for layer in model.layers:
        layer.trainable = not frozen or layer.name.startswith(HEAD)


def _stalled(history: Sequence[Epoch], patience: int | None) -> bool:
    return bool(history and patience and len(history) - 1 - best_epoch(history) >= patience)


def _assign(variables: Sequence[keras.Variable], values: Sequence[NDArray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
