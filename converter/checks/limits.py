"""Setting the out-of-distribution limits from the field trials, and the gate that the trials must pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.stats.mstats import hdquantiles

from converter.checks.ood import LabelledPhotos
from converter.checks.trials import FieldTrial, FieldTrials
from edge.config.models import Strictness
from edge.vision.card import CANOPY_LEAVES_ACROSS, OodLimits
from edge.vision.model import Model
from edge.vision.model_file import ModelFile
from edge.vision.ood import CentreDetector, Features
from edge.vision.quality import find_quality_fault
from edge.vision.runtime import LOGITS, POOLED
from edge.vision.verdict import judge

MAX_NO_CROP_ANSWERED = 0.02
MAX_ADDED_WRONG = 0.02
"""The share of all the trials' photos that pruning and int8 may add to the wrong answers."""

_DECLINED_SHARES: dict[Strictness, float] = {"lenient": 0.025, "normal": 0.075, "strict": 0.17}
"""How many of the unchanged validation photos each strictness may decline, if the network is seldom wrong."""
_DECLINED_PER_ERROR = 2.4
_MAX_NORMAL_SHARE = 0.19
_CONDITION_FACTOR = 2.4
"""A field condition may have this many times as many declined."""
_DISTANCE_PART = 1 / 3
"""The part of those shares that the limit on the distance may take. The limit on the doubt takes the rest."""
_HEALTHY_DOUBT_GAP = 0.6
"""The answer `healthy` must be this much less doubtful than a disease, since a disease that passes for it is left
untreated. A doubt's standard deviation is about 1.5."""
_TIGHTENING_FACTORS = (1.0, 1.1, 1.4, 1.8, 2.3, 2.8)
_MIN_KEPT_SHARE = 0.65
"""To shut out pictures with no crop, the distance is cut, but never to below this share of the validation photos."""
_SMALL_SAMPLE_PHOTOS = 2.0
"""Limits from n photos are widened by this / n, because a few photos are unlikely to show the whole range."""
_CLOSE_UP_SHARE = 0.998
"""A weak network counts leaves badly, so the count at which it scans is raised to spare this many close-ups."""
_ACCEPTED_TILE_SHARE = 0.96


@dataclass(frozen=True)
class FieldReport:
    failures: list[str]
    notes: list[str]


class _TrialScores(NamedTuple):
    distances: NDArray[np.floating]
    doubts: NDArray[np.floating]
    """With the gap added to those of the answer `healthy`."""
    passes_other_checks: NDArray[np.bool_]


def fit_limits(
    file: ModelFile,
    trials: FieldTrials,
    val_tiles: Features,
    train: LabelledPhotos,
    *,
    error_rate: float | None = None,
) -> tuple[ModelFile, FieldReport]:
    """Fit the limits of each strictness, tighten them until the trials pass, and record the trials in the card.

    A network that is often wrong also gives more untaught diseases a name, so it declines more. `error_rate` is how
    often it is wrong, if the trials cannot tell that.
    """
    if error_rate is None:  # A multi-label network's errors are mostly a second disease that it missed.
        errors = [trial.int8_wrong.mean() for trial in trials.within_reach]
        error_rate = 0.0 if file.card.task.multi_label else float(np.mean(errors))
    extra_share = max(min(_DECLINED_PER_ERROR * error_rate, _MAX_NORMAL_SHARE) - _DECLINED_SHARES["normal"], 0)
    shares = {level: share + extra_share for level, share in _DECLINED_SHARES.items()}
    detector = CentreDetector.from_bytes(file.ood_detector)
    unchanged, *conditions = (_score(trial, detector, file) for trial in trials.within_reach)
    tight_distance = _find_tight_distance(unchanged, _score(trials.no_crop, detector, file))
    tile_limit = np.quantile([detector.measure_tile_distance(tile) for tile in val_tiles], _ACCEPTED_TILE_SHARE)
    views = [view for trial in trials.within_reach for view in trial.inferences]
    counts = [detector.count_leaves_across(view.outputs[POOLED]) for view in views]
    canopy_leaves = round(max(float(np.quantile(counts, _CLOSE_UP_SHARE)), CANOPY_LEAVES_ACROSS), 2)

    for factor in _TIGHTENING_FACTORS:
        allowed = {level: share * factor for level, share in shares.items()}
        limits = _fit_levels(unchanged, conditions, allowed, tight_distance if factor > 1 else math.inf)
        checks = msgspec.structs.replace(
            file.card.checks,
            canopy_leaves_across=canopy_leaves,
            ood_limits=limits,
            max_tile_distance=round(min(float(tile_limit), 1e9), 2),
        )
        file = file.with_card(checks=checks)
        model = Model(file)
        answered = {trial.name: trial.find_answered(model) for trial in [*trials.with_crop, trials.no_crop]}
        failures = _check_gate(trials, answered)
        if not failures:
            break

    notes = []
    if factor > 1 and not failures:
        notes.append("the limits were tightened to pass the field trials, so the model declines more than usual")
    if never_found := _list_labels_never_found(model, train):
        notes.append(
            f"this file never finds {', '.join(never_found)}, even in its training photos; add more, or train longer"
        )
    results = tuple(trial.summarise(answered[trial.name]) for trial in [*trials.with_crop, trials.no_crop])
    return file.with_card(trials=results), FieldReport(failures, notes)


