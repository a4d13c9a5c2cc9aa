"""Learning what the crop looks like to the int8 network, so that a device can tell when it sees something else."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice

import numpy as np
from sklearn.linear_model import LogisticRegression

from converter.views import CAMERA_CHANGES, impostor, pulled_back, window
from edge.errors import DataError
from edge.vision.familiarity import Features, OodDetector, distance
from edge.vision.network import Model
from edge.vision.photo import Pixels
from edge.vision.quality import find_quality_fault, measure_quality
from edge.vision.resize import resize
from edge.vision.runtime import POOLED
from trainer.augment import augment_photo
from trainer.canopy import make_mosaic
from trainer.recipe import Augment

_FIT_VIEWS, _LIMIT_VIEWS = 900, 240
_AXES = 32
_KEPT, _KEPT_CANOPIES = 0.975, 0.9
"""The share of held-out views that a scene's limit takes in."""
_FEW_PHOTOS = 6
"""A limit from n photos is widened by this / n: a few are unlikely to show the whole range."""
_TILTS = (0.6, 1.2)
"""How much looking like an impostor, and like the background pictures, counts beside the distance itself."""
FEWEST_FRAMES = 6


def fit_familiarity(
    network: Model,
    train: Sequence[Pixels],
    val: Sequence[Pixels],
    field: Sequence[Pixels],
    background: Sequence[Pixels],
) -> OodDetector:
    """Scenes for close-ups, for views of a canopy, and for the frames of `field`; `background` is never the crop."""
    views = _Views(network)
    count = min(_FIT_VIEWS, 4 * len(train))
    changed = (change(image, views.rng) for image, change in zip(val, cycle(CAMERA_CHANGES.values())))
    reframed = (window(image, 0.75, views.rng) for image in val)
    close = views.features(views.varied((window(image, 0.7, views.rng) for image in cycle(train)), count))
    checked = views.features(chain(val, changed, reframed))
    wide = views.features(views.canopies(list(views.varied(train, count // 4)), count * 2 // 3))
    impostors = views.features(views.varied((impostor(image, views.rng) for image in cycle(train)), count // 2))
    others = [impostors]
    if background:
        others.append(views.features(views.varied(views.with_parts(background), count)))
    scenes = [
        _scene(close, others, checked, _KEPT, len(val)),
        _scene(wide, others, views.features(views.canopies(val, _LIMIT_VIEWS)), _KEPT_CANOPIES, len(val)),
    ]
    if field:
        usable = [frame for frame in field if views.is_usable(frame)]
        if len(usable) < FEWEST_FRAMES:
            raise DataError(f"--field needs at least {FEWEST_FRAMES} frames that are not dark, blurred or too small")
        fitted = views.features(views.varied(views.with_parts(usable[::2]), count))
        held = views.features(islice(views.with_parts(usable[1::2]), _LIMIT_VIEWS))
        scenes.append(_scene(fitted, others, held, _KEPT, len(usable)))
        close, checked = np.concatenate([close, fitted]), np.concatenate([checked, held])
    veto = np.empty(0, np.float32)
    if background:
        veto = _line(np.concatenate([close, wide]), others[-1])
        veto[-1] -= max(0, np.quantile(checked @ veto[:-1] + veto[-1], 0.995))  # The crop itself is spared first.
    return OodDetector(np.stack(scenes), veto)


class _Views:
    def __init__(self, network: Model) -> None:
        self._network, self._size = network, network.card.input_size
        self.rng = np.random.default_rng(0)

    def features(self, views: Iterable[Pixels]) -> Features:
        return np.stack([self._network.look(view).outputs[POOLED] for view in views])

    def varied(self, images: Iterable[Pixels], count: int) -> Iterator[Pixels]:
        return (augment_photo(image, self._size, Augment(), self.rng) for image in islice(cycle(images), count))

    def canopies(self, leaves: Sequence[Pixels], count: int) -> Iterator[Pixels]:
        """From part of one leaf to nine leaves, and single leaves from further away."""
        for view in range(count):
            if view % 10 == 0:
                frame = make_mosaic(
                    [leaves[at] for at in self.rng.integers(len(leaves), size=9)], 3, self._size, self.rng
                )
            yield window(frame, 0.28, self.rng) if view % 3 else pulled_back(leaves[view // 3 % len(leaves)], self.rng)

    def with_parts(self, frames: Sequence[Pixels]) -> Iterator[Pixels]:
        """Without end: each whole frame, and a part of it such as a scan sees."""
        for frame in cycle(frames):
            yield from (frame, window(frame, 0.2, self.rng))

    def is_usable(self, frame: Pixels) -> bool:
        quality = measure_quality(resize(frame, self._size))
        return find_quality_fault(quality, frame.shape[0] * frame.shape[1], self._network.card.checks) is None


def _scene(fitted: Features, others: Sequence[Features], checked: Features, kept: float, photos: int) -> Features:
    """A Gaussian that is wide along its main axes and round across the rest, scaled so that its limit is 1."""
    mean, spread = fitted.mean(axis=0), fitted.std(axis=0)
    scale = 1 / np.maximum(spread, 0.1 * np.median(spread) + 1e-3)
    offsets = (fitted - mean) * scale
    _, singular, directions = np.linalg.svd(offsets, full_matrices=False)
    variances, count = singular**2 / len(fitted) + 1e-6, min(_AXES, len(mean) // 2, len(fitted) // 4)
    rest = variances[count:].sum() / (len(mean) - count)
    axes = np.zeros((1 + _AXES, len(mean)))
    axes[1 : count + 1] = directions[:count] * np.sqrt(1 - rest / np.maximum(variances[:count], rest))[:, None]

    def distances() -> Features:
        return np.array([distance(row, mean, scale, axes.astype(np.float32)) for row in checked]) + 1e-6

    usual = np.log(distances()).std()
    for other, weight in zip(others, _TILTS, strict=False):
        tilt = _line(offsets, (other - mean) * scale)[:-1]
        axes[0] += tilt * weight * usual / ((checked * scale @ tilt).std() + 1e-6)
    limit = np.sqrt(np.quantile(distances(), kept) * (1 + _FEW_PHOTOS / photos))
    axes[0] *= limit
    return np.vstack([mean, scale / limit, axes]).astype(np.float32)


def _line(inside: Features, outside: Features) -> Features:
    """Weights, then a bias, that are above zero outside."""
    sides = np.arange(len(inside) + len(outside)) >= len(inside)
    line = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500).fit(np.vstack([inside, outside]), sides)
    return np.append(line.coef_[0], line.intercept_[0]).astype(np.float32)
