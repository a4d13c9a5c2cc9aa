"""The training loop, which trains recipes and fine-tunes the converter's graphs, on one device or on many."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError
from edge.vision.card import Task
from edge.vision.framing import Framing
from trainer.backend import keras, tf
from trainer.data.dataset import Dataset
from trainer.data.loader import EpochPlan, count_steps_per_epoch, load_training_batches
from trainer.networks.parts import HEAD
from trainer.progress import print_progress, track_progress
from trainer.recipes.schema import TrainingConfig
from trainer.run import EpochRecord, find_best_epoch, find_kept_epoch
from trainer.training.checkpoint import Checkpoint
from trainer.training.distribute import all_reduce_mean, list_local_replicas, sync_batch_norms
from trainer.training.fused_norm import use_fused_batch_norm
from trainer.training.optimizer import ScaledAdamW, compute_learning_rate

TrainingStep = Callable[[NDArray, NDArray], tf.Tensor]
"""Takes this machine's images and their rows in the data set, and returns the step's mean loss and accuracy."""


class Objective(Protocol):
    """The loss that a network is trained to lower, and how it is validated."""

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each photo's loss, and its accuracy from 0 to 1. `rows` are the photos' indices in the data set."""

    def validate(self) -> tuple[float, float]:
        """Return the loss and the accuracy on the validation photos."""


def fit(
    model: keras.Model,
    objective: Objective,
    photos: Dataset,
    task: Task,
    framing: Framing,
    config: TrainingConfig,
    *,
    plan_epoch: Callable[[int], EpochPlan] | None = None,
    fixed: Sequence[keras.Variable] = (),
    checkpoint: Path | None = None,
    title: str = "Epoch",
) -> list[EpochRecord]:
    """Train `model`, leave it with the weights of the epoch that `config` keeps, and return the history.

    Each epoch goes over the photos once, unless `plan_epoch` draws them. The weights in `fixed` are not trained.
    Training resumes from the file `checkpoint` if that exists, and saves it after every epoch.
    Call this inside the scope of the `tf.distribute` strategy that the model was built in, if any.
    """
    strategy = tf.distribute.get_strategy()
    replicas = strategy.num_replicas_in_sync
    local_replicas = list_local_replicas(strategy)
    local_rows = slice(local_replicas[0] * config.batch, (local_replicas[-1] + 1) * config.batch)
    optimizer = ScaledAdamW(model.trainable_variables, config)
    variables = [*model.variables, *optimizer.variables]
    state = _resume(checkpoint, variables)
    # Freezing changes which variables are trained, so the step is traced once frozen and once not.
    traced_steps: dict[bool, TrainingStep] = {}

    def train_epoch(epoch: int, heading: str) -> EpochRecord:
        started = time.perf_counter()
        frozen = epoch < round(config.freeze * config.epochs)
        _set_backbone_frozen(model, frozen)
        if frozen not in traced_steps:
            fixed_ids = set(map(id, fixed))
            trainable = [variable for variable in model.trainable_variables if id(variable) not in fixed_ids]
            traced_steps[frozen] = _make_training_step(trainable, objective, optimizer, config.batch, local_replicas)
        val_losses = [record.val_loss for record in state.history]
        plan = plan_epoch(epoch) if plan_epoch else EpochPlan.each_once(photos)
        steps = count_steps_per_epoch(len(plan.rows), config, replicas)
        batches = load_training_batches(plan, task, framing, config, epoch, replicas=replicas, shard=local_rows)
        totals = np.zeros(2)
        for index, (images, rows) in enumerate(track_progress(batches, steps, heading)):
            progress = (epoch + (index + 0.5) / steps) / config.epochs
            rate = compute_learning_rate(config.schedule, progress, val_losses, replicas=replicas)
            optimizer.learning_rate.assign(rate)
            totals += traced_steps[frozen](images, rows).numpy()
        loss, accuracy = (totals / steps).tolist()
        if not math.isfinite(loss):
            raise DataError(f"the loss ran away in epoch {epoch + 1}; lower schedule.rate")
        sync_batch_norms(model)
        val_loss, val_accuracy = all_reduce_mean(*objective.validate())
        return EpochRecord(loss, accuracy, val_loss, val_accuracy, rate, time.perf_counter() - started)

    with use_fused_batch_norm(model):
        for epoch in range(len(state.history), config.epochs):
            if _should_stop_early(state.history, config.stop_after):
                break
            heading = f"{title} {epoch + 1}/{config.epochs}"
            record = train_epoch(epoch, heading)
            state.history.append(record)
            state.latest = [variable.numpy() for variable in variables]
            if find_kept_epoch(state.history, config) == epoch:
                state.best = state.latest[: len(model.variables)]
            if checkpoint:
                state.save(checkpoint)
            print_progress(
                f"{heading}: loss {record.loss:.3f}, validation loss {record.val_loss:.3f}, "
                f"accuracy {record.val_accuracy:.1%}, {record.seconds:.0f} s"
            )
    _set_backbone_frozen(model, False)
    _assign(variables[: len(state.best)], state.best)
    return state.history


def _resume(checkpoint: Path | None, variables: Sequence[keras.Variable]) -> Checkpoint:
    """Restore the variables from the checkpoint if it exists, and return it. Otherwise return an empty one."""
    state = Checkpoint.load(checkpoint) if checkpoint and checkpoint.exists() else Checkpoint()
    epochs_done = len(state.history)
    # The workers have all done the same number of epochs exactly when the variance of that number is zero.
    mean, mean_square = all_reduce_mean(epochs_done, epochs_done**2)
    if not math.isclose(mean**2, mean_square):
        raise DataError("the workers stopped at different epochs; copy the first worker's checkpoints to the others")
    if epochs_done:
        print_progress(f"Going on after epoch {epochs_done}")
        _assign(variables, state.latest)
    return state


def _make_training_step(
    trainable: list[keras.Variable],
    objective: Objective,
    optimizer: keras.Optimizer,
    batch: int,
    local_replicas: Sequence[int],
) -> TrainingStep:
    strategy = tf.distribute.get_strategy()
    replica_share = 1 / strategy.num_replicas_in_sync

    def run_on_replica(images: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses, accuracies = objective.loss(tf.cast(images, tf.float32), rows)
            loss = tf.reduce_mean(losses) * replica_share
        gradients = tape.gradient(loss, trainable, unconnected_gradients="zero")
        optimizer.apply(gradients, trainable)
        return tf.stack([loss, tf.reduce_mean(accuracies) * replica_share])

    @tf.function(autograph=False)
    def run_on_all_replicas(shards: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        return strategy.reduce("SUM", strategy.run(run_on_replica, shards), axis=None)

    def step(images: NDArray, rows: NDArray) -> tf.Tensor:
        def take_shard(context: tf.distribute.experimental.ValueContext) -> tuple[tf.Tensor, tf.Tensor]:
            start = local_replicas.index(context.replica_id_in_sync_group) * batch
            return tf.constant(images[start : start + batch]), tf.constant(rows[start : start + batch])

        return run_on_all_replicas(strategy.experimental_distribute_values_from_function(take_shard))

    return step


def _set_backbone_frozen(model: keras.Model, frozen: bool) -> None:
    for layer in model.layers:
        layer.trainable = not frozen or layer.name.startswith(HEAD)


def _should_stop_early(history: Sequence[EpochRecord], patience: int | None) -> bool:
    if not history or patience is None:
        return False
    epochs_since_best = len(history) - 1 - find_best_epoch(history)
    return epochs_since_best >= patience


def _assign(variables: Sequence[keras.Variable], values: Sequence[NDArray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
