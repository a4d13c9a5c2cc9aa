"""Fitting a scan's limits on mosaics, so that a frame's many leaves do not multiply false alarms."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple, SupportsFloat

import msgspec
import numpy as np

from converter.checks.ood import TILT
from edge.vision.card import Checks
from edge.vision.model import Model
from edge.vision.photo import Pixels
from edge.vision.places import Place, examine_places, survey_frame
from edge.vision.scan import TILE_MARGIN, measure_usual_doubt
from trainer.data.canopy import make_mosaic
from trainer.data.lighting import relight

_MIN_PHOTOS_PER_CLASS = 5
_HEALTHY_MOSAICS = 140
"""False alarms come from a few photos, so a smaller number of mosaics often misses them."""
_DISEASED_MOSAICS = 70
_OUTBREAK_MOSAICS = 20
_MOSAIC_COLUMNS = 4
_MOSAIC_ROWS = 3
_MOSAIC_TILES = 9

_MIN_THRESHOLD = 2.0
"""Odds of about seven to one."""
_FALSE_ALARM_SHARE = 0.015
"""The share of healthy mosaics that may be given any one disease."""
_UNSURE_SHARE = 0.15
"""The share of healthy mosaics that may be declined, to keep faint and untaught diseases from passing for healthy."""
_FAINT_SHARE = 0.03
_DOUBTED_SHARE = 0.02
_PLACE_DOUBT_RANGE = (1.0, 2.0)
"""A place is cut out by a guess, and so is more doubtful than a close-up of the same leaf."""
_CLEAR_OUTBREAK_SHARE = 0.9
_FAMILIAR_SHARE = 0.97
_CANOPY_DISTANCE_MARGIN = 1.06


class _ScannedMosaic(NamedTuple):
    distance: float
    leaves: list[Place]
    """The places that show the crop, the most suspect first."""

    def find_top_margin(self, label: str | None = None) -> float:
        """Return the highest margin of any leaf, or of those that look like `label`. It is at least zero."""
        return max([0.0, *(leaf.margin for leaf in self.leaves if label in (None, leaf.suspect))])


def fit_scan_limits(
    model: Model, healthy: Sequence[Pixels], diseased: Sequence[Pixels], trained_healthy: Sequence[Pixels]
) -> Checks:
    """Return the model's checks with a scan's limits fitted, on mosaics of validation photos.

    False alarms come from rare healthy photos, of which validation has too few, so the `trained_healthy` ones fill
    half of the healthy mosaics.
    """
    checks = model.card.checks
    if min(len(healthy), len(diseased), len(trained_healthy)) < _MIN_PHOTOS_PER_CLASS:
        # With nothing to fit on, divide each place's odds by the number of tiles, as a Bonferroni correction does.
        return msgspec.structs.replace(checks, tile_offset=_MIN_THRESHOLD, tile_offset_slope=1.0)

    rng = np.random.default_rng(0)
    pools = islice(cycle([healthy, trained_healthy]), _HEALTHY_MOSAICS)
    all_healthy = [_scan_mosaic(model, pool, [], rng) for pool in pools]
    added = islice(cycle(rng.permutation(len(diseased))), _DISEASED_MOSAICS)
    one_diseased = [_scan_mosaic(model, healthy, [diseased[row]], rng) for row in added]
    mostly_diseased = [*diseased, *healthy[: len(diseased) // 2]]
    outbreaks = [_scan_mosaic(model, mostly_diseased, [], rng) for _ in range(_OUTBREAK_MOSAICS)]
    checks = _fit_thresholds(model, all_healthy, one_diseased)
    return _fit_familiarity(checks, one_diseased, outbreaks)


def _fit_thresholds(model: Model, healthy: Sequence[_ScannedMosaic], diseased: Sequence[_ScannedMosaic]) -> Checks:
    """Fit the margins above which a place is diseased, and below which a frame is healthy.

    The threshold goes halfway from its least value to the faintest diseased leaves, since other healthy leaves will
    look worse than these. It is higher for a disease that healthy leaves are taken for.
    """
    task = model.card.task
    usual, rare = np.quantile([each.find_top_margin() for each in healthy], [1 - _UNSURE_SHARE, 1 - _FALSE_ALARM_SHARE])
    findings = [each.find_top_margin() for each in diseased]
    faintest, faint, typical = np.quantile(findings, [_FAINT_SHARE / 2, _FAINT_SHARE, 0.5])
    threshold = _MIN_THRESHOLD + max(faint - _MIN_THRESHOLD, 0) / 2
    label_offsets = {}
    for label in (task.labels[index] for index in task.diseases):
        false_alarm = np.quantile([each.find_top_margin(label) for each in healthy], 1 - _FALSE_ALARM_SHARE)
        if false_alarm > threshold:
            label_offsets[label] = _round(false_alarm - threshold)
    # If the healthy margins have an exponential tail, the largest of n grows as its scale times ln(n).
    slope = (rare - usual) / math.log(_UNSURE_SHARE / _FALSE_ALARM_SHARE) / 2
    return msgspec.structs.replace(
        model.card.checks,
        tile_offset=_round(threshold - slope * math.log(_MOSAIC_TILES)),
        tile_offset_slope=_round(slope),
        # Logits level off, so an ever higher threshold would end up finding nothing.
        max_tile_offset=_round(max(threshold, (threshold + typical) / 2)),
        label_offsets=label_offsets,
        max_healthy_margin=_round(min(usual, faintest)),
    )


def _fit_familiarity(
    checks: Checks, one_diseased: Sequence[_ScannedMosaic], outbreaks: Sequence[_ScannedMosaic]
) -> Checks:
    """Fit the limits on a frame's distance and on its places' doubt, so that the crop's own mosaics mostly pass."""
    distance = max(
        np.quantile([each.distance for each in mosaics], _FAMILIAR_SHARE, method="higher")
        for mosaics in (one_diseased, outbreaks)
    )
    threshold = checks.logit_offset(_MOSAIC_TILES)
    doubts = [each.leaves[0].excess_doubt for each in one_diseased if each.find_top_margin() > threshold]
    suspects = [[leaf for leaf in each.leaves if leaf.margin > threshold] for each in outbreaks]
    usual_doubts = [measure_usual_doubt(leaves) for leaves in suspects if leaves]
    return msgspec.structs.replace(
        checks,
        max_canopy_distance=_round(min(distance * _CANOPY_DISTANCE_MARGIN, 1)),
        max_place_doubt=_round(np.clip(np.quantile(doubts or [0], 1 - _DOUBTED_SHARE), *_PLACE_DOUBT_RANGE)),
        max_outbreak_doubt=_round(min(np.quantile(usual_doubts or [0], _CLEAR_OUTBREAK_SHARE), 0)),
    )


def _scan_mosaic(model: Model, pool: Sequence[Pixels], added: list[Pixels], rng: np.random.Generator) -> _ScannedMosaic:
    """Scan the `added` leaves among others from `pool`, in a light of their own."""
    count = _MOSAIC_COLUMNS * _MOSAIC_ROWS
    photos = added + [pool[index] for index in rng.integers(len(pool), size=count - len(added))]
    shuffled = [photos[index] for index in rng.permutation(count)]
    frame = make_mosaic(shuffled, _MOSAIC_COLUMNS, model.card.input_size, rng, tilt=TILT)
    warmth = rng.triangular(0.85, 1, 1.2)
    frame = relight(frame, stops=rng.triangular(-0.8, 0, 0.6), gains=(warmth, 1, 1 / warmth))
    survey = survey_frame(model, frame, TILE_MARGIN / _MOSAIC_ROWS * rng.uniform(0.85, 1.15))
    leaves = [place for place in examine_places(model, frame, survey, _MIN_THRESHOLD) if place.shows_crop]
    return _ScannedMosaic(survey.distance, sorted(leaves, key=lambda leaf: -leaf.margin))


def _round(value: SupportsFloat) -> float:
    return round(float(value), 3)
