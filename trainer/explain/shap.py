"""SHAP values of the pooled features: what each adds to a logit, compared with the training photos' mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shap
from numpy.typing import NDArray

from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.explain.gradcam import sum_grids
from trainer.explain.network import ExplainedNetwork, Floats
from trainer.networks.parts import HEAD
from trainer.progress import track_progress

_BACKGROUND_PHOTOS = 32
_BATCH_VALUES = 1 << 22


@dataclass(frozen=True, eq=False)
class FeatureAttributions:
    """The result of SHAP for one photo and label."""

    values: Floats
    """One SHAP value for each feature. They add up to the photo's logit minus `base_value`."""
    base_value: float
    """The label's mean logit over the background photos."""
    heatmap: Floats | None
    """The values spread over the photo. None if the head reads no feature map, as in a ViT."""


class ShapExplainer:
    """Runs SHAP through a network's head, with some of its training photos as the background.

    A feature is one channel of a feature map that the head reads. A dense head reads every cell of a channel,
    and those cells count as one feature.
    """

    def __init__(self, network: ExplainedNetwork, *, seed: int = 0) -> None:
        model = network.model
        pools = [layer for layer in model.layers if layer.name.startswith(f"{HEAD}_pool")]
        head = keras.Model([pool.output for pool in pools], model.output)
        self._seed = seed
        self._has_dense_head = isinstance(pools[0], keras.layers.Flatten)
        self._body = keras.Model(model.input, [pool.input for pool in pools])
        self._head = tf.function(
            lambda features: head(features, training=False), reduce_retracing=True, autograph=False
        )
        self._background = self._compute_background(network)
        channel_counts = [features.shape[-1] for features in self._background]
        self._feature_count = sum(channel_counts)
        self._map_boundaries = np.cumsum(channel_counts)[:-1]

    def explain(self, image: Pixels, labels: Sequence[int]) -> list[FeatureAttributions]:
        """Compute the SHAP values for each label.

        One random permutation of the features is run forwards and backwards, which is exact for a linear head.
        """
        maps = self._compute_maps(image[None])
        features = self._pool(maps)
        # shap is given only a mask of the features that are present, and the model fills in the others.
        explainer = shap.PermutationExplainer(
            lambda masks: self._compute_masked_logits(features, masks),
            lambda mask, _: (mask[None].copy(),),
            seed=self._seed,
        )
        evaluations = 2 * self._feature_count + 1
        result = explainer(
            np.ones((1, self._feature_count)), max_evals=evaluations, batch_size=evaluations, silent=True
        )
        values = result.values.reshape(self._feature_count, -1).astype(np.float32)
        attributions = []
        for label in labels:
            heatmap = self._spread_over_photo(values[:, label], maps)
            attributions.append(FeatureAttributions(values[:, label], float(result.base_values.flat[label]), heatmap))
        return attributions

    def _compute_background(self, network: ExplainedNetwork) -> list[Floats]:
        """Compute the features of a random sample of the training photos, as one array for each map."""
        rows = np.random.default_rng(self._seed).permutation(len(network.training_photos))[:_BACKGROUND_PHOTOS]
        batches = []
        for batch in network.slice_batches(len(rows), "SHAP background"):
            images = np.stack([network.read_input(network.training_photos[row]) for row in rows[batch]])
            batches.append(self._pool(self._compute_maps(images)))
        return [np.concatenate(features) for features in zip(*batches, strict=True)]

    def _compute_maps(self, images: Pixels) -> list[Floats]:
        return [np.asarray(output) for output in keras.tree.flatten(self._body(np.float32(images), training=False))]

    def _pool(self, maps: list[Floats]) -> list[Floats]:
        """Reshape each map to (photos, cells, channels), and average its cells unless the head is dense."""
        flattened = [feature_map.reshape(len(feature_map), -1, feature_map.shape[-1]) for feature_map in maps]
        if self._has_dense_head:
            return flattened
        return [cells.mean(axis=1, keepdims=True) for cells in flattened]

    def _compute_masked_logits(self, features: list[Floats], masks: NDArray[np.bool_]) -> Floats:
        """For each mask, average the head's logits while each background photo supplies the absent features."""
        batch_size = max(1, _BATCH_VALUES // sum(background.size for background in self._background))
        starts = range(0, len(masks), batch_size)
        mean_logits = []
        for start in track_progress(starts, len(starts), "SHAP"):
            batch = masks[start : start + batch_size].astype(bool)
            masks_by_map = np.split(batch[:, None, None], self._map_boundaries, axis=-1)
            mixed = [
                np.where(mask, own, background).reshape(-1, own.size)
                for mask, own, background in zip(masks_by_map, features, self._background, strict=True)
            ]
            logits = np.asarray(self._head(mixed), np.float64)
            mean_logits.append(logits.reshape(len(batch), -1, logits.shape[-1]).mean(axis=1))
        return np.concatenate(mean_logits)

    def _spread_over_photo(self, values: Floats, maps: list[Floats]) -> Floats | None:
        """Share each feature's value among the cells where it departs from the background. The sum is kept."""
        values_by_map = np.split(values, self._map_boundaries)
        grids = []
        for map_values, (feature_map,), background in zip(values_by_map, maps, self._background, strict=True):
            if feature_map[..., 0].size == 1:  # A class token has no place on the photo.
                continue
            difference = feature_map - background.mean(axis=(0, 1))
            # Only the cells that differ in the same direction as their whole channel get a share.
            departure = (difference * np.sign(difference.sum(axis=(0, 1)))).clip(1e-12)
            grids.append(departure / departure.sum(axis=(0, 1)) @ map_values)
        return sum_grids(grids) if grids else None
