"""Learning from labels, and from a teacher's answers."""

import numpy as np
from numpy.typing import NDArray

from trainer.backend import keras, tf
from trainer.data.dataset import Dataset
from trainer.evaluation.predict import predictor
from trainer.recipes.schema import Recipe


class Supervised:
    """Cross-entropy, with rare labels weighed up."""

    def __init__(
        self, model: keras.Model, train: Dataset, val: Dataset, recipe: Recipe, advice: NDArray | None = None
    ) -> None:
        """`advice` holds a teacher's logits for each training photo."""
        self._advice, self._distil = advice if advice is None else tf.constant(advice), recipe.distil
        self._model, self._val, self._multi_label = model, val, train.multi_label
        self._smoothing = recipe.smoothing
        self._targets = tf.constant(train.targets, tf.float32)
        self._weights = tf.constant(photo_weights(train.targets, recipe.balance), tf.float32)
        self.predict = predictor(model, recipe.input_size, recipe.prepare)

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        logits, targets = self._model(images, training=True), tf.gather(self._targets, rows)
        losses = cross_entropy(targets, logits, self._multi_label, self._smoothing)
        if self._advice is not None:
            heat, weight = self._distil.temperature, self._distil.weight
            soft = (tf.sigmoid if self._multi_label else tf.nn.softmax)(tf.gather(self._advice, rows) / heat)
            losses = (1 - weight) * losses + weight * heat**2 * cross_entropy(soft, logits / heat, self._multi_label)
        return losses * tf.gather(self._weights, rows), accuracy(targets, logits, self._multi_label)

    def validate(self) -> tuple[float, float]:
        logits, targets = self.predict(self._val.photos), self._val.targets.astype(np.float32)
        losses = cross_entropy(targets, logits, self._multi_label, self._smoothing)
        return float(np.mean(losses)), float(np.mean(accuracy(targets, logits, self._multi_label)))


def cross_entropy(targets: tf.Tensor, logits: tf.Tensor, multi_label: bool, smoothing: float = 0) -> tf.Tensor:
    """Each photo's loss; when multi-label, the mean over labels."""
    loss = keras.losses.binary_crossentropy if multi_label else keras.losses.categorical_crossentropy
    return loss(targets, logits, from_logits=True, label_smoothing=smoothing)


def accuracy(targets: tf.Tensor, logits: tf.Tensor, multi_label: bool) -> tf.Tensor:
    if multi_label:
        return keras.metrics.binary_accuracy(targets, logits, threshold=0)
    return keras.metrics.categorical_accuracy(targets, logits)


def photo_weights(targets: NDArray[np.bool_], balance: float) -> NDArray[np.float64]:
    """Each photo's weight, by its rarest label; having no label counts as one. They average 1."""
    kinds = np.column_stack([targets, ~targets.any(axis=1)])
    weights = (kinds * np.maximum(kinds.sum(axis=0), 1.0) ** -balance).max(axis=1)
    return np.asarray(weights / weights.mean())
