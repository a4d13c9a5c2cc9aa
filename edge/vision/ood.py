"""Out-of-distribution detection: whether a picture is like those that the model learnt from.

A detector gives two scores from the network's pooled features. The distance is large for another plant or no plant.
The doubt is large for a leaf of this crop that is unlike the examples of its answer, as an untaught disease is.
"""

import io
import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.vision.verdict import Verdict

Features = NDArray[np.float32]

HEALTHY_GROUP = -1
"""The centres of a disease have its label's index as their group. These groups have none."""
TILE_GROUP = -4
_CLOSE_UP_GROUP = -3
"""Only in files of format 2, which estimate a frame's leaf size by these centres."""

_FIELDS_SINCE_FORMAT_3 = 2
_DOUBT_TERMS = 4
_MAX_EXPONENT = 50.0
_MIN_DOUBT_TERM = 1e-5
"""Keeps the logarithms finite."""


class OodScores(NamedTuple):
    distance: float
    """It is infinite for a picture like the owner's `--background` ones."""
    doubt: float


def find_group(verdict: Verdict) -> int:
    """Return the group of centres that holds the examples of a verdict."""
    return verdict.suspect if verdict.status == "diseased" else HEALTHY_GROUP


@dataclass(frozen=True, eq=False)
class CentreDetector:
    """Compares a picture with the nearest of a few hundred k-means centres of the training photos' features.

    The features are standardised, projected on their principal axes, and whitened by their spread within a label.
    The distance is then a squared Mahalanobis distance, to which the part that the axes miss is added.
    """

    mean: Features
    scale: Features
    projection: Features
    """Shaped (axes, features)."""
    variances: Features
    """The variance that was divided out along each axis, and last that of the part which the axes miss."""
    centres: Features
    """Shaped (centres, axes)."""
    groups: NDArray[np.int16]
    no_crop: Features
    """A linear classifier, weights and then a bias. Where it is above zero, it multiplies the distance."""
    background: Features
    """Another, which is above zero for the `--background` pictures; or empty."""
    outlier: Features
    """A third, only in files of format 2, which is higher for pictures like the made-up outliers of training."""
    doubt_weights: Features
    """The weight of each of `measure_doubt_terms` in the doubt."""
    leaf_counter: Features = field(default_factory=lambda: np.empty(0, np.float32))
    """A linear regression to the logarithm of how many close-ups fit across the picture. Format 2 has none."""
    not_leaves: Features = field(default_factory=lambda: np.empty(0, np.float32))
    """A classifier that is above zero for a scan's tiles of grass, soil or far leaves. Format 2 has none."""

    @property
    def feature_count(self) -> int:
        return len(self.mean)

    def score(self, features: Features, verdict: Verdict) -> OodScores:
        terms = self.measure_doubt_terms(features, verdict)
        doubt = sum(weight * term for weight, term in zip(self._doubt_weights, terms, strict=True))
        return OodScores(math.exp(terms[0]) * self._no_crop_factor(features), doubt)

    def measure_doubt_terms(self, features: Features, verdict: Verdict) -> tuple[float, float, float, float]:
        """Return four logarithms, which are all higher for a less trustworthy answer.

        They are of the distance to the nearest centre, of the cosine distance to the nearest centre of the verdict's
        own group, of the odds against the verdict, and of the odds that the picture is an outlier.
        """
        products, squared_length = self._project(features)
        distance = self._find_nearest(products, squared_length, self._photo_lengths)
        own = self._group_members.get(find_group(verdict))
        similarity = 0.0 if own is None else float((products * own).max()) / math.sqrt(squared_length + 1e-9)
        odds = max(1 - verdict.confidence, _MIN_DOUBT_TERM) / max(verdict.confidence, _MIN_DOUBT_TERM)
        cosine_distance = max(1 - similarity, _MIN_DOUBT_TERM)
        outlier = _classify(features, self.outlier) if self.outlier.size else 0.0
        return math.log(distance), math.log(cosine_distance), math.log(odds), outlier

    def count_leaves_across(self, features: Features) -> float:
        return math.exp(min(_classify(features, self.leaf_counter), _MAX_EXPONENT))

    def measure_tile_distance(self, features: Features) -> float:
        """Return the distance to the nearest centre of any group, those of a scan's tiles included."""
        distance = self._find_nearest(*self._project(features), self._squared_lengths) * self._no_crop_factor(features)
        return distance * _exp_if_positive(_classify(features, self.not_leaves)) if self.not_leaves.size else distance

    def distance_to_close_ups(self, features: Features) -> float:
        return self._find_nearest(*self._project(features), self._close_up_lengths)

    def to_bytes(self) -> bytes:
        """Pack the arrays in the order of the fields. Half precision is enough for the two large ones."""
        packed = io.BytesIO()
        for part in fields(self):
            array = getattr(self, part.name)
            np.save(packed, array.astype(np.float16) if array.ndim == 2 else array)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "CentreDetector":
        """Unpack a detector. Raises ValueError if its arrays are damaged or do not fit together."""
        arrays = _read_arrays(content, least=len(fields(cls)) - _FIELDS_SINCE_FORMAT_3, most=len(fields(cls)))
        arrays = [array.astype(np.float32) if array.ndim == 2 else array for array in arrays]
        detector = cls(*arrays)
        features, axes, centres = detector.mean.size, detector.variances.size - 1, detector.groups.size
        _check_shapes(
            (detector.mean, (features,)),
            (detector.scale, (features,)),
            (detector.projection, (axes, features)),
            (detector.variances, (axes + 1,)),
            (detector.centres, (max(centres, 1), axes)),
            (detector.groups, (centres,)),
            (detector.no_crop, (features + 1,)),
            (detector.doubt_weights, (_DOUBT_TERMS,)),
        )
        optional = (detector.background, detector.outlier, detector.leaf_counter, detector.not_leaves)
        _check_shapes(*((classifier, (features + 1,)) for classifier in optional if classifier.size))
        return detector

    def _project(self, features: Features) -> tuple[Features, float]:
        """Return the whitened features' product with each centre, and their squared length."""
        standardised = (features - self.mean) * self.scale
        whitened = self.projection.dot(standardised)
        squares = whitened * whitened
        missed = float(standardised.dot(standardised) - squares.dot(self.variances[:-1]))
        return self.centres.dot(whitened), float(squares.sum()) + max(missed, 0.0) / float(self.variances[-1])

    @staticmethod
    def _find_nearest(products: Features, squared_length: float, centre_lengths: Features) -> float:
        return max(squared_length + float((centre_lengths - 2 * products).min()), _MIN_DOUBT_TERM)

    def _no_crop_factor(self, features: Features) -> float:
        if self.background.size and _classify(features, self.background) > 0:
            return math.inf
        return _exp_if_positive(_classify(features, self.no_crop))

    @cached_property
    def _doubt_weights(self) -> list[float]:
        return [float(weight) for weight in self.doubt_weights]

    @cached_property
    def _squared_lengths(self) -> Features:
        return np.asarray(np.square(self.centres).sum(axis=1))

    @cached_property
    def _photo_lengths(self) -> Features:
        """The centres' squared lengths, made infinite for those that a whole photo is not compared with."""
        return np.where(self.groups == TILE_GROUP, np.float32(np.inf), self._squared_lengths)

    @cached_property
    def _close_up_lengths(self) -> Features:
        return np.where(self.groups == _CLOSE_UP_GROUP, self._squared_lengths, np.float32(np.inf))

    @cached_property
    def _group_members(self) -> dict[int, Features]:
        """For each group, 1 over the length of each of its centres, and 0 for all other centres."""
        inverse_lengths = 1 / np.sqrt(self._squared_lengths + np.float32(1e-9))
        return {int(group): inverse_lengths * (self.groups == group) for group in np.unique(self.groups)}


