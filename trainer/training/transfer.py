"""Going on from a finished run with more photos."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import ConfigError, DataError
from edge.vision.card import Task
from trainer.backend import keras, tf
from trainer.data.dataset import Dataset, label_key
from trainer.evaluation.predict import predictor
from trainer.networks.keras_file import load_keras
from trainer.run import Run


def teacher_columns(teacher: Run, task: Task) -> list[int]:
    """Where each of the student's labels is among the teacher's outputs."""
    taught = teacher.finished().task
    keys = [label_key(label) for label in taught.labels]
    if missing := [label for label in task.labels if label_key(label) not in keys]:
        raise DataError(f"the teacher {teacher.folder} does not know {', '.join(missing)}; train it on these photos")
    if taught.multi_label != task.multi_label:
        raise DataError(f"only one of the teacher {teacher.folder} and these photos is multi-label")
    return [keys.index(label_key(label)) for label in task.labels]


def teacher_logits(teacher: Run, photos: Dataset, task: Task) -> NDArray[np.float32]:
    """Calibrated logits, averaged over each photo and its half turn.

    They are worked out once, so an epoch costs the same however large the teacher is.
    """
    settings, model = teacher.finished(), load_keras(teacher.model)

    def both_ways(images: tf.Tensor, training: bool) -> tf.Tensor:
        return (model(images, training=training) + model(images[:, ::-1, ::-1], training=training)) / 2

    logits = predictor(both_ways, settings.recipe.input_size, settings.recipe.prepare)(photos.photos)
    return logits[:, teacher_columns(teacher, task)] / np.float32(settings.task.temperature)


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
