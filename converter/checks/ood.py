"""Fitting the out-of-distribution detector, with which a device tells that a picture does not show the crop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from converter.graph.ir import NO_CLIP, Graph, Node, build_concat_nodes
from converter.quantization.calibrate import Statistics
from edge.errors import DataError
from edge.vision.model import Model
from edge.vision.ood import Features, OodDetector, tilted_distance
from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.quality import find_quality_fault, measure_quality
from edge.vision.resize import resize
from edge.vision.runtime import INPUT, POOLED
from trainer.data.augment import add_noise, augment_photo, make_mosaic, relight
from trainer.recipes.schema import Augment

CameraChange = Callable[[Pixels, np.random.Generator], Pixels]

CAMERA_CHANGES: dict[str, CameraChange] = {
    "warm": lambda pixels, _: relight(pixels, gains=(1.15, 1, 0.85)),
    "cold": lambda pixels, _: relight(pixels, gains=(0.85, 1, 1.15)),
    "one stop over": lambda pixels, _: relight(pixels, stops=1),
    "one stop under": lambda pixels, _: relight(pixels, stops=-1),
    "noise": lambda pixels, rng: add_noise(pixels, 8, rng),
    "JPEG 50": lambda pixels, _: read_photo(encode_jpeg(pixels, quality=50)),
}
"""A model must go on answering through each of these."""
MIN_FIELD_FRAMES = 6

_MAX_POOLED_CHANNELS = 640
_MAX_ASPECT_RATIO = 16 / 9
_MAX_FIT_VIEWS = 900
_HELD_OUT_VIEWS = 240
_PRINCIPAL_AXES = 32
_ACCEPTED_SHARE = 0.975
"""The share of held-out views that a Gaussian's limit takes in."""
_ACCEPTED_CANOPY_SHARE = 0.9
_SMALL_SAMPLE_PHOTOS = 6
"""A limit from n photos is widened by this / n, because a few photos are unlikely to show the whole range."""
_TILT_WEIGHTS = (0.6, 1.2)
"""How much it counts, beside the distance itself, to look like a fake other plant, and like the background."""


def build_pooling_nodes(graph: Graph, statistics: Statistics) -> list[Node]:
    """Build the `pooled` output: the means of several feature maps, joined into one vector.

    Each is standardised before they are joined, since they must then share one int8 scale.
    """
    nodes = []
    for layer in _choose_pooled_layers(graph):
        shape = (1, 1, layer.channels)
        channels = statistics[layer.name]
        deviation = np.maximum(channels.between_photos, 0.2 * np.median(channels.between_photos) + 1e-6)
        mean = Node(f"{layer.name}/mean", "mean", (layer.name,), shape)
        kernel = (1 / deviation).reshape(1, 1, 1, -1)
        bias = -channels.mean / deviation
        nodes += [mean, Node(f"{layer.name}/standard", "depthwise", (mean.name,), shape, kernel, bias)]
    if len(nodes) == 2:  # One layer needs no joining.
        return [nodes[0], replace(nodes[1], name=POOLED)]
    return [*nodes, *build_concat_nodes(POOLED, nodes[1::2])]


def _choose_pooled_layers(graph: Graph) -> list[Node]:
    """Choose an even spread of the coarsest maps that convolutions read: a MobileNet's bottlenecks, if it has them."""
    names = [node.inputs[0] for node in graph.weighted_nodes if node.op == "conv" and graph[node.inputs[0]].cells > 1]
    maps = [graph[name] for name in dict.fromkeys(names) if name != INPUT] or [graph.weighted_nodes[0]]
    coarsest = [node for node in maps if graph.stride(node.name) == graph.stride(maps[-1].name)]
    candidates = [node for node in coarsest if node.clip == NO_CLIP and node.op in ("conv", "add")] or coarsest
    for count in range(len(candidates), 0, -1):
        layers = [candidates[round(index)] for index in np.linspace(0, len(candidates) - 1, count)]
        if sum(layer.channels for layer in layers) <= _MAX_POOLED_CHANNELS:
            break
    return layers


