"""Data augmentation: random changes to a training photo, like those that a field camera makes."""

import math
from collections.abc import Callable

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.vision.framing import Framing
from edge.vision.photo import Pixels, Size, encode_jpeg, read_photo
from edge.vision.resize import resize
from trainer.data.canopy import make_mosaic
from trainer.data.distractors import add_distractors
from trainer.data.lighting import DUSK_GAINS, add_haze, add_noise, add_shadow, relight
from trainer.data.synthetic import draw_ground, draw_smooth_noise
from trainer.recipes.schema import Augment

_MAX_TILT_DEGREES = 20
"""The most that a photo is rotated beyond whole quarter turns, since a tilt cuts off its corners."""
_MAX_CROSSWISE_ASPECT = 1.8
_FAR_ZOOMS = (0.45, 0.85)
"""The smallest and the largest size of a photo that is seen from farther away."""
_SMEARED_BORDER_PROBABILITY = 0.2
"""How often the edge of a near photo is drawn out, and not mirrored. A far photo's is more often drawn out than not."""
_MOSAIC_PROBABILITY = 0.15
"""How often a photo that is set among neighbours goes into a mosaic, and is not shown as a tile of a scan."""
_MOSAIC_NEIGHBOURS = 4
_TILE_NEIGHBOURS = 3
_TILE_ZOOMS = (0.6, 1.2)
_TILE_GAP_PROBABILITY = 0.1
_MAX_HEALTHY_TILE_SHIFT = 0.5
_MAX_DISEASED_TILE_SHIFT = 0.25
"""A share of the photo. Any part of a healthy one is healthy, but a diseased one must keep its lesions in the tile."""
_MASK_SIDE_PIXELS = 64
_MAX_GROUND_CHROMA = 7
"""A ground is plain if most of the photo's edge is within this distance of one colour, in CIELAB's a and b."""
_MIN_LEAF_CHROMA = 10


def augment_photo(
    pixels: Pixels,
    framing: Framing,
    config: Augment,
    rng: np.random.Generator,
    read_neighbour: Callable[[], Pixels] | None = None,
    *,
    is_healthy: bool = False,
) -> Pixels:
    """Warp a photo to the network's input size, then relight and degrade it, all at random.

    `read_neighbour` returns another photo to set beside this one. It must show no disease that this one lacks.
    """
    if rng.random() < config.backgrounds:
        pixels = _replace_plain_ground(pixels, rng)
    if read_neighbour and rng.random() < config.neighbours:
        if rng.random() < _MOSAIC_PROBABILITY:
            pixels = _place_in_mosaic(pixels, read_neighbour, framing.size, rng)
        else:
            max_shift = _MAX_HEALTHY_TILE_SHIFT if is_healthy else _MAX_DISEASED_TILE_SHIFT
            pixels = _cut_scan_tile(pixels, read_neighbour, framing.size, max_shift, rng)
    elif rng.random() < config.far:
        pixels = _move_away(pixels, framing, config, rng)
    else:
        smeared = framing.fit == "pad" and rng.random() < _SMEARED_BORDER_PROBABILITY
        pixels = _warp(pixels, framing, config, rng, border=cv2.BORDER_REPLICATE if smeared else cv2.BORDER_REFLECT)
    if rng.random() < config.distractors:
        pixels = add_distractors(pixels, rng)
    return degrade(change_light(pixels, config, rng), config, rng)


def change_light(pixels: Pixels, config: Augment, rng: np.random.Generator) -> Pixels:
    if rng.random() < config.shadow:
        pixels = add_shadow(pixels, _draw_shade((pixels.shape[1], pixels.shape[0]), rng), rng.uniform(0.3, 0.7))
    # The draws are triangular, because most frames are lit nearly right and only a few are far off.
    ranges = np.array([config.exposure, config.white_balance, config.white_balance, config.contrast])
    stops, red, blue, contrast = rng.triangular(-1, 0, 1, 4) * 1.3 * ranges
    if rng.random() < config.dusk:
        strength = rng.uniform(0.4, 1.2)
        red = red / 2 + strength * (DUSK_GAINS[0] - 1)
        blue = blue / 2 + strength * (DUSK_GAINS[2] - 1)
    pixels = relight(pixels, stops=stops, gains=(1 + red, 1, 1 + blue), contrast=1 + contrast)
    if rng.random() < config.haze:
        pixels = add_haze(pixels, rng.uniform(0.15, 0.6), rng.uniform(170, 255))
    return pixels


def _draw_shade(size: Size, rng: np.random.Generator) -> NDArray[np.floating]:
    """Draw a shadow over about half of the picture. Its edge is straight or wavy, and sharp or soft."""
    width, height = size
    angle = rng.uniform(0, 2 * math.pi) if rng.random() < 0.7 else rng.integers(4) * math.pi / 2
    across = np.linspace(-0.5, 0.5, width, dtype=np.float32)
    down = np.linspace(-0.5, 0.5, height, dtype=np.float32)[:, None]
    depth = across * math.cos(angle) + down * math.sin(angle) + rng.uniform(-0.25, 0.25)
    if rng.random() < 0.3:
        depth += 0.2 * draw_smooth_noise(size, 5, rng)
    sharpness = math.exp(rng.uniform(2, 7))
    return np.clip(depth * sharpness + 0.5, 0, 1)


