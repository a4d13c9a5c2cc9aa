"""Drawing the things that a mounted camera sees among the leaves: fruit, flowers, posts, branches and fingers.

A network that has only seen close-ups takes any red or brown patch for a lesion. Shown these beside leaves of every
label, it learns that they say nothing about the leaf.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import Pixels

_FRUIT_COLOURS = ((190, 45, 45), (215, 130, 115), (205, 205, 130), (225, 140, 40), (150, 185, 90), (90, 45, 70))
_PETAL_COLOURS = ((240, 240, 235), (240, 215, 60), (225, 160, 200), (150, 110, 200))
_POLE_COLOURS = ((205, 205, 200), (120, 95, 75), (70, 60, 55), (200, 150, 125), (125, 80, 60))
"""Concrete, wood, dark bark, and light and dark skin."""
_MAX_OBJECTS = 3


def add_distractors(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Return a copy of the photo with a few objects on it. They keep off the middle, where the leaf is."""
    pixels = pixels.copy()
    size = np.array(pixels.shape[1::-1])
    for _ in range(rng.integers(1, _MAX_OBJECTS + 1)):
        angle = rng.uniform(0, 2 * math.pi)
        outward = np.array([math.cos(angle), math.sin(angle)])
        centre = size * (0.5 + outward * rng.uniform(0.3, 0.55))
        kind = rng.random()
        if kind < 0.55:
            draw_fruit(pixels, centre, size.min() * rng.uniform(0.06, 0.2), rng)
        elif kind < 0.7:
            draw_flower(pixels, centre, size.min() * rng.uniform(0.06, 0.14), rng)
        else:
            along = angle + math.pi / 2 + rng.normal(0, 0.25)
            draw_pole(pixels, centre, along, size.min() * rng.uniform(0.01, 0.08), rng)
    return pixels


def draw_fruit(pixels: Pixels, centre: NDArray, radius: float, rng: np.random.Generator) -> None:
    """Draw a glossy ball, whose colour turns from one to another across it."""
    left, top = np.maximum(centre - radius, 0).astype(int)
    patch = pixels[top : max(top, int(centre[1] + radius) + 1), left : max(left, int(centre[0] + radius) + 1)]
    rows, columns = np.indices(patch.shape[:2], np.float32)
    x = (columns + left - centre[0]) / radius
    y = (rows + top - centre[1]) / radius * rng.uniform(1, 1.2)
    light_x, light_y = rng.uniform(-0.5, 0.5, 2)
    from_light = (x - light_x) ** 2 + (y - light_y) ** 2
    ripe, unripe = rng.choice(_FRUIT_COLOURS, 2) + rng.normal(0, 12, (2, 3))
    blush = np.clip(0.5 + x * rng.uniform(-1, 1) + y * rng.uniform(-1, 1), 0, 1)[..., None]
    shading = (1.1 - rng.uniform(0.1, 0.35) * from_light)[..., None]
    gloss = rng.uniform(0, 90) * np.exp(-20 * from_light)[..., None]
    colours = (unripe + blush * (ripe - unripe)) * shading + gloss
    opacity = np.clip((1 - np.hypot(x, y)) * radius / 1.5, 0, 1)[..., None]
    patch[:] = np.clip(patch + opacity * (colours - patch), 0, 255)


def draw_flower(pixels: Pixels, centre: NDArray, radius: float, rng: np.random.Generator) -> None:
    colour = rng.choice(_PETAL_COLOURS)
    axes = (round(radius * 0.5), round(radius * rng.uniform(0.2, 0.4)))
    for degrees in np.linspace(0, 360, rng.integers(4, 8), endpoint=False) + rng.uniform(0, 360):
        x, y = centre + radius * 0.55 * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
        shade = (colour * rng.uniform(0.8, 1.05)).tolist()
        cv2.ellipse(pixels, (round(x), round(y)), axes, degrees, 0, 360, shade, cv2.FILLED, cv2.LINE_AA)
    cv2.circle(pixels, centre.astype(int).tolist(), round(radius / 6), (215, 180, 50), cv2.FILLED, cv2.LINE_AA)


def draw_pole(pixels: Pixels, centre: NDArray, angle: float, radius: float, rng: np.random.Generator) -> None:
    """Draw a round bar through `centre`: a post, a branch or a wire, or a finger if it ends inside the picture."""
    direction = np.array([math.cos(angle), math.sin(angle)]) * max(pixels.shape)
    start = (centre - direction).astype(int).tolist()
    end = (centre + direction * rng.choice([0.1, 1])).astype(int).tolist()
    colour = rng.choice(_POLE_COLOURS) + rng.normal(0, 8, 3)
    for share in (1, 0.8, 0.55, 0.3):  # Each narrower line is lighter, which makes the bar look round.
        shade = (colour * (1.2 - 0.45 * share)).tolist()
        cv2.line(pixels, start, end, shade, max(1, round(2 * radius * share)), cv2.LINE_AA)
