"""Going on from a finished run with more photos."""

from pathlib import Path

import numpy as np

from edge.errors import ConfigError, DataError
from edge.vision.card import Task
from trainer.backend import keras
from trainer.keras_file import load_keras
from trainer.run import Run


def original_sources(earlier: Run) -> dict[Path, str]:
    return {earlier.folder / kept.file: kept.source for kept in (*earlier.kept("train"), *earlier.kept("val"))}


def inherit_weights(model: keras.Model, task: Task, earlier: Run) -> None:
    """Start `model` as the earlier network. New labels come after the old ones, and start from nothing."""
    known = earlier.finished().task.labels
    if task.labels[: len(known)] != known:
        raise DataError(f"--from must keep the labels {', '.join(known)}, but these photos mean healthy by having none")
    old = load_keras(earlier.model).get_weights()
    new = model.get_weights()
    if [weights.shape[:-1] for weights in old] != [weights.shape[:-1] for weights in new]:
        raise ConfigError(f"--from needs the network of {earlier.folder}; to change it, use --teacher instead")
    for ours, theirs in zip(new, old, strict=True):
        np.atleast_1d(ours)[..., : np.atleast_1d(theirs).shape[-1]] = theirs
    model.set_weights(new)
