"""Near-duplicate detection: finding copies of one picture, and re-shots of one leaf.

A copy may have been resized, flipped, turned by quarters or saved again. Each photo is reduced to a fingerprint.
A k-d tree of their perceptual hashes proposes pairs, and the correlation of their fine detail decides.
A fixed camera's frames look like copies too, and only their dates tell them apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from edge.errors import PhotoError
from edge.system.parallel import prefetch_map
from edge.vision.photo import Size, open_photo, read_photo
from edge.vision.resize import resize
from trainer.data.dataset import Dataset
from trainer.data.file_names import RowPair, pair_by_key, parse_day
from trainer.progress import track_progress

_THUMBNAIL_PIXELS = 48
_MAX_SHIFT_PIXELS = 8
"""How far the camera may move between re-shots, measured on the thumbnail."""
_HASH_FREQUENCIES = 8
_UPPER_TRIANGLE = np.triu_indices(_HASH_FREQUENCIES)
_FREQUENCY_WEIGHTS = np.hypot(*np.indices((_HASH_FREQUENCIES, _HASH_FREQUENCIES)))
_MIN_DETAIL_DEVIATION = 2.0
"""Detail that varies less than this is only the rounding noise of a blank picture."""

_MAX_COPY_HASH_DISTANCE = 0.2
_MIN_DUPLICATE_SCORE = 0.88
"""Copies of 96 px at JPEG quality 40 score over 0.95, and different leaves on white under 0.8."""
_MIN_RESHOT_SCORE = 0.75
_MIN_RESHOT_SCORE_IN_BURST = 0.5
"""A lower score is enough for photos whose EXIF times are within `_BURST_SECONDS`."""
_BURST_SECONDS = 10
_MIN_CAMERA_FRAMES = 3
"""Two look-alikes with different dates are more likely a photo and its edited copy than a camera's frames."""
_NEIGHBOURS = 4
_SEARCH_TOLERANCE = 2
"""Lets the k-d tree return neighbours up to three times as far away as the true ones, which keeps the search
from growing quadratically. A copy lies much nearer than that to its original."""


@dataclass(frozen=True, eq=False, slots=True)
class Fingerprint:
    """What is kept of a photo in order to compare it with others."""

    perceptual_hash: NDArray[np.float32]
    """A unit vector that lies near those of similar photos, however they are flipped or turned."""
    detail: NDArray[np.uint8]
    """A thumbnail of edges, veins and spots. Different leaves on white have similar hashes, but differ here."""
    colour_moments: NDArray[np.float32]
    """Two rows: the means of red, green and blue from 0 to 255, and the means of their squares."""
    size: Size
    timestamp: float | None
    """The EXIF time in seconds, if there is one."""
    day: str | None
    """The date in the file's name, or else the EXIF date, as `20240501`."""


@dataclass(frozen=True)
class DuplicatePairs:
    """Pairs of rows. Not every pair among many copies is listed, but enough are to connect them all."""

    copies: tuple[RowPair, ...]
    reshots: tuple[RowPair, ...]
    """The most similar pair comes first."""
    same_day: tuple[RowPair, ...]
    """Frames that a fixed camera took on one day, if it has frames of other days too."""


def fingerprint_photos(photos: Sequence[Path]) -> tuple[dict[int, Fingerprint], list[PhotoError]]:
    """Return the fingerprints of the readable photos by row, and the errors of the others."""
    results = list(_stream_fingerprints(photos))
    fingerprints = {row: result for row, result in enumerate(results) if isinstance(result, Fingerprint)}
    return fingerprints, [result for result in results if isinstance(result, PhotoError)]


