"""SHAP over the pooled features: what each adds to the training photos' mean answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shap
from numpy.typing import NDArray

from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.explain.gradcam import summed_grids
from trainer.explain.network import ExplainedNetwork, Floats
from trainer.networks.parts import HEAD
from trainer.progress import tracked

BACKGROUND = 32
_BATCH_VALUES = 1 << 22


@dataclass(frozen=True, eq=False)
class FeatureShares:
    values: Floats
    """One for each feature. They add up to the photo's logit less `expected`."""
    expected: float
    """The label's mean logit over the background photos."""
    heat: Floats | None
    """The values spread over the photo; None if the head reads no maps, as a ViT's does not."""


class Shap:
    """A feature is a channel of a map that the head reads. For a dense head, all its cells go together."""

    def __init__(self, network: ExplainedNetwork, *, seed: int = 0) -> None:
        model, photos, self._seed = network.model, network.training_photos, seed
        pools = [layer for layer in model.layers if layer.name.startswith(f"{HEAD}_pool")]
        self._flat = isinstance(pools[0], keras.layers.Flatten)
        self._body = keras.Model(model.input, [pool.input for pool in pools])
        head = keras.Model([pool.output for pool in pools], model.output)
        self._head = tf.function(
            lambda features: head(features, training=False), reduce_retracing=True, autograph=False
        )
        chosen = [photos[row] for row in np.random.default_rng(seed).permutation(len(photos))[:BACKGROUND]]
        batches = [
            self._pooled(self._maps(np.stack([network.read(photo) for photo in chosen[part]])))
            for part in network.batches(len(chosen), "SHAP background")
        ]
        self._background = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
        self._ends = np.cumsum([usual.shape[-1] for usual in self._background])

    def shares(self, image: Pixels, labels: Sequence[int]) -> list[FeatureShares]:
        """Features join in one random order and leave in the same, which is exact for a linear head."""
        maps, count = self._maps(image[None]), self._ends[-1]
        features = self._pooled(maps)
        explainer = shap.PermutationExplainer(
            lambda present: self._mean_logits(features, present),
            lambda present, _: (present[None].copy(),),
            seed=self._seed,
        )
        found = explainer(np.ones((1, count)), max_evals=2 * count + 1, batch_size=2 * count + 1, silent=True)
        values = found.values.reshape(count, -1).astype(np.float32)
        return [
            FeatureShares(values[:, label], float(found.base_values.flat[label]), self._placed(values[:, label], maps))
            for label in labels
        ]

    def _maps(self, images: Pixels) -> list[Floats]:
        return [np.asarray(one) for one in keras.tree.flatten(self._body(np.float32(images), training=False))]

    def _pooled(self, maps: list[Floats]) -> list[Floats]:
        """Each as (photos, cells, channels), with one cell unless the head is dense."""
        cells = [one.reshape(len(one), -1, one.shape[-1]) for one in maps]
        return cells if self._flat else [one.mean(axis=1, keepdims=True) for one in cells]

    def _mean_logits(self, features: list[Floats], present: NDArray[np.bool_]) -> Floats:
        """For each row of `present`, the head's mean answer as background photos stand in for the rest."""
        step = max(1, _BATCH_VALUES // sum(usual.size for usual in self._background))
        starts, answers = range(0, len(present), step), []
        for start in tracked(starts, len(starts), "SHAP"):
            rows = present[start : start + step].astype(bool)
            masks = np.split(rows[:, None, None], self._ends[:-1], axis=-1)
            mixed = [
                np.where(mask, own, usual).reshape(-1, own.size)
                for mask, own, usual in zip(masks, features, self._background, strict=True)
            ]
            logits = np.asarray(self._head(mixed), np.float64)
            answers.append(logits.reshape(len(rows), -1, logits.shape[-1]).mean(axis=1))
        return np.concatenate(answers)

    def _placed(self, values: Floats, maps: list[Floats]) -> Floats | None:
        """Each feature's value goes to the cells that make it unusual, so the grid keeps the values' sum."""
        grids = []
        for part, (own,), usual in zip(np.split(values, self._ends[:-1]), maps, self._background, strict=True):
            if own[..., 0].size > 1:
                excess = own - usual.mean(axis=(0, 1))
                unusual = (excess * np.sign(excess.sum(axis=(0, 1)))).clip(1e-12)
                grids.append(unusual / unusual.sum(axis=(0, 1)) @ part)
        return summed_grids(grids) if grids else None
