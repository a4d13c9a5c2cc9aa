"""Fitting the out-of-distribution detector to the final int8 network. `edge.vision.ood` describes how it scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from converter.checks.conditions import FIELD_CONDITIONS
from edge.vision.card import Task
from edge.vision.model import Inference, Model
from edge.vision.ood import TILE_GROUP, CentreDetector, Features, find_group
from edge.vision.photo import Pixels
from edge.vision.runtime import LOGITS, POOLED
from edge.vision.verdict import Verdict, judge
from trainer.data.augment import augment_photo, change_light
from trainer.data.canopy import draw_canopy, draw_grass, make_mosaic
from trainer.data.leaf_count import add_field_effects, fit_leaf_counter
from trainer.data.synthetic import TRAINING_SAMPLES, draw_scene
from trainer.recipes.schema import Augment

TILT = 0.3
"""How much a leaf in a mosaic may be narrowed."""

_MIN_VIEWS_OF_EACH_KIND = 500
"""A small set's photos are each augmented several times, to reach this many."""
_OUTLIER_VIEWS = 400
_NOT_LEAF_VIEWS = 240
_FAR_ZOOMS = (0.12, 0.3)
_TILE_VIEWS = 600
_TILES_PER_CANOPY = 6
_SCATTERED_SHARE = 0.25
_CANOPY_LIGHT = Augment(exposure=0.6, shadow=0, haze=0.05, dusk=0.1)
_AXES = 64
_LABEL_CENTRES = 224
_TILE_CENTRES = 64
_VARIANCE_FLOOR = 0.1
"""This is added to every variance, so that whitening does not blow up the axes along which the photos barely vary."""
_DOUBT_WEIGHTS = (0.15, 0.8, 1.0, 0.0)
"""For each of the doubt's terms, in units of its standard deviation over the validation photos."""
_SPARED_SHARE = 0.99
"""The share of the validation views that each linear classifier leaves alone."""
_AUGMENT = Augment(backgrounds=0, distractors=0)
"""A made-up ground or drawn fruit would make pictures of real soil and other things look familiar."""


class LabelledPhotos(NamedTuple):
    pixels: Sequence[Pixels]
    targets: NDArray[np.bool_]


def fit_ood_detector(
    model: Model,
    train: LabelledPhotos,
    held_out: Sequence[Inference],
    held_out_tiles: Features,
    background: Sequence[Pixels],
) -> CentreDetector:
    """Fit the detector to views of the training photos. The held-out views and tiles set its scales.

    Pictures like those in `background`, which never show the crop, are declined.
    """
    rng = np.random.default_rng(0)
    groups, close_ups = _group_by_label(model, train, rng)
    detector = _fit_whitening(list(groups.values()))
    groups[TILE_GROUP] = embed_tiles(model, train)
    detector = _add_centres(detector, groups)

    crop = np.concatenate(list(groups.values()))
    spared = _stack_features(held_out)
    scenes = (draw_scene(model.card.input_size, TRAINING_SAMPLES, rng) for _ in range(_OUTLIER_VIEWS))
    no_crop = _embed_augmented(model, scenes, rng)
    detector = replace(
        detector,
        no_crop=_fit_classifier(crop, no_crop, spared),
        not_leaves=_fit_classifier(
            groups[TILE_GROUP], np.concatenate([_embed_not_leaves(model, train.pixels, rng), no_crop]), held_out_tiles
        ),
        leaf_counter=fit_leaf_counter(
            lambda pictures: _stack_features(map(model.infer, pictures)),
            train.pixels,
            np.concatenate([close_ups, no_crop[::2]]),
            model.card.input_size,
        ),
    )
    if background:
        augmented = _embed_augmented(model, islice(_cycle_with_crops(background, rng), _OUTLIER_VIEWS), rng)
        plain = _stack_features(map(model.infer, background))
        views = np.concatenate([augmented, np.resize(plain, augmented.shape)])
        detector = replace(detector, background=_fit_classifier(crop, views, spared, veto=True))

    task = model.card.task
    terms = [detector.measure_doubt_terms(view.outputs[POOLED], judge(view.outputs[LOGITS], task)) for view in held_out]
    return replace(detector, doubt_weights=(_DOUBT_WEIGHTS / (np.std(terms, axis=0) + 1e-3)).astype(np.float32))


