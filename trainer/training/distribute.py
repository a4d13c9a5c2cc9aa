"""Training on whatever there is: the CPU, one GPU or several, or several machines named in `TF_CONFIG`."""

import os
from functools import cache
from pathlib import Path

from edge.errors import ConfigError
from edge.system.stderr import muted_stderr
from trainer.backend import keras, tf


@cache
def choose_strategy() -> tf.distribute.Strategy:
    """Call it before any other TensorFlow work: workers must meet first."""
    if os.environ.get("TF_CONFIG"):
        try:
            with muted_stderr():
                return tf.distribute.MultiWorkerMirroredStrategy()
        except (ValueError, KeyError) as error:
            raise ConfigError(f"TF_CONFIG does not describe a cluster: {error}") from None
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def worker_folder(out: Path) -> Path:
    """The first worker writes to `out`; every other keeps its own copy beside it, to resume from."""
    first = local_replicas(choose_strategy())[0]
    return out.with_name(f"{out.name}.replica-{first}") if first else out


def local_replicas(strategy: tf.distribute.Strategy) -> list[int]:
    numbers = strategy.experimental_distribute_values_from_function(lambda at: at.replica_id_in_sync_group)
    return [int(number) for number in strategy.experimental_local_results(numbers)]


def agreed(*values: float) -> list[float]:
    """The mean of every worker's values, so that they all take the same decisions."""
    strategy = tf.distribute.get_strategy()
    everyone = strategy.run(lambda: tf.constant(values, tf.float64))
    return list(strategy.reduce("MEAN", everyone, axis=None).numpy().tolist())


def pool_statistics(model: keras.Model) -> None:
    """Each replica's batch norms have seen only its own photos: give them all the mean."""
    strategy = tf.distribute.get_strategy()
    running = [variable for variable in model.non_trainable_variables if variable.name.startswith("moving_")]
    if strategy.num_replicas_in_sync == 1 or not running:
        return
    everyone = strategy.run(lambda: tf.concat([variable.value for variable in running], 0))
    means = tf.split(strategy.reduce("MEAN", everyone, axis=None), [variable.shape[0] for variable in running])
    for variable, mean in zip(running, means, strict=True):
        variable.assign(mean)
