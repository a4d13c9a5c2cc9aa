"""The loss of a training run: class-weighted cross-entropy, outlier exposure, and distillation from any teacher."""

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from trainer.backend import keras, tf
from trainer.data.dataset import Dataset
from trainer.evaluation.predict import make_predictor
from trainer.networks import EDGE_NETWORKS
from trainer.networks.parts import FEATURES, HEAD
from trainer.recipes.schema import Recipe

_PATCH_CELLS = 3
"""The side of a patch of the last feature map, which is about two fifths of the photo."""


class SupervisedObjective:
    """Trains toward the photos' labels, and toward `teacher_logits` if given, which has a row for each photo."""

    def __init__(
        self,
        model: keras.Model,
        train: Dataset,
        val: Dataset,
        recipe: Recipe,
        task: Task,
        teacher_logits: NDArray | None = None,
    ) -> None:
        self._model = model
        self._patch_weight = recipe.healthy_patches if recipe.network in EDGE_NETWORKS and not recipe.dense else 0
        if self._patch_weight:
            self._head = model.get_layer(f"{HEAD}_logits")
            self._with_features = keras.Model(model.input, [model.output, model.get_layer(FEATURES).output])
        self._val = val
        self._multi_label = train.multi_label
        self._smoothing = recipe.smoothing
        self._distil = recipe.distil
        # Each table has one more row than there are photos. It is for the outliers, which must favour no label.
        self._outlier_row = len(train)
        self._task = task
        self._targets = tf.Variable(tf.zeros((len(train) + 1, len(train.labels))), trainable=False)
        self._is_healthy = tf.Variable(tf.zeros(len(train) + 1), trainable=False)
        self.relabel(train)
        self._weights = _append_row(compute_photo_weights(train.targets, recipe.balance), 1)
        self._teacher_logits = None if teacher_logits is None else _append_row(teacher_logits, 0)
        self.predict = make_predictor(model, recipe.framing, recipe.prepare)

    def relabel(self, train: Dataset) -> None:
        """Train from now on toward the labels that these same photos have."""
        undecided = 0.5 if train.multi_label else 1 / len(train.labels)
        self._targets.assign(_append_row(train.targets, undecided))
        self._is_healthy.assign(_append_row(~train.is_diseased(self._task) & ~train.is_background(self._task), 0))

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        targets = tf.gather(self._targets, rows)
        if self._patch_weight:
            logits, features = self._with_features(images, training=True)
            losses = self._patch_weight * tf.gather(self._is_healthy, rows) * self._score_patches(features, targets)
        else:
            logits = self._model(images, training=True)
            losses = 0.0
        losses += self._cross_entropy(targets, logits, self._smoothing)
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

    def _score_patches(self, features: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        """Return each photo's mean loss if every patch of it were judged alone.

        Every part of a healthy photo is healthy. Without this loss, one part may look diseased as long as the rest
        outweighs it, and a scan that sees that part alone raises a false alarm.
        """
        logits = self._head(tf.nn.avg_pool2d(features, _PATCH_CELLS, 1, "SAME"))
        return tf.reduce_mean(self._cross_entropy(tf.ones_like(logits) * targets[:, None, None], logits), (1, 2))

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
