"""Learning what the crop looks like to the int8 network, so that a device can tell when it sees something else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from converter.graph.ir import NO_CLIP, Graph, Node, concatenated
from converter.quantization.calibrate import Statistics
from edge.errors import DataError
from edge.vision.model import Model
from edge.vision.ood import Features, OodDetector, distance
from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.quality import find_quality_fault, measure_quality
from edge.vision.resize import resize
from edge.vision.runtime import INPUT, POOLED
from trainer.data.augment import add_noise, augment_photo, make_mosaic, relight
from trainer.recipes.schema import Augment

_MOST_CHANNELS = 640


def pooling_nodes(graph: Graph, statistics: Statistics) -> list[Node]:
    """Each tap is standardised before they are joined, since they must then share one int8 scale."""
    nodes = []
    for tap in _taps(graph):
        shape, seen = (1, 1, tap.channels), statistics[tap.name]
        spread = np.maximum(seen.between_photos, 0.2 * np.median(seen.between_photos) + 1e-6)
        mean = Node(f"{tap.name}/mean", "mean", (tap.name,), shape)
        kernel = (1 / spread).reshape(1, 1, 1, -1)
        nodes += [
            mean,
            Node(f"{tap.name}/standard", "depthwise", (mean.name,), shape, kernel, -seen.mean / spread),
        ]
    if len(nodes) == 2:
        return [nodes[0], replace(nodes[1], name=POOLED)]
    return [*nodes, *concatenated(POOLED, nodes[1::2])]


def _taps(graph: Graph) -> list[Node]:
    """An even spread of the coarsest maps that convolutions read: a MobileNet's bottlenecks, if it has them."""
    read = [node.inputs[0] for node in graph.weighted if node.op == "conv" and graph[node.inputs[0]].cells > 1]
    maps = [graph[name] for name in dict.fromkeys(read) if name != INPUT] or [graph.weighted[0]]
    coarsest = [node for node in maps if graph.stride(node.name) == graph.stride(maps[-1].name)]
    candidates = [node for node in coarsest if node.clip == NO_CLIP and node.op in ("conv", "add")] or coarsest
    for count in range(len(candidates), 0, -1):
        taps = [candidates[round(at)] for at in np.linspace(0, len(candidates) - 1, count)]
        if sum(tap.channels for tap in taps) <= _MOST_CHANNELS:
            break
    return taps


_WIDEST = 16 / 9
Change = Callable[[Pixels, np.random.Generator], Pixels]

CAMERA_CHANGES: dict[str, Change] = {
    "warm": lambda pixels, _: relight(pixels, gains=(1.15, 1, 0.85)),
    "cold": lambda pixels, _: relight(pixels, gains=(0.85, 1, 1.15)),
    "one stop over": lambda pixels, _: relight(pixels, stops=1),
    "one stop under": lambda pixels, _: relight(pixels, stops=-1),
    "noise": lambda pixels, rng: add_noise(pixels, 8, rng),
    "JPEG 50": lambda pixels, _: read_photo(encode_jpeg(pixels, quality=50)),
}
"""A model must go on answering through each of these."""


def window(frame: Pixels, smallest: float, rng: np.random.Generator) -> Pixels:
    """A part of the frame, from `smallest` of each side up to all of it, and up to 16:9 wider or taller."""
    stretch = _WIDEST ** rng.uniform(-0.5, 0.5)
    shares = np.minimum(smallest ** rng.random() * np.array([stretch, 1 / stretch]), 1)
    height, width = (shares * frame.shape[:2]).astype(int).clip(1)
    y, x = (rng.integers(whole - part + 1) for whole, part in zip(frame.shape, (height, width), strict=False))
    return frame[y : y + height, x : x + width]


def pulled_back(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """The photo from up to twice as far, with its own background drawn out around it and unevenly lit."""
    height, width = leaf.shape[:2]
    spare = (np.array([height, height, width, width]) * rng.uniform(0.1, 0.5) * rng.uniform(0.5, 1.5, 4)).astype(int)
    framed = resize(np.pad(leaf, (*spare.reshape(2, 2), (0, 0)), "edge"), (width, height))
    light = cv2.resize(rng.uniform(0.6, 1.1, (3, 3)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.convertScaleAbs(framed * light[..., None]))


def impostor(leaf: Pixels, rng: np.random.Generator) -> Pixels:
    """The leaf as another plant's might be: duller, of another hue, or with other edges and veins."""
    kind = rng.integers(5)
    if kind < 2:
        height, width = leaf.shape[:2]
        bumps = rng.integers(6, 20)
        shifts = rng.normal(0, rng.uniform(0.02, 0.05) * max(height, width), (bumps, bumps, 2))
        places = cv2.resize(shifts, (width, height), interpolation=cv2.INTER_CUBIC) + np.mgrid[:width, :height].T
        return np.asarray(
            cv2.remap(leaf, places.astype(np.float32), np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        )
    hue, saturation, value = cv2.split(cv2.cvtColor(leaf, cv2.COLOR_RGB2HSV_FULL))
    if kind < 4:
        saturation = cv2.convertScaleAbs(saturation, alpha=rng.uniform(0.2, 0.5))
    else:
        hue = hue + np.uint8(rng.choice([-1, 1]) * rng.integers(30, 85) % 256)
    return np.asarray(cv2.cvtColor(cv2.merge([hue, saturation, value]), cv2.COLOR_HSV2RGB_FULL))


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
