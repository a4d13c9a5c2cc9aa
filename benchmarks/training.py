"""Measures the photos per second of `leafedge train`, beside Keras' `fit` on the same network with batches in memory.

Our epochs include reading, augmenting and validation. Keras does none of these.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_targets
from trainer.backend import keras
from trainer.data.loader import count_steps_per_epoch, load_inference_batches
from trainer.networks.keras_file import load_keras
from trainer.run import Run
from trainer.train import train


def compute_our_rate(run: Run) -> float:
    settings = run.read_finished_settings()
    batch = settings.recipe.batch
    photos_per_epoch = count_steps_per_epoch(len(run.read_photos("train")), settings.recipe) * batch
    return photos_per_epoch / statistics.median(epoch.seconds for epoch in settings.history[1:])


def measure_keras_rate(run: Run) -> float:
    recipe = run.read_finished_settings().recipe
    photos = run.read_photos("train")
    images = np.concatenate(list(load_inference_batches(photos.photos, recipe.framing))).astype(np.float32)
    model = load_keras(run.model)
    model.compile(keras.optimizers.AdamW(), keras.losses.CategoricalCrossentropy(from_logits=True))
    epoch_ends = []
    timer = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: epoch_ends.append(time.perf_counter()))
    model.fit(images, photos.targets.astype(np.float32), recipe.batch, recipe.epochs, verbose=0, callbacks=[timer])
    return len(photos) / float(np.median(np.diff(epoch_ends)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=int, default=4, help="the first, which compiles, is left out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(train(arguments.data, out=scratch, epochs=arguments.epochs).folder)
        our_rate = compute_our_rate(run)
        keras_rate = measure_keras_rate(run)
    measured = f"{our_rate / keras_rate:.0%} ({our_rate:.0f}/s, {keras_rate:.0f}/s)"
    print_targets([("At least 90% of Keras' rate", measured, our_rate >= 0.9 * keras_rate)])


if __name__ == "__main__":
    main()