def fit_ood_detector(
    model: Model,
    train: Sequence[Pixels],
    val: Sequence[Pixels],
    field: Sequence[Pixels],
    background: Sequence[Pixels],
) -> OodDetector:
    """Fit one Gaussian to close-ups, one to views of a canopy, and one to the `field` frames if there are any.

    The `background` pictures never show the crop. They tilt each Gaussian, and train a classifier that declines them.
    """
    views = _ViewSampler(model)
    rng = views.rng
    count = min(_MAX_FIT_VIEWS, 4 * len(train))
    close_ups = views.embed(views.augment((_random_crop(image, 0.7, rng) for image in cycle(train)), count))
    changed = (change(image, rng) for image, change in zip(val, cycle(CAMERA_CHANGES.values())))
    reframed = (_random_crop(image, 0.75, rng) for image in val)
    held_out = views.embed(chain(val, changed, reframed))
    canopies = views.embed(views.make_canopies(list(views.augment(train, count // 4)), count * 2 // 3))
    outliers = [views.embed(views.augment((_fake_other_plant(image, rng) for image in cycle(train)), count // 2))]
    if background:
        outliers.append(views.embed(views.augment(views.cycle_with_crops(background), count)))
    held_out_canopies = views.embed(views.make_canopies(val, _HELD_OUT_VIEWS))
    gaussians = [
        _fit_gaussian(close_ups, outliers, held_out, _ACCEPTED_SHARE, len(val)),
        _fit_gaussian(canopies, outliers, held_out_canopies, _ACCEPTED_CANOPY_SHARE, len(val)),
    ]
    if field:
        usable = [frame for frame in field if views.is_usable(frame)]
        if len(usable) < MIN_FIELD_FRAMES:
            raise DataError(f"--field needs at least {MIN_FIELD_FRAMES} frames that are not dark, blurred or too small")
        field_views = views.embed(views.augment(views.cycle_with_crops(usable[::2]), count))
        held_out_field = views.embed(islice(views.cycle_with_crops(usable[1::2]), _HELD_OUT_VIEWS))
        gaussians.append(_fit_gaussian(field_views, outliers, held_out_field, _ACCEPTED_SHARE, len(usable)))
        close_ups = np.concatenate([close_ups, field_views])
        held_out = np.concatenate([held_out, held_out_field])
    classifier = np.empty(0, np.float32)
    if background:
        classifier = _fit_linear_classifier(np.concatenate([close_ups, canopies]), outliers[-1])
        # Accepting the crop matters more, so the bias is lowered until 99.5% of its held-out views pass.
        classifier[-1] -= max(0, np.quantile(held_out @ classifier[:-1] + classifier[-1], 0.995))
    return OodDetector(np.stack(gaussians), classifier)


def _fit_gaussian(
    features: Features, outliers: Sequence[Features], held_out: Features, accepted_share: float, photo_count: int
) -> Features:
    """Fit a Gaussian by probabilistic PCA, tilt it away from the outliers, and scale it so that its limit is 1."""
    mean = features.mean(axis=0)
    deviation = features.std(axis=0)
    scale = 1 / np.maximum(deviation, 0.1 * np.median(deviation) + 1e-3)
    offsets = (features - mean) * scale
    _, singular_values, components = np.linalg.svd(offsets, full_matrices=False)
    variances = singular_values**2 / len(features) + 1e-6
    count = min(_PRINCIPAL_AXES, len(mean) // 2, len(features) // 4)
    residual_variance = variances[count:].sum() / (len(mean) - count)
    shrinkage = np.sqrt(1 - residual_variance / np.maximum(variances[:count], residual_variance))
    directions = np.zeros((1 + _PRINCIPAL_AXES, len(mean)))  # The tilt, and then the axes.
    directions[1 : count + 1] = components[:count] * shrinkage[:, None]

    def held_out_distances() -> Features:
        return np.array([tilted_distance(row, mean, scale, directions.astype(np.float32)) for row in held_out]) + 1e-6

    log_deviation = np.log(held_out_distances()).std()
    for outlier_features, weight in zip(outliers, _TILT_WEIGHTS, strict=False):
        tilt = _fit_linear_classifier(offsets, (outlier_features - mean) * scale)[:-1]
        directions[0] += tilt * weight * log_deviation / ((held_out * scale @ tilt).std() + 1e-6)
    limit = np.sqrt(np.quantile(held_out_distances(), accepted_share) * (1 + _SMALL_SAMPLE_PHOTOS / photo_count))
    directions[0] *= limit
    return np.vstack([mean, scale / limit, directions]).astype(np.float32)


def _fit_linear_classifier(inliers: Features, outliers: Features) -> Features:
    """Return the weights, and then the bias, of a logistic regression that is above zero for the outliers."""
    is_outlier = np.arange(len(inliers) + len(outliers)) >= len(inliers)
    regression = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500)
    regression.fit(np.vstack([inliers, outliers]), is_outlier)
    return np.append(regression.coef_[0], regression.intercept_[0]).astype(np.float32)


class _ViewSampler:
    """Makes random views of photos, as a camera might see them, and computes their pooled features."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._size = model.card.input_size
        self.rng = np.random.default_rng(0)

    def embed(self, views: Iterable[Pixels]) -> Features:
        return np.stack([self._model.infer(view).outputs[POOLED] for view in views])

    def augment(self, images: Iterable[Pixels], count: int) -> Iterator[Pixels]:
        return (augment_photo(image, self._size, Augment(), self.rng) for image in islice(cycle(images), count))

    def make_canopies(self, leaves: Sequence[Pixels], count: int) -> Iterator[Pixels]:
        """Yield crops of mosaics, which show from part of one leaf to nine, and single leaves from further away."""
        for view in range(count):
            if view % 10 == 0:
                chosen = [leaves[index] for index in self.rng.integers(len(leaves), size=9)]
                mosaic = make_mosaic(chosen, 3, self._size, self.rng)
            if view % 3 == 0:
                yield _zoom_out(leaves[view // 3 % len(leaves)], self.rng)
            else:
                yield _random_crop(mosaic, 0.28, self.rng)

    def cycle_with_crops(self, frames: Sequence[Pixels]) -> Iterator[Pixels]:
        """Yield without end each whole frame, and then a part of it such as a scan sees."""
        for frame in cycle(frames):
            yield from (frame, _random_crop(frame, 0.2, self.rng))

    def is_usable(self, frame: Pixels) -> bool:
        quality = measure_quality(resize(frame, self._size))
        return find_quality_fault(quality, frame.shape[0] * frame.shape[1], self._model.card.checks) is None


def _random_crop(frame: Pixels, min_share: float, rng: np.random.Generator) -> Pixels:
    """Cut out a part of the frame, from `min_share` of each side up to all of it, and up to 16:9 wider or taller."""
    stretch = _MAX_ASPECT_RATIO ** rng.uniform(-0.5, 0.5)
    shares = np.minimum(min_share ** rng.random() * np.array([stretch, 1 / stretch]), 1)
    height, width = (shares * frame.shape[:2]).astype(int).clip(1)
    y = rng.integers(frame.shape[0] - height + 1)
    x = rng.integers(frame.shape[1] - width + 1)
    return frame[y : y + height, x : x + width]


def _zoom_out(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """Show the photo from up to twice as far, with its own background drawn out around it and unevenly lit."""
    height, width = leaf.shape[:2]
    margins = (np.array([height, height, width, width]) * rng.uniform(0.1, 0.5) * rng.uniform(0.5, 1.5, 4)).astype(int)
    framed = resize(np.pad(leaf, (*margins.reshape(2, 2), (0, 0)), "edge"), (width, height))
    light = cv2.resize(rng.uniform(0.6, 1.1, (3, 3)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.convertScaleAbs(framed * light[..., None]))


def _fake_other_plant(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """Make the leaf look like another plant's: warp its edges and veins, dull it, or change its hue."""
    kind = rng.integers(5)
    if kind < 2:
        height, width = leaf.shape[:2]
        bumps = rng.integers(6, 20)
        shifts = rng.normal(0, rng.uniform(0.02, 0.05) * max(height, width), (bumps, bumps, 2))
        places = cv2.resize(shifts, (width, height), interpolation=cv2.INTER_CUBIC) + np.mgrid[:width, :height].T
        # Two maps, because OpenCV 5.1 returns garbage for a two-channel map with an empty second one.
        x, y = cv2.split(places.astype(np.float32))
        return np.asarray(cv2.remap(leaf, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))
    hue, saturation, value = cv2.split(cv2.cvtColor(leaf, cv2.COLOR_RGB2HSV_FULL))
    if kind < 4:
        saturation = cv2.convertScaleAbs(saturation, alpha=rng.uniform(0.2, 0.5))
    else:
        hue = hue + np.uint8(rng.choice([-1, 1]) * rng.integers(30, 85) % 256)
    return np.asarray(cv2.cvtColor(cv2.merge([hue, saturation, value]), cv2.COLOR_HSV2RGB_FULL))
