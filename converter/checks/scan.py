"""Fitting a scan's limits on mosaics, so that a frame's many leaves do not multiply false alarms."""

import math
from collections.abc import Sequence
from itertools import cycle, islice

import msgspec
import numpy as np

from edge.vision.card import Checks
from edge.vision.model import Model
from edge.vision.photo import Pixels
from edge.vision.places import examine_places, survey_frame
from edge.vision.scan import TILE_MARGIN
from trainer.data.canopy import make_mosaic
from trainer.data.lighting import relight

_HEALTHY_MOSAICS = 140
"""False alarms come from a few photos, so a smaller number of mosaics often misses them."""
_DISEASED_MOSAICS = 70
_OUTBREAK_MOSAICS = 16
_MOSAIC_COLUMNS = 4
_MOSAIC_ROWS = 3
_MOSAIC_TILES = 9
_MIN_PHOTOS_PER_CLASS = 5
_FALSE_ALARM_SHARE = 0.015
_MISSED_SHARE = 0.04
_UNSURE_SHARE = 0.15
"""The share of healthy mosaics that may be declined, to keep faint and untaught diseases from passing for healthy."""
_MIN_HEALTHY_MARGIN = 0.0
_FAMILIAR_SHARE = 0.97
_CANOPY_DISTANCE_MARGIN = 1.04
_UNFITTED_THRESHOLD = 2.0


def fit_scan_limits(
    model: Model, healthy: Sequence[Pixels], diseased: Sequence[Pixels], trained_healthy: Sequence[Pixels]
) -> Checks:
    """Return the model's checks with a scan's limits fitted, on mosaics of validation photos.

    False alarms come from rare healthy photos, of which validation has too few, so the `trained_healthy` ones fill
    half of the healthy mosaics. A place is diseased above the margin that 1.5% of those reach. The threshold is raised
    as long as it misses only 4% of the diseased leaves, because other healthy leaves will look worse than these few.
    """
    checks = model.card.checks
    if min(len(healthy), len(diseased), len(trained_healthy)) < _MIN_PHOTOS_PER_CLASS:
        # With nothing to fit on, divide each place's odds by the number of tiles, as a Bonferroni correction does.
        return msgspec.structs.replace(checks, tile_offset=_UNFITTED_THRESHOLD, tile_offset_slope=1.0)

    rng = np.random.default_rng(0)
    pools = islice(cycle([healthy, trained_healthy]), _HEALTHY_MOSAICS)
    false_alarms = [_scan_mosaic(model, pool, [], rng)[0] for pool in pools]
    added = islice(cycle(rng.permutation(len(diseased))), _DISEASED_MOSAICS)
    findings, distances = zip(*(_scan_mosaic(model, healthy, [diseased[row]], rng) for row in added), strict=True)
    outbreaks = [_scan_mosaic(model, diseased, [], rng)[1] for _ in range(_OUTBREAK_MOSAICS)]
    canopy_distance = max(np.quantile(part, _FAMILIAR_SHARE, method="higher") for part in (distances, outbreaks))
    usual, rare = np.quantile(false_alarms, [1 - _UNSURE_SHARE, 1 - _FALSE_ALARM_SHARE]).tolist()
    faintest, faint, typical = np.quantile(findings, [_MISSED_SHARE / 2, _MISSED_SHARE, 0.5]).tolist()
    threshold = max(rare, faint, 0.0)
    # If the healthy margins have an exponential tail, the largest of n grows as its scale times ln(n).
    slope = (rare - usual) / math.log(_UNSURE_SHARE / _FALSE_ALARM_SHARE) / 2
    return msgspec.structs.replace(
        checks,
        max_canopy_distance=round(min(float(canopy_distance) * _CANOPY_DISTANCE_MARGIN, 1.0), 3),
        tile_offset=round(threshold - slope * math.log(_MOSAIC_TILES), 3),
        tile_offset_slope=round(slope, 3),
        # Logits level off, so an ever higher threshold would end up finding nothing.
        max_tile_offset=round(max(threshold, (threshold + typical) / 2), 3),
        max_healthy_margin=round(max(min(usual, faintest), _MIN_HEALTHY_MARGIN), 3),
    )


def _scan_mosaic(
    model: Model, pool: Sequence[Pixels], added: list[Pixels], rng: np.random.Generator
) -> tuple[float, float]:
    """Scan the `added` leaves among others from `pool`. Return the highest margin, and the frame's distance."""
    count = _MOSAIC_COLUMNS * _MOSAIC_ROWS
    leaves = added + [pool[index] for index in rng.integers(len(pool), size=count - len(added))]
    shuffled = [leaves[index] for index in rng.permutation(count)]
    frame = make_mosaic(shuffled, _MOSAIC_COLUMNS, model.card.input_size, rng)
    warmth = rng.triangular(0.85, 1, 1.2)
    frame = relight(frame, stops=rng.triangular(-0.8, 0, 0.6), gains=(warmth, 1, 1 / warmth))
    survey = survey_frame(model, frame, TILE_MARGIN / _MOSAIC_ROWS * rng.uniform(0.85, 1.15))
    places = examine_places(model, frame, survey, math.inf)
    return max((place.margin for place in places if place.shows_crop), default=_MIN_HEALTHY_MARGIN), survey.distance
