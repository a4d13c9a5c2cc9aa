"""Fitting the linear probe that tells from one inference how many leaves lie across a picture."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from sklearn.linear_model import Ridge

from edge.vision.ood import Features
from edge.vision.photo import Pixels, Size
from trainer.data.augment import change_light, degrade
from trainer.data.canopy import draw_canopy, put_before_canopy
from trainer.data.distractors import add_distractors
from trainer.recipes.schema import Augment

_CANOPIES = 600
_LEAVES_ACROSS = (1.3, 12)
_CLOSE_UPS_BEFORE_CANOPIES = 150
_RIDGE = 300.0
_AUGMENT = Augment(shadow=0.1, haze=0.1, blur=0.4, distractors=0.2)


def fit_leaf_counter(
    extract: Callable[[Iterable[Pixels]], Features], leaves: Sequence[Pixels], single: Features, size: Size
) -> Features:
    """Return the weights, and then the bias, of a ridge regression to the logarithm of the leaves across a picture.

    `extract` gives standardised features of pictures, with a network whose input has this `size`. `single` holds those
    of pictures that are to be judged whole: close-ups, and pictures with no crop.
    """
    rng = np.random.default_rng(0)
    log_counts = rng.uniform(math.log(_LEAVES_ACROSS[0]), math.log(_LEAVES_ACROSS[1]), _CANOPIES)
    canopies = (draw_canopy(leaves, size, math.exp(-log_count), rng) for log_count in log_counts)
    close_ups = (put_before_canopy(leaves, size, rng) for _ in range(_CLOSE_UPS_BEFORE_CANOPIES))
    made_up = extract(add_field_effects(chain(canopies, close_ups), rng))
    features = np.vstack([made_up, single])
    targets = np.pad(log_counts, (0, len(features) - _CANOPIES))
    weights = np.where(np.arange(len(features)) < len(made_up), 1, len(made_up) / len(single))
    regression = Ridge(_RIDGE).fit(features, targets, weights)
    return np.append(regression.coef_, regression.intercept_).astype(np.float32)


def add_field_effects(pictures: Iterable[Pixels], rng: np.random.Generator) -> Iterator[Pixels]:
    """Give each made-up picture a field's light and objects, and a camera's softness."""
    for picture in pictures:
        with_objects = add_distractors(picture, rng) if rng.random() < _AUGMENT.distractors else picture
        yield degrade(change_light(with_objects, _AUGMENT, rng), _AUGMENT, rng)