def find_duplicates(fingerprints: Mapping[int, Fingerprint]) -> DuplicatePairs:
    """Find the copies and re-shots within one set.

    Each photo is compared only with its nearest neighbours by hash, and with the next photos by row and by time.
    """
    rows = list(fingerprints)
    close_in_time = set(_pair_by_time(fingerprints))
    candidates = _pair_by_hash(fingerprints, rows, rows) | set(pairwise(rows)) | close_in_time
    compared: set[RowPair] = set()
    clusters = DisjointSet(rows)
    copies = []
    reshot_scores = {}
    while candidates:
        for pair in sorted(candidates):
            first, second = fingerprints[pair[0]], fingerprints[pair[1]]
            if _is_copy(first, second):
                copies.append(pair)
                clusters.merge(*pair)
                continue
            if _differ_in_day(first, second) and pair not in close_in_time:
                continue
            score = _compute_reshot_score(first, second)
            if score >= (_MIN_RESHOT_SCORE_IN_BURST if pair in close_in_time else _MIN_RESHOT_SCORE):
                reshot_scores[pair] = score
        compared |= candidates
        # A photo's exact copies can crowd out its resized ones, so search again with one photo from each cluster.
        representatives = sorted(min(cluster) for cluster in clusters.subsets())
        with_copies = [row for row in representatives if clusters.subset_size(row) > 1]
        candidates = _pair_by_hash(fingerprints, with_copies, representatives) - compared
    reshots = sorted(reshot_scores, key=lambda pair: (-reshot_scores[pair], pair))

    frames = set()
    same_day = []
    for cluster in sorted(map(sorted, clusters.subsets())):
        if len(cluster) >= _MIN_CAMERA_FRAMES and len({fingerprints[row].day for row in cluster} - {None}) > 1:
            frames.update(cluster)
            same_day += pair_by_key((fingerprints[row].day, row) for row in cluster)
    copies = [pair for pair in copies if pair[0] not in frames]
    copies += pair_by_key((fingerprints[row].detail.tobytes(), row) for row in sorted(frames))
    return DuplicatePairs(tuple(copies), tuple(reshots), tuple(same_day))


def read_day(photo: Path) -> str | None:
    """Return a photo's `Fingerprint.day`. Its name is enough, so the photo need not exist."""
    with suppress(PhotoError):
        return parse_day(photo) or _format_day(_read_size_and_time(photo)[1])
    return None


def drop_copies(dataset: Dataset, others: Sequence[Dataset]) -> Dataset:
    """Return the set without the photos that have a copy in `others`. Unreadable photos stay."""
    has_copy = _flag_copies(dataset, others)
    return dataset.take([row for row in range(len(dataset)) if not has_copy[row]])


def shares_photos(dataset: Dataset, others: Sequence[Dataset]) -> bool:
    """Return whether any photo of the set has a copy in `others`."""
    return any(_flag_copies(dataset, others))


def _flag_copies(dataset: Dataset, others: Sequence[Dataset]) -> list[bool]:
    by_row, _ = fingerprint_photos([photo for other in others for photo in other.photos])
    references = list(by_row.values())
    if not references:
        return [False] * len(dataset)
    tree = KDTree([reference.perceptual_hash for reference in references])

    def has_copy(fingerprint: Fingerprint) -> bool:
        _, nearest = tree.query(fingerprint.perceptual_hash, _NEIGHBOURS, eps=_SEARCH_TOLERANCE)
        neighbours = [references[index] for index in nearest if index < len(references)]
        return any(_is_copy(fingerprint, other) and not _differ_in_day(fingerprint, other) for other in neighbours)

    return [isinstance(result, Fingerprint) and has_copy(result) for result in _stream_fingerprints(dataset.photos)]


def _pair_by_hash(fingerprints: Mapping[int, Fingerprint], rows: Sequence[int], among: Sequence[int]) -> set[RowPair]:
    """Pair each of `rows` with its nearest neighbours in `among`."""
    if not rows:
        return set()
    tree = KDTree([fingerprints[row].perceptual_hash for row in among])
    _, nearest = tree.query([fingerprints[row].perceptual_hash for row in rows], _NEIGHBOURS, eps=_SEARCH_TOLERANCE)
    pairs: set[RowPair] = set()
    for row, indices in zip(rows, nearest.tolist(), strict=True):
        # A tree with too few points fills its answer with an index past the end.
        neighbours = [among[index] for index in indices if index < len(among)]
        pairs.update(_sort_pair(row, neighbour) for neighbour in neighbours if neighbour != row)
    return pairs


def _pair_by_time(fingerprints: Mapping[int, Fingerprint]) -> Iterator[RowPair]:
    """Pair each photo with the next few that were taken within `_BURST_SECONDS` of it."""
    timeline = sorted((photo.timestamp, row) for row, photo in fingerprints.items() if photo.timestamp is not None)
    for index, (timestamp, row) in enumerate(timeline):
        for later_timestamp, later_row in timeline[index + 1 : index + _NEIGHBOURS]:
            if later_timestamp - timestamp <= _BURST_SECONDS:
                yield _sort_pair(row, later_row)


def _sort_pair(first: int, second: int) -> RowPair:
    return min(first, second), max(first, second)


def _differ_in_day(first: Fingerprint, second: Fingerprint) -> bool:
    """Return whether two photos are of different days, and are not one picture under two names."""
    has_other_day = bool(first.day and second.day and first.day != second.day)
    return has_other_day and not np.array_equal(first.detail, second.detail)


