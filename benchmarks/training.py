"""The photos a second of `leafedge train`, beside Keras' own `fit` on the same network with its batches in memory."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_targets
from leafedge.cli import main as leafedge
from trainer.backend import keras
from trainer.data.loader import plain_batches, steps_per_epoch
from trainer.networks.keras_file import load_keras
from trainer.run import Run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=int, default=4, help="the first, which compiles, is left out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        leafedge(["train", str(arguments.data), "--out", scratch, "--epochs", arguments.epochs], standalone_mode=False)
        run = Run(Path(scratch))
        settings, photos, model = run.finished(), run.photos("train"), load_keras(run.model)
        images = np.concatenate(list(plain_batches(photos.photos, settings.recipe.input_size))).astype(np.float32)
    batch, ends = settings.recipe.batch, []
    # Our epochs include reading, augmenting and validation; Keras does none of these.
    ours = steps_per_epoch(len(photos), batch) * batch / statistics.median(one.seconds for one in settings.history[1:])
    model.compile(keras.optimizers.AdamW(), keras.losses.CategoricalCrossentropy(from_logits=True))
    timer = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    model.fit(images, photos.targets.astype(np.float32), batch, arguments.epochs, verbose=0, callbacks=[timer])
    theirs = len(photos) / np.median(np.diff(ends))
    print_targets(
        [("At least 90% of Keras' rate", f"{ours / theirs:.0%} ({ours:.0f}/s, {theirs:.0f}/s)", ours >= 0.9 * theirs)]
    )


if __name__ == "__main__":
    main()
