"""Fitting a scan's limits on mosaics, so that a frame's many leaves do not multiply false alarms."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import msgspec
import numpy as np

from converter.checks.ood import TILT
from edge.vision.card import Checks
from edge.vision.model import Model
from edge.vision.photo import Pixels
from edge.vision.places import examine_places, survey_frame
from edge.vision.scan import TILE_MARGIN, measure_usual_doubt
from trainer.data.canopy import make_mosaic
from trainer.data.lighting import relight

_HEALTHY_MOSAICS = 140
"""False alarms come from a few photos, so a smaller number of mosaics often misses them."""
_DISEASED_MOSAICS = 70
_OUTBREAKS = 20
_CLEAR_OUTBREAK_SHARE = 0.9
_MOSAIC_COLUMNS = 4
_MOSAIC_ROWS = 3
_MOSAIC_TILES = 9
_MIN_PHOTOS_PER_CLASS = 5
_FALSE_ALARM_SHARE = 0.015
_MISSED_SHARE = 0.03
_DOUBTED_SHARE = 0.02
_MAX_PLACE_DOUBT = 2.0
_UNSURE_SHARE = 0.15
"""The share of healthy mosaics that may be declined, to keep faint and untaught diseases from passing for healthy."""
_MIN_HEALTHY_MARGIN = 0.0
_FAMILIAR_SHARE = 0.97
_CANOPY_DISTANCE_MARGIN = 1.06
_MIN_THRESHOLD = 2.0
"""Odds of about seven to one."""


class _ScannedMosaic(NamedTuple):
    """The frame's distance, the margin and the doubt of its most suspect leaf, and the median doubt of its suspects."""

    distance: float
    margin: float = _MIN_HEALTHY_MARGIN
    excess_doubt: float = 0.0
    usual_doubt: float = 0.0


def fit_scan_limits(
    model: Model, healthy: Sequence[Pixels], diseased: Sequence[Pixels], trained_healthy: Sequence[Pixels]
) -> Checks:
    """Return the model's checks with a scan's limits fitted, on mosaics of validation photos.

    False alarms come from rare healthy photos, of which validation has too few, so the `trained_healthy` ones fill
    half of the healthy mosaics. A place is diseased above the margin that 1.5% of those reach. If the faintest 3% of
    the diseased leaves are higher, it goes halfway to them, since other healthy leaves will look worse than these.
    """
    checks = model.card.checks
    if min(len(healthy), len(diseased), len(trained_healthy)) < _MIN_PHOTOS_PER_CLASS:
        # With nothing to fit on, divide each place's odds by the number of tiles, as a Bonferroni correction does.
        return msgspec.structs.replace(checks, tile_offset=_MIN_THRESHOLD, tile_offset_slope=1.0)

    rng = np.random.default_rng(0)
    pools = islice(cycle([healthy, trained_healthy]), _HEALTHY_MOSAICS)
    false_alarms = [_scan_mosaic(model, pool, [], rng).margin for pool in pools]
    added = islice(cycle(rng.permutation(len(diseased))), _DISEASED_MOSAICS)
    one_diseased = [_scan_mosaic(model, healthy, [diseased[row]], rng) for row in added]
    mostly_diseased = [*diseased, *healthy[: len(diseased) // 2]]
    outbreaks = [_scan_mosaic(model, mostly_diseased, [], rng, threshold=_MIN_THRESHOLD) for _ in range(_OUTBREAKS)]
    canopy_distance = max(
        np.quantile([mosaic.distance for mosaic in part], _FAMILIAR_SHARE, method="higher")
        for part in (one_diseased, outbreaks)
    )
    findings = [mosaic.margin for mosaic in one_diseased]
    usual, rare = np.quantile(false_alarms, [1 - _UNSURE_SHARE, 1 - _FALSE_ALARM_SHARE]).tolist()
    faintest, faint, typical = np.quantile(findings, [_MISSED_SHARE / 2, _MISSED_SHARE, 0.5]).tolist()
    threshold = max(rare, _MIN_THRESHOLD)
    threshold += max(faint - threshold, 0) / 2
    # If the healthy margins have an exponential tail, the largest of n grows as its scale times ln(n).
    slope = (rare - usual) / math.log(_UNSURE_SHARE / _FALSE_ALARM_SHARE) / 2
    outbreak_doubt = np.quantile([mosaic.usual_doubt for mosaic in outbreaks], _CLEAR_OUTBREAK_SHARE)
    doubts = [mosaic.excess_doubt for mosaic in one_diseased if mosaic.margin >= threshold]
    return msgspec.structs.replace(
        checks,
        max_place_doubt=round(float(np.clip(np.quantile(doubts or [0], 1 - _DOUBTED_SHARE), 0, _MAX_PLACE_DOUBT)), 3),
        max_outbreak_doubt=round(min(float(outbreak_doubt), 0), 3),
        max_canopy_distance=round(min(float(canopy_distance) * _CANOPY_DISTANCE_MARGIN, 1.0), 3),
        tile_offset=round(threshold - slope * math.log(_MOSAIC_TILES), 3),
        tile_offset_slope=round(slope, 3),
        # Logits level off, so an ever higher threshold would end up finding nothing.
        max_tile_offset=round(max(threshold, (threshold + typical) / 2), 3),
        max_healthy_margin=round(max(min(usual, faintest), _MIN_HEALTHY_MARGIN), 3),
    )


def _scan_mosaic(
    model: Model, pool: Sequence[Pixels], added: list[Pixels], rng: np.random.Generator, threshold: float = math.inf
) -> _ScannedMosaic:
    """Scan the `added` leaves among others from `pool`, in a light of their own."""
    count = _MOSAIC_COLUMNS * _MOSAIC_ROWS
    photos = added + [pool[index] for index in rng.integers(len(pool), size=count - len(added))]
    shuffled = [photos[index] for index in rng.permutation(count)]
    frame = make_mosaic(shuffled, _MOSAIC_COLUMNS, model.card.input_size, rng, tilt=TILT)
    warmth = rng.triangular(0.85, 1, 1.2)
    frame = relight(frame, stops=rng.triangular(-0.8, 0, 0.6), gains=(warmth, 1, 1 / warmth))
    survey = survey_frame(model, frame, TILE_MARGIN / _MOSAIC_ROWS * rng.uniform(0.85, 1.15))
    places = examine_places(model, frame, survey, threshold)
    leaves = sorted((place for place in places if place.shows_crop), key=lambda place: -place.margin)
    if not leaves:
        return _ScannedMosaic(survey.distance)
    suspects = [leaf for leaf in leaves if leaf.margin > threshold] or leaves[:1]
    return _ScannedMosaic(survey.distance, leaves[0].margin, leaves[0].excess_doubt, measure_usual_doubt(suspects))
