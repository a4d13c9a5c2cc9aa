"""The loss of a training run: class-weighted cross-entropy, outlier exposure, and distillation from any teacher."""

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
        # Each table has one more row than there are photos. It is for the outliers, which must favour no label.
        self._outlier_row = len(train)
        undecided = 0.5 if train.multi_label else 1 / len(train.labels)
        self._targets = _append_row(train.targets, undecided)
        self._weights = _append_row(compute_photo_weights(train.targets, recipe.balance), 1)
        self._teacher_logits = None if teacher_logits is None else _append_row(teacher_logits, 0)
        self.predict = make_predictor(model, recipe.framing, recipe.prepare)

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
        # An outlier has no right answer, so the mean accuracy is that of the photos alone.
        is_photo = tf.cast(rows != self._outlier_row, tf.float32)
        accuracies = self._accuracy(targets, logits) * tf.math.divide_no_nan(is_photo, tf.reduce_mean(is_photo))
        return losses * tf.gather(self._weights, rows), accuracies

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
            return tf.reduce_mean(tf.cast((logits > 0) == (targets > 0.5), tf.float32), axis=-1)
        return keras.metrics.categorical_accuracy(targets, logits)


def _append_row(table: NDArray, value: float) -> tf.Tensor:
    return tf.constant(np.concatenate([table, np.full((1, *table.shape[1:]), value)]), tf.float32)


def compute_photo_weights(targets: NDArray[np.bool_], balance: float) -> NDArray[np.float64]:
    """Weigh each photo by the frequency of its rarest label to the power `-balance`, so that the mean weight is 1.

    Having no label counts as a label of its own.
    """
    classes = np.column_stack([targets, ~targets.any(axis=1)])
    class_weights = np.maximum(classes.sum(axis=0), 1.0) ** -balance
    weights = (classes * class_weights).max(axis=1)
    return np.asarray(weights / weights.mean())