def _is_copy(first: Fingerprint, second: Fingerprint) -> bool:
    if np.linalg.norm(first.perceptual_hash - second.perceptual_hash) >= _MAX_COPY_HASH_DISTANCE:
        return False
    return _compute_duplicate_score(first, second) >= _MIN_DUPLICATE_SCORE


def _compute_duplicate_score(first: Fingerprint, second: Fingerprint) -> float:
    """Return the best correlation of two photos' detail over the eight flips and quarter turns."""
    if min(first.detail.std(), second.detail.std()) < _MIN_DETAIL_DEVIATION:
        return 0.0
    fixed = _standardise(first.detail)
    moving = _standardise(second.detail)
    scores = []
    for turned in (moving, moving.T):
        for flipped in (turned, turned[:, ::-1], turned[::-1], turned[::-1, ::-1]):
            scores.append(float((fixed * flipped).sum()))
    return max(scores)


def _compute_reshot_score(first: Fingerprint, second: Fingerprint) -> float:
    """Return the best correlation of two photos' detail over small shifts, by template matching."""
    template = second.detail[_MAX_SHIFT_PIXELS:-_MAX_SHIFT_PIXELS, _MAX_SHIFT_PIXELS:-_MAX_SHIFT_PIXELS]
    _, deviation = cv2.meanStdDev(template)
    if deviation[0, 0] < _MIN_DETAIL_DEVIATION:
        return 0.0
    return float(cv2.matchTemplate(first.detail, template, cv2.TM_CCOEFF_NORMED).max())


def _standardise(detail: NDArray[np.uint8]) -> NDArray[np.floating]:
    centred = detail - detail.mean()
    return np.asarray(centred / np.linalg.norm(centred))


def _stream_fingerprints(photos: Sequence[Path]) -> Iterator[Fingerprint | PhotoError]:
    return track_progress(prefetch_map(_compute_fingerprint, photos, chunk=16), len(photos), "Comparing photos")


def _compute_fingerprint(photo: Path) -> Fingerprint | PhotoError:
    # The photo shrinks in two steps, so that the last is an exact average and the original's size leaves no trace.
    side = 2 * _THUMBNAIL_PIXELS
    try:
        small = resize(read_photo(photo, at_least=side), (side, side))
    except PhotoError as error:
        return error
    grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
    thumbnail = resize(grey, (_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS)).astype(np.float32)
    mean, deviation = map(np.ravel, cv2.meanStdDev(small))
    colour_moments = np.array([mean, mean**2 + deviation**2], np.float32)
    size, timestamp = _read_size_and_time(photo)
    day = parse_day(photo) or _format_day(timestamp)
    return Fingerprint(_compute_hash(thumbnail), _extract_detail(thumbnail), colour_moments, size, timestamp, day)


def _format_day(timestamp: float | None) -> str | None:
    return None if timestamp is None else f"{datetime.fromtimestamp(timestamp, timezone.utc):%Y%m%d}"


def _compute_hash(thumbnail: NDArray[np.float32]) -> NDArray[np.float32]:
    """Hash a thumbnail by the low frequencies of its discrete cosine transform."""
    # A flip changes only the signs of the coefficients, and a quarter turn also transposes them.
    magnitudes = np.abs(cv2.dct(thumbnail)[:_HASH_FREQUENCIES, :_HASH_FREQUENCIES]) * _FREQUENCY_WEIGHTS
    symmetric = (magnitudes + magnitudes.T)[_UPPER_TRIANGLE][1:]
    return np.asarray(symmetric / (np.linalg.norm(symmetric) + 1e-6), np.float32)


def _extract_detail(thumbnail: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Remove the lighting, by a difference of Gaussians and local contrast normalisation."""
    edges = cv2.GaussianBlur(thumbnail, (0, 0), 0.7) - cv2.GaussianBlur(thumbnail, (0, 0), 2)
    normalised = edges / np.sqrt(cv2.GaussianBlur(edges * edges, (0, 0), 2) + 4)
    return np.asarray((128.5 + 40 * normalised).clip(0, 255), np.uint8)


def _read_size_and_time(photo: Path) -> tuple[Size, float | None]:
    """Read a photo's size as stored, and its EXIF time in seconds."""
    with open_photo(photo) as image:
        with suppress(Exception):  # EXIF is often absent, blank or damaged in a photo that is otherwise sound.
            exif = Image.Exif()
            exif.load(image.info["exif"])
            text = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal) or exif[ExifTags.Base.DateTime]
            taken = datetime.strptime(text[:19], "%Y:%m:%d %H:%M:%S")
            return image.size, taken.replace(tzinfo=timezone.utc).timestamp()
        return image.size, None
