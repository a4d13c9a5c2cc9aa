"""The loss of a training run: class-weighted cross-entropy, with knowledge distillation if there is a teacher."""

import numpy as np
from numpy.typing import NDArray

from trainer.backend import keras, tf
from trainer.data.dataset import Dataset
from trainer.evaluation.predict import make_predictor
from trainer.recipes.schema import Recipe


class SupervisedObjective:
    """Trains toward the photos' labels, and toward `teacher_logits` if given, which has a row for each photo."""

    def __init__(
        self, model: keras.Model, train: Dataset, val: Dataset, recipe: Recipe, teacher_logits: NDArray | None = None
    ) -> None:
        self._model = model
        self._val = val
        self._multi_label = train.multi_label
        self._smoothing = recipe.smoothing
        self._distil = recipe.distil
        self._teacher_logits = None if teacher_logits is None else tf.constant(teacher_logits)
        self._targets = tf.constant(train.targets, tf.float32)
        self._weights = tf.constant(compute_photo_weights(train.targets, recipe.balance), tf.float32)
        self.predict = make_predictor(model, recipe.input_size, recipe.prepare)

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        logits = self._model(images, training=True)
        targets = tf.gather(self._targets, rows)
        losses = self._cross_entropy(targets, logits, self._smoothing)
        if self._teacher_logits is not None:
            temperature, weight = self._distil.temperature, self._distil.weight
            to_scores = tf.sigmoid if self._multi_label else tf.nn.softmax
            soft_targets = to_scores(tf.gather(self._teacher_logits, rows) / temperature)
            soft_losses = self._cross_entropy(soft_targets, logits / temperature)
            # Softening shrinks the gradients by the square of the temperature, so that factor restores them.
            losses = (1 - weight) * losses + weight * temperature**2 * soft_losses
        return losses * tf.gather(self._weights, rows), self._accuracy(targets, logits)

    def validate(self) -> tuple[float, float]:
        logits = self.predict(self._val.photos)
        targets = self._val.targets.astype(np.float32)
        losses = self._cross_entropy(targets, logits, self._smoothing)
        return float(np.mean(losses)), float(np.mean(self._accuracy(targets, logits)))

    def _cross_entropy(self, targets: tf.Tensor, logits: tf.Tensor, smoothing: float = 0) -> tf.Tensor:
        """Return each photo's loss. For a multi-label task, that is the mean over the labels."""
        loss = keras.losses.binary_crossentropy if self._multi_label else keras.losses.categorical_crossentropy
        return loss(targets, logits, from_logits=True, label_smoothing=smoothing)

    def _accuracy(self, targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        if self._multi_label:
            return keras.metrics.binary_accuracy(targets, logits, threshold=0)
        return keras.metrics.categorical_accuracy(targets, logits)


def compute_photo_weights(targets: NDArray[np.bool_], balance: float) -> NDArray[np.float64]:
    """Weigh each photo by the frequency of its rarest label to the power `-balance`, so that the mean weight is 1.

    Having no label counts as a label of its own.
    """
    classes = np.column_stack([targets, ~targets.any(axis=1)])
    class_weights = np.maximum(classes.sum(axis=0), 1.0) ** -balance
    weights = (classes * class_weights).max(axis=1)
    return np.asarray(weights / weights.mean())
