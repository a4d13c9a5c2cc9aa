"""What a finished run says of another run's training photos."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError
from edge.vision.card import Task
from trainer.backend import tf
from trainer.data.dataset import Dataset, label_key
from trainer.keras_file import load_keras
from trainer.predict import predictor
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