def _score(trial: FieldTrial, detector: CentreDetector, file: ModelFile) -> _TrialScores:
    checks = file.card.checks
    scores, passes = [], []
    for inference in trial.inferences:
        verdict = judge(inference.outputs[LOGITS], file.card.task)
        distance, doubt = detector.score(inference.outputs[POOLED], verdict)
        scores.append((distance, doubt + _HEALTHY_DOUBT_GAP if verdict.status == "healthy" else doubt))
        fault = find_quality_fault(inference.quality, inference.pixel_count, checks)
        passes.append(not fault and verdict.confidence >= checks.min_confidence)
    distances, doubts = np.array(scores).T
    return _TrialScores(distances, doubts, np.array(passes))


def _find_tight_distance(unchanged: _TrialScores, no_crop: _TrialScores) -> float:
    """Find the longest distance that lets in no more than half as many pictures with no crop as the gate allows."""
    distances = np.where(no_crop.passes_other_checks, no_crop.distances, np.inf)
    shuts_out = np.quantile(distances, MAX_NO_CROP_ANSWERED / 2, method="lower")
    return float(max(shuts_out, np.quantile(unchanged.distances, _MIN_KEPT_SHARE, method="higher")))


def _fit_levels(
    unchanged: _TrialScores, conditions: Sequence[_TrialScores], shares: dict[Strictness, float], max_distance: float
) -> dict[Strictness, OodLimits]:
    """Fit each strictness so that it declines its share of the unchanged photos."""
    distances, doubts = {}, {}
    for level, share in shares.items():
        distance, doubts[level] = _fit_level(unchanged, conditions, share)
        distances[level] = min(distance, max_distance)
    healthy_doubts = {level: round(doubt - _HEALTHY_DOUBT_GAP, 3) for level, doubt in doubts.items()}
    return {
        # Leniency is about doubtful diseases. It lets in no more pictures of other things, and no more as healthy.
        "lenient": OodLimits(distances["normal"], max(doubts["lenient"], doubts["normal"]), healthy_doubts["normal"]),
        "normal": OodLimits(distances["normal"], doubts["normal"], healthy_doubts["normal"]),
        "strict": OodLimits(distances["strict"], doubts["strict"], healthy_doubts["strict"]),
    }


def _fit_level(
    unchanged: _TrialScores, conditions: Sequence[_TrialScores], declined_share: float
) -> tuple[float, float]:
    """Find the tightest limits on the distance and the doubt that decline no more than each trial's allowance."""
    allowances = [(unchanged, declined_share), *((scores, declined_share * _CONDITION_FACTOR) for scores in conditions)]
    margin = _SMALL_SAMPLE_PHOTOS / len(unchanged.distances)
    log_distance = max(
        _estimate_quantile(np.log(scores.distances[np.isfinite(scores.distances)]), 1 - share * _DISTANCE_PART)
        for scores, share in allowances
    )
    distance = float(np.exp(log_distance) * (1 + margin))
    doubt_limits = []
    for scores, share in allowances:
        remaining = scores.passes_other_checks & (scores.distances <= distance)
        # Even if the other checks have used up the allowance, the most doubtful of the rest are declined.
        kept_share = min((1 - share) / max(remaining.mean(), 1e-9), 1 - share / 3)
        doubt_limits.append(_estimate_quantile(scores.doubts[remaining], kept_share))
    return round(distance, 2), round(max(doubt_limits) + margin, 3)


def _estimate_quantile(values: NDArray[np.floating], share: float) -> float:
    """Use the Harrell-Davis estimator, which is steadier than a plain quantile in the tail of a hundred photos."""
    if len(values) < 2:
        return float(values.max(initial=0))
    return float(hdquantiles(values, [max(share, 0.05)])[0])


def _check_gate(trials: FieldTrials, answered: dict[str, NDArray[np.bool_]]) -> list[str]:
    """Return a sentence for each way in which the file fails the trials."""
    failures = []
    no_crop_share = answered[trials.no_crop.name].mean()
    if no_crop_share > MAX_NO_CROP_ANSWERED:
        failures.append(
            f"it answers {no_crop_share:.1%} of the pictures with no crop; the limit is {MAX_NO_CROP_ANSWERED:.0%}"
        )
    added = np.concatenate(
        [answered[trial.name] * (trial.int8_wrong.astype(int) - trial.float_wrong) for trial in trials.with_crop]
    ).mean()
    if added > MAX_ADDED_WRONG:
        failures.append(
            f"pruning and int8 add {100 * added:.1f} points of wrong answers in the field trials; "
            f"the limit is {100 * MAX_ADDED_WRONG:g}"
        )
    return failures


def _list_labels_never_found(model: Model, train: LabelledPhotos) -> list[str]:
    """List the labels that the device gives to none of their own training photos."""
    task = model.card.task

    def is_found(label: str, row: int) -> bool:
        assessment = model.assess(model.infer(train.pixels[row]))
        verdict = assessment.verdict
        return not assessment.declined and (not verdict.labels if label in task.healthy else label in verdict.labels)

    return [
        label
        for label, rows in zip(task.labels, train.targets.T, strict=True)
        if label not in task.background and not any(is_found(label, row) for row in np.flatnonzero(rows).tolist())
    ]