def embed_tiles(model: Model, photos: LabelledPhotos) -> Features:
    """Return the features of tiles as a scan cuts them from made-up canopies. Half of those are healthy."""
    rng = np.random.default_rng(0)
    size = model.card.input_size
    is_diseased = np.asarray(photos.targets[:, model.card.task.diseases].any(axis=1))
    healthy = [photo for photo, diseased in zip(photos.pixels, is_diseased, strict=True) if not diseased]
    tiles: list[Inference] = []
    for leaves in islice(cycle([photos.pixels, healthy or photos.pixels]), _TILE_VIEWS // _TILES_PER_CANOPY):
        if rng.random() < _SCATTERED_SHARE:
            canopy = draw_canopy(leaves, (2 * size[0], 2 * size[1]), 2 / 3, rng)
        else:
            canopy = make_mosaic([leaves[row] for row in rng.integers(len(leaves), size=9)], 3, size, rng, tilt=TILT)
        canopy = change_light(canopy, _CANOPY_LIGHT, rng)
        tiles += [model.infer_tile(_random_crop(canopy, rng.uniform(0.28, 0.5), rng)) for _ in range(_TILES_PER_CANOPY)]
    return _stack_features(tiles)


def is_right(verdict: Verdict, truth: NDArray[np.bool_], task: Task) -> bool:
    """Say whether a verdict names exactly the photo's diseases."""
    diseases = {task.labels[index] for index in task.diseases if truth[index]}
    return verdict.status != "no_leaf" and set(verdict.labels) == diseases


def _group_by_label(
    model: Model, train: LabelledPhotos, rng: np.random.Generator
) -> tuple[dict[int, Features], Features]:
    """Collect each answer's examples: the photos as they are, in the field's conditions, and augmented.

    A view that the network gets wrong is left out, so that pictures like it are not trusted. Also return the features
    of the views that show one leaf alone.
    """
    count = max(len(train.pixels), _MIN_VIEWS_OF_EACH_KIND)
    conditions = [condition for name, condition in FIELD_CONDITIONS.items() if name != "turned"]
    views = [(model.infer(photo), truth) for photo, truth in zip(*train, strict=True)]
    for photo, truth in islice(cycle(zip(*train, strict=True)), count):
        views.append((model.infer(conditions[rng.integers(len(conditions))](photo)), truth))
    close_ups = _stack_features(view for view, _ in views)
    for photo, truth in islice(cycle(zip(*train, strict=True)), 2 * count):
        views.append((model.infer(augment_photo(photo, model.card.framing, _AUGMENT, rng)), truth))
    judged = [(judge(view.outputs[LOGITS], model.card.task), view, truth) for view, truth in views]
    right = [(verdict, view) for verdict, view, truth in judged if is_right(verdict, truth, model.card.task)]
    members: dict[int, list[Inference]] = {}
    for verdict, view in right or [(verdict, view) for verdict, view, _ in judged]:  # `--force` takes any model.
        members.setdefault(find_group(verdict), []).append(view)
    return {group: _stack_features(inferences) for group, inferences in members.items()}, close_ups


def _embed_not_leaves(model: Model, leaves: Sequence[Pixels], rng: np.random.Generator) -> Features:
    """Return the features of green tiles with no leaf to judge: grass, and leaves that are far too small."""
    size = model.card.input_size
    tiles = (
        draw_grass(size, rng) if number % 2 else draw_canopy(leaves, size, rng.uniform(*_FAR_ZOOMS), rng)
        for number in range(_NOT_LEAF_VIEWS)
    )
    return _stack_features(map(model.infer_tile, add_field_effects(tiles, rng)))


def _fit_whitening(groups: Sequence[Features]) -> CentreDetector:
    """Find the principal axes, and whiten them by the spread within a group. The other parts are left empty."""
    features = np.concatenate(groups).astype(np.float64)
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    scale = 1 / np.maximum(deviation, 0.1 * np.median(deviation) + 1e-3)
    standardised = (features - mean) * scale
    total_variances, axes = np.linalg.eigh(standardised.T @ standardised / len(features))
    missed = total_variances[:-_AXES]
    axes = axes[:, -_AXES:]
    within = np.concatenate([(group - group.mean(axis=0)) * scale for group in groups]) @ axes
    variances, rotation = np.linalg.eigh(within.T @ within / len(within))
    variances = np.append(variances, missed.mean() if missed.size else 0) + _VARIANCE_FLOOR
    projection = (axes @ rotation / np.sqrt(variances[:-1])).T
    empty = np.empty(0, np.float32)
    return CentreDetector(
        mean=mean.astype(np.float32),
        scale=scale.astype(np.float32),
        projection=np.ascontiguousarray(projection, np.float32),
        variances=variances.astype(np.float32),
        centres=empty,
        groups=np.empty(0, np.int16),
        no_crop=empty,
        background=empty,
        outlier=empty,
        doubt_weights=empty,
    )


def _add_centres(detector: CentreDetector, groups: dict[int, Features]) -> CentreDetector:
    """Reduce each group to its k-means centres. A label's share of them grows as the root of its examples."""
    total = sum(len(features) ** 0.5 for group, features in groups.items() if group != TILE_GROUP)
    centres, centre_groups = [], []
    for group, features in groups.items():
        whitened = np.unique((features - detector.mean) * detector.scale @ detector.projection.T, axis=0)
        wanted = _TILE_CENTRES if group == TILE_GROUP else round(_LABEL_CENTRES * len(features) ** 0.5 / total)
        count = max(1, min(wanted, len(whitened) // 4))
        centres.append(KMeans(count, n_init=1, random_state=0).fit(whitened).cluster_centers_)
        centre_groups += [group] * count
    return replace(
        detector, centres=np.concatenate(centres).astype(np.float32), groups=np.array(centre_groups, np.int16)
    )


def _fit_classifier(crop: Features, outliers: Features, spared: Features, *, veto: bool = False) -> Features:
    """Return the weights, and then the bias, of a logistic regression that is above zero for the outliers.

    Its boundary is moved to the edge of the `spared` views. That of a `veto` is only ever moved away from them.
    """
    is_outlier = np.arange(len(crop) + len(outliers)) >= len(crop)
    regression = LogisticRegression(C=0.1 if veto else 0.01, class_weight="balanced", max_iter=500)
    weights = regression.fit(np.vstack([crop, outliers]), is_outlier).coef_[0]
    bias = -np.quantile(spared @ weights, _SPARED_SHARE)
    return np.append(weights, min(bias, regression.intercept_[0]) if veto else bias).astype(np.float32)


def _embed_augmented(model: Model, pictures: Iterable[Pixels], rng: np.random.Generator) -> Features:
    return _stack_features(
        model.infer(augment_photo(picture, model.card.framing, _AUGMENT, rng)) for picture in pictures
    )


def _stack_features(inferences: Iterable[Inference]) -> Features:
    return np.stack([inference.outputs[POOLED] for inference in inferences])


def _cycle_with_crops(frames: Sequence[Pixels], rng: np.random.Generator) -> Iterator[Pixels]:
    """Yield without end each whole frame, and then a part of it such as a scan sees."""
    for frame in cycle(frames):
        yield from (frame, _random_crop(frame, 0.2 ** rng.random(), rng))


def _random_crop(frame: Pixels, share: float, rng: np.random.Generator) -> Pixels:
    """Cut out a part of the frame that has this share of each side."""
    height, width = (max(1, int(side * share)) for side in frame.shape[:2])
    y, x = rng.integers(frame.shape[0] - height + 1), rng.integers(frame.shape[1] - width + 1)
    return frame[y : y + height, x : x + width]