def degrade(pixels: Pixels, config: Augment, rng: np.random.Generator) -> Pixels:
    if rng.random() < config.blur:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.3) * min(pixels.shape[:2]) / 224))
    elif rng.random() < config.sharpen:
        amount = rng.uniform(0.3, 1)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0))
    if rng.random() < config.noise:
        pixels = add_noise(pixels, rng.uniform(2, 10), rng)
    if rng.random() < config.jpeg:
        pixels = read_photo(encode_jpeg(pixels, quality=int(rng.integers(40, 90))))
    return pixels


def _replace_plain_ground(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Put a leaf that lies on a plain ground, such as paper, on a made-up one. Any other photo stays as it is."""
    small = resize(pixels, (_MASK_SIDE_PIXELS, _MASK_SIDE_PIXELS))
    chroma = cv2.cvtColor(small, cv2.COLOR_RGB2LAB)[..., 1:].astype(np.float32)
    edge = np.concatenate([chroma[0], chroma[-1], chroma[:, 0], chroma[:, -1]])
    ground = np.median(edge, axis=0)
    if np.quantile(np.linalg.norm(edge - ground, axis=1), 0.85) > _MAX_GROUND_CHROMA:
        return pixels
    coloured = (np.linalg.norm(chroma - ground, axis=2) > _MIN_LEAF_CHROMA).astype(np.uint8)
    coloured = np.asarray(cv2.morphologyEx(coloured, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
    if coloured.mean() < 0.1:
        return pixels
    # The convex hull keeps the grey and brown lesions at the leaf's edge, which look like the ground.
    hull = cv2.fillConvexPoly(np.zeros_like(coloured), cv2.convexHull(cv2.findNonZero(coloured)), (255,))
    size = (pixels.shape[1], pixels.shape[0])
    return np.where(cv2.resize(hull, size)[..., None] > 100, pixels, draw_ground(size, rng))


def _move_away(pixels: Pixels, framing: Framing, config: Augment, rng: np.random.Generator) -> Pixels:
    """Show the photo from farther away. Around it lies a made-up ground, its mirror image, or its edge drawn out."""
    zoom = rng.uniform(*_FAR_ZOOMS)
    config = msgspec.structs.replace(config, zoom_out=config.zoom_out / 3, shift=config.shift + (1 - zoom) / 4)
    surround = rng.random()
    if surround < config.backgrounds:
        return _warp(pixels, framing, config, rng, zoom=zoom, background=draw_ground(framing.size, rng))
    border = cv2.BORDER_REFLECT if surround > 0.75 else cv2.BORDER_REPLICATE
    return _warp(pixels, framing, config, rng, zoom=zoom, border=border)


def _place_in_mosaic(
    pixels: Pixels, read_neighbour: Callable[[], Pixels], size: Size, rng: np.random.Generator
) -> Pixels:
    """Show the photo as a few leaves among many, as a distant camera would see it."""
    columns = int(rng.integers(2, 4))
    repeats = int(rng.integers(columns - 1, columns + 1))
    neighbours = [read_neighbour() for _ in range(_MOSAIC_NEIGHBOURS)]
    leaves = [pixels] * repeats
    leaves += [neighbours[index % _MOSAIC_NEIGHBOURS] for index in range(columns**2 - repeats)]
    shuffled = [leaves[index] for index in rng.permutation(len(leaves))]
    cell = (3 * size[0] // 2 // columns, 3 * size[1] // 2 // columns)
    return resize(make_mosaic(shuffled, columns, cell, rng), size)


def _cut_scan_tile(
    pixels: Pixels, read_neighbour: Callable[[], Pixels], size: Size, max_shift: float, rng: np.random.Generator
) -> Pixels:
    """Show the photo as a tile of a scan does: off centre, among parts of its neighbours."""
    tile = np.array(size)
    neighbours = [read_neighbour() for _ in range(_TILE_NEIGHBOURS)]
    frame = draw_ground(size, rng) if rng.random() < 0.5 else resize(neighbours[0], size)
    step = tile * np.exp(rng.uniform(*np.log(_TILE_ZOOMS)) + rng.uniform(-0.12, 0.12, 2))
    centre = tile / 2 + step * rng.uniform(-max_shift, max_shift, 2)
    places = [(column, row) for column in (-1, 0, 1) for row in (-1, 0, 1) if (column, row) != (0, 0)]
    for index, place in enumerate([*rng.permutation(places), (0, 0)]):
        is_neighbour = index < len(places)
        if is_neighbour and rng.random() < _TILE_GAP_PROBABILITY:
            continue
        leaf = neighbours[index % _TILE_NEIGHBOURS] if is_neighbour else pixels
        jitter = rng.uniform(-0.08, 0.08, 2) * is_neighbour
        _paste(leaf, frame, centre + step * (place + jitter), step * rng.uniform(0.95, 1.1, 2), rng)
    return frame


def _paste(leaf: Pixels, frame: Pixels, centre: NDArray, size: NDArray, rng: np.random.Generator) -> None:
    """Lay a photo on the frame, flipped and turned at random. What falls outside the frame is cut off."""
    corner = np.round(centre - size / 2).astype(int)
    width, height = size.astype(int).tolist()
    left, top = np.maximum(corner, 0)
    right, bottom = np.minimum(np.add(corner, (width, height)), frame.shape[1::-1])
    if left < right and top < bottom:
        is_square = leaf.shape[0] == leaf.shape[1]
        leaf = np.asarray(cv2.transpose(leaf)) if is_square and rng.random() < 0.5 else leaf
        leaf = resize(leaf, (width, height))
        leaf = np.asarray(cv2.flip(leaf, int(rng.integers(-1, 2)))) if rng.random() < 0.75 else leaf
        frame[top:bottom, left:right] = leaf[top - corner[1] : bottom - corner[1], left - corner[0] : right - corner[0]]


def _warp(
    pixels: Pixels,
    framing: Framing,
    config: Augment,
    rng: np.random.Generator,
    *,
    zoom: float = 1.0,
    border: int = cv2.BORDER_REFLECT,
    background: Pixels | None = None,
) -> Pixels:
    """Rotate, zoom, stretch, flip and shift a photo at random, from where the device would put it in the input.

    Beyond the photo's edges lies `background`, if there is one, or else what OpenCV's `border` mode puts there.
    """
    width, height = framing.size
    # A leaf may lie across a photo. That shrinks it in a wide input, so it is shown less often, and never as a sliver.
    may_lie_across = framing.fit == "pad" and max(width, height) <= _MAX_CROSSWISE_ASPECT * min(width, height)
    quarter_turns = width == height or (may_lie_across and rng.random() < 0.5)
    turns, tilt = _draw_rotation(config.rotation, rng, quarter_turns=quarter_turns)
    pixels = np.ascontiguousarray(np.rot90(pixels, framing.choose_turns(pixels) + turns))
    target_size = np.array(framing.size, float)
    step = np.array(pixels.shape[1::-1]) / target_size  # The photo's pixels for each of the input's, across and down.
    if framing.fit == "pad":
        step[:] = step.max()
    step *= _draw_span(config, rng) / zoom

    if step.min() > 1.5:  # A warp would skip pixels, where the device averages them.
        reduced_size = np.maximum(np.round(np.array(pixels.shape[1::-1]) * 1.25 / step), 1)
        step *= reduced_size / pixels.shape[1::-1]
        pixels = resize(pixels, (int(reduced_size[0]), int(reduced_size[1])))
    source_size = np.array(pixels.shape[1::-1], float)

    mirror = rng.choice([-1, 1], 2) if config.flips else np.ones(2)
    centre = (source_size - 1) / 2 + source_size * rng.uniform(-config.shift, config.shift, 2)
    linear = np.diag(step * mirror) @ [[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]]
    target_to_source = np.column_stack([linear, centre - linear @ (target_size - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if background is not None:
        border = cv2.BORDER_TRANSPARENT
    return np.asarray(cv2.warpAffine(pixels, target_to_source, framing.size, background, flags, border))


def _draw_rotation(max_degrees: float, rng: np.random.Generator, *, quarter_turns: bool) -> tuple[int, float]:
    """Draw a rotation, as a number of quarter turns and a tilt in radians. Without `quarter_turns` that is even."""
    degrees = rng.uniform(-max_degrees, max_degrees)
    step = 90 if quarter_turns else 180
    whole_degrees = step * round(degrees / step)
    largest_tilt = min(step / 2, max_degrees)
    tilt = degrees - whole_degrees
    if largest_tilt > _MAX_TILT_DEGREES:  # Squared, so that the common case of an untilted photo is common here too.
        tilt = math.copysign(_MAX_TILT_DEGREES * (tilt / largest_tilt) ** 2, tilt)
    return whole_degrees // 90, math.radians(tilt)


def _draw_span(config: Augment, rng: np.random.Generator) -> NDArray[np.floating]:
    """Draw how much of the photo's width and height the frame takes in. Above 1 it zooms out."""
    log_zooms = rng.uniform(np.log(1 - config.zoom_in), np.log(1 + config.zoom_out), 2)
    span = np.exp(log_zooms @ [[0.8, 0.2], [0.2, 0.8]])  # Mixed, so that the two axes tend to zoom together.
    stretch = (1 + config.stretch) ** (rng.random() ** 3)
    # Most of the stretch comes from taking in more along one axis, which cuts off no lesion.
    return np.asarray(span * rng.permutation([stretch**0.65, stretch**-0.35]))