@dataclass(frozen=True, eq=False)
class GaussianDetector:
    """The detector in a model file of format 1: the Mahalanobis distance to the nearest of a few Gaussians."""

    gaussians: Features
    """One for each kind of view, close-ups first, shaped (Gaussians, 3 + axes, features).

    Row 0 is its mean and row 1 scales each feature. Row 2 points toward the leaves of other plants, where the
    distance counts for more. The rest are its principal axes, along which it is wide.
    """
    background: Features

    @property
    def feature_count(self) -> int:
        return int(self.gaussians.shape[2])

    def score(self, features: Features, verdict: Verdict) -> OodScores:
        return OodScores(self.measure_tile_distance(features), 1 - verdict.confidence)

    def measure_tile_distance(self, features: Features) -> float:
        if self.background.size and _classify(features, self.background) > 0:
            return math.inf
        return min(self._measure_distance(features, gaussian) for gaussian in self.gaussians)

    def distance_to_close_ups(self, features: Features) -> float:
        return self._measure_distance(features, self.gaussians[0])

    @classmethod
    def from_bytes(cls, content: bytes) -> "GaussianDetector":
        """Unpack a detector. Raises ValueError if its arrays are damaged or do not fit together."""
        gaussians, background = _read_arrays(content, least=2, most=2)
        if gaussians.ndim != 3 or not gaussians.size or gaussians.shape[1] < 3:
            raise ValueError("an array has the wrong shape")
        if background.size:
            _check_shapes((background, (gaussians.shape[2] + 1,)))
        return cls(gaussians, background)

    @staticmethod
    def _measure_distance(features: Features, gaussian: Features) -> float:
        offset = (features - gaussian[0]) * gaussian[1]
        projections = gaussian[2:].dot(offset)
        along_axes = projections[1:]
        return float(offset.dot(offset) - along_axes.dot(along_axes)) * _exp_if_positive(float(projections[0]))


OodDetector = CentreDetector | GaussianDetector


def _read_arrays(content: bytes, *, least: int, most: int) -> list[np.ndarray]:
    packed = io.BytesIO(content)
    try:
        arrays = [np.lib.format.read_array(packed) for _ in range(most) if packed.tell() < len(content)]
    except Exception:  # numpy reports a damaged header with many types of exception.
        raise ValueError("an array cannot be read") from None
    if len(arrays) < least:
        raise ValueError("some arrays are missing")
    if not all(array.dtype.kind in "fi" and np.isfinite(array).all() for array in arrays):
        raise ValueError("an array holds something other than numbers")
    return arrays


def _check_shapes(*expected: tuple[np.ndarray, tuple[int, ...]]) -> None:
    if any(array.shape != shape for array, shape in expected):
        raise ValueError("an array has the wrong shape")


def _classify(features: Features, classifier: Features) -> float:
    return float(features.dot(classifier[:-1]) + classifier[-1])


def _exp_if_positive(exponent: float) -> float:
    return math.exp(min(max(exponent, 0.0), _MAX_EXPONENT))
