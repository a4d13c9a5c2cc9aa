"""Going on from a finished run with more photos."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.errors import ConfigError
from trainer.backend import keras
from trainer.data.dataset import Dataset, joined
from trainer.data.overlap import without_copies
from trainer.keras_file import load_keras
from trainer.run import Run


def with_earlier_photos(earlier: Run, photos: Dataset, val: Dataset) -> tuple[Dataset, Dataset]:
    """The earlier run's photos and the new ones, each on the side it has always been on.

    Where a training photo is given again, its new labels win.
    """
    old_train, old_val = earlier.photos("train"), earlier.photos("val")
    new_val = without_copies(val, [old_train, old_val])
    new_train = without_copies(photos, [old_val])
    kept_train = without_copies(old_train, [new_train]) if new_train else old_train
    no_photos = replace(old_train, photos=(), targets=old_train.targets[:0])  # Keeps the labels in their order.
    return (
        joined([no_photos, *filter(None, (kept_train, new_train))]),
        joined([old_val, *filter(None, [new_val])]),
    )


def original_sources(earlier: Run) -> dict[Path, str]:
    return {earlier.folder / kept.file: kept.source for kept in (*earlier.kept("train"), *earlier.kept("val"))}


def inherit_weights(model: keras.Model, earlier: Run) -> None:
    """Start `model` as the earlier network. New labels come after the old ones, and start from nothing."""
    old = load_keras(earlier.model).get_weights()
    new = model.get_weights()
    if [weights.shape[:-1] for weights in old] != [weights.shape[:-1] for weights in new]:
        raise ConfigError(f"--from needs the network of {earlier.folder}; to change it, use --teacher instead")
    for ours, theirs in zip(new, old, strict=True):
        np.atleast_1d(ours)[..., : np.atleast_1d(theirs).shape[-1]] = theirs
    model.set_weights(new)
