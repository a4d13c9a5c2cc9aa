"""Distributes training over what is there: the CPU, one or more GPUs, or the machines named in `TF_CONFIG`."""

import os
from functools import cache
from pathlib import Path

from edge.errors import ConfigError
from edge.system.stderr import mute_stderr
from trainer.backend import keras, tf


@cache
def choose_strategy() -> tf.distribute.Strategy:
    """Return this process's strategy. Call it before any other TensorFlow work, because workers must connect first."""
    if os.environ.get("TF_CONFIG"):
        try:
            with mute_stderr():
                return tf.distribute.MultiWorkerMirroredStrategy()
        except (ValueError, KeyError) as error:
            raise ConfigError(f"TF_CONFIG does not describe a cluster: {error}") from None
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def choose_worker_folder(out: Path) -> Path:
    """Return `out` on the first worker. Every other worker keeps its own copy beside `out`, to resume from."""
    first = list_local_replicas(choose_strategy())[0]
    return out.with_name(f"{out.name}.replica-{first}") if first else out


def list_local_replicas(strategy: tf.distribute.Strategy) -> list[int]:
    """Return the numbers of the replicas that run in this process."""
    numbers = strategy.experimental_distribute_values_from_function(lambda context: context.replica_id_in_sync_group)
    return [int(number) for number in strategy.experimental_local_results(numbers)]


def all_reduce_mean(*values: float) -> list[float]:
    """Average each value over all workers, so that they all take the same decisions."""
    strategy = tf.distribute.get_strategy()
    per_replica = strategy.run(lambda: tf.constant(values, tf.float64))
    return list(strategy.reduce("MEAN", per_replica, axis=None).numpy().tolist())


def sync_batch_norms(model: keras.Model) -> None:
    """Average the batch norms' moving statistics over the replicas, each of which has seen only its own photos."""
    strategy = tf.distribute.get_strategy()
    moving = [variable for variable in model.non_trainable_variables if variable.name.startswith("moving_")]
    if strategy.num_replicas_in_sync == 1 or not moving:
        return
    per_replica = strategy.run(lambda: tf.concat([variable.value for variable in moving], 0))
    means = tf.split(strategy.reduce("MEAN", per_replica, axis=None), [variable.shape[0] for variable in moving])
    for variable, mean in zip(moving, means, strict=True):
        variable.assign(mean)
