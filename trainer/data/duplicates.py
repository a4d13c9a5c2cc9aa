"""Which photos are copies of one another, even resized, flipped or saved anew, and which are re-shots."""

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
from trainer.progress import tracked

_SIDE = 48
_MOST_SHIFT = 8
_WAVES = 8
_FLAT = 2.0
"""Detail that varies less than this is the rounding of a blank picture."""
_UPPER = np.triu_indices(_WAVES)
_PITCH = np.hypot(*np.indices((_WAVES, _WAVES)))


@dataclass(frozen=True, eq=False, slots=True)
class Fingerprint:
    outline: NDArray[np.float32]
    """A point that lies near those of similar photos, however they are flipped or turned."""
    detail: NDArray[np.uint8]
    """Edges, veins and spots, with the lighting taken out. Leaves on white share an outline, but not this."""
    colour: NDArray[np.float32]
    """The mean of red, green and blue from 0 to 255, above the mean of their squares."""
    size: Size
    taken: float | None
    """The EXIF time, in seconds."""

    def sameness(self, other: "Fingerprint") -> float:
        """Near 1 if the photos are one picture, perhaps flipped or turned by quarters."""
        if min(self.detail.std(), other.detail.std()) < _FLAT:
            return 0.0
        ours, theirs = _unit(self.detail), _unit(other.detail)
        turns = (side[::down, ::across] for side in (theirs, theirs.T) for down in (1, -1) for across in (1, -1))
        return max(float((ours * turn).sum()) for turn in turns)

    def likeness(self, other: "Fingerprint") -> float:
        """Near 1 if the photos show one scene, from a camera that may have moved a little."""
        middle = other.detail[_MOST_SHIFT:-_MOST_SHIFT, _MOST_SHIFT:-_MOST_SHIFT]
        if cv2.meanStdDev(middle)[1][0, 0] < _FLAT:
            return 0.0
        return float(cv2.matchTemplate(self.detail, middle, cv2.TM_CCOEFF_NORMED).max())


def fingerprints(photos: Sequence[Path]) -> Iterator[Fingerprint | PhotoError]:
    return tracked(prefetch_map(_fingerprint, photos, chunk=16), len(photos), "Comparing photos")


def _fingerprint(photo: Path) -> Fingerprint | PhotoError:
    try:
        # Two steps, so that the last is an exact average and the original's size leaves no trace.
        small = resize(read_photo(photo, at_least=2 * _SIDE), (2 * _SIDE, 2 * _SIDE))
    except PhotoError as error:
        return error
    grey = resize(np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)), (_SIDE, _SIDE)).astype(np.float32)
    mean, deviation = (np.ravel(values) for values in cv2.meanStdDev(small))
    colour = np.array([mean, mean**2 + deviation**2], np.float32)
    return Fingerprint(_outline(grey), _detail(grey), colour, *_header(photo))


def _outline(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    # A flip changes only the signs of the cosine waves, and a quarter turn also swaps their axes.
    waves = np.abs(cv2.dct(grey)[:_WAVES, :_WAVES]) * _PITCH
    folded = (waves + waves.T)[_UPPER][1:]
    return np.asarray(folded / (np.linalg.norm(folded) + 1e-6), np.float32)


def _detail(grey: NDArray[np.float32]) -> NDArray[np.uint8]:
    edges = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 2)
    even = edges / np.sqrt(cv2.GaussianBlur(edges * edges, (0, 0), 2) + 4)
    return np.asarray((128.5 + 40 * even).clip(0, 255), np.uint8)


def _unit(detail: NDArray[np.uint8]) -> NDArray[np.floating]:
    centred = detail - detail.mean()
    return np.asarray(centred / np.linalg.norm(centred))


def _header(photo: Path) -> tuple[Size, float | None]:
    """The size as stored, and when the shutter fired."""
    with open_photo(photo) as image:
        with suppress(Exception):  # EXIF is often absent, blank or damaged in a photo that is sound.
            exif = Image.Exif()
            exif.load(image.info["exif"])
            stamp = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
            when = datetime.strptime((stamp or exif[ExifTags.Base.DateTime])[:19], "%Y:%m:%d %H:%M:%S")
            return image.size, when.replace(tzinfo=timezone.utc).timestamp()
        return image.size, None


Pair = tuple[int, int]

_COPY = 0.88
"""Sameness. Copies of 96 px at JPEG quality 40 score over 0.95, and other leaves on white under 0.8."""
_COPY_REACH = 0.2
"""How far apart the outlines of copies may lie."""
_RESHOT = 0.75
_RESHOT_IN_BURST = 0.5
"""Likeness, which may be lower where the EXIF times agree."""
_BURST_SECONDS = 10
_NEIGHBOURS = 4
_SLACK = 2
"""Lets the tree settle for neighbours up to three times too far, which keeps the search from growing
quadratically. A copy lies much nearer than that to its original."""


@dataclass(frozen=True)
class Matches:
    """Pairs of rows. Not every pair among many copies is listed, but enough of them to join them all."""

    copies: tuple[Pair, ...]
    reshots: tuple[Pair, ...]
    """The most alike first."""


def survey(photos: Sequence[Path]) -> tuple[dict[int, Fingerprint], list[PhotoError]]:
    """The fingerprints of the photos that can be read, by row, and what is wrong with the rest."""
    found = list(fingerprints(photos))
    prints = {row: one for row, one in enumerate(found) if isinstance(one, Fingerprint)}
    return prints, [one for one in found if isinstance(one, PhotoError)]


def matches(prints: Mapping[int, Fingerprint]) -> Matches:
    """A photo is compared with a few that look most like it, and with the next in order and in time."""
    bursts = set(_close_in_time(prints))
    copies, reshots, sets = [], [], DisjointSet(prints)
    tried: set[Pair] = set()
    pairs = _look_alikes(prints, list(prints), list(prints)).union(pairwise(prints), bursts)
    while pairs:
        for pair in sorted(pairs):
            one, other = prints[pair[0]], prints[pair[1]]
            if _is_copy(one, other):
                copies.append(pair)
                sets.merge(*pair)
            elif (likeness := one.likeness(other)) >= (_RESHOT_IN_BURST if pair in bursts else _RESHOT):
                reshots.append((-likeness, pair))
        tried |= pairs
        # A photo's exact copies can crowd out its resized ones, so look again with one photo for each set.
        heads = sorted(min(rows) for rows in sets.subsets())
        pairs = _look_alikes(prints, [row for row in heads if sets.subset_size(row) > 1], heads) - tried
    return Matches(tuple(copies), tuple(pair for _, pair in sorted(reshots)))


def _look_alikes(prints: Mapping[int, Fingerprint], rows: Sequence[int], among: Sequence[int]) -> set[Pair]:
    if not rows:
        return set()
    tree = KDTree([prints[row].outline for row in among])
    nearest = tree.query([prints[row].outline for row in rows], _NEIGHBOURS, eps=_SLACK)[1].tolist()
    return {
        _ordered(row, among[at])
        for row, found in zip(rows, nearest, strict=True)
        for at in found
        if at < len(among) and among[at] != row
    }


def without_copies(dataset: Dataset, others: Sequence[Dataset]) -> Dataset | None:
    """The photos that are no copy of one in `others`, if any. An unreadable photo is a copy of nothing."""
    kept = [row for row, copied in enumerate(_copied(dataset, others)) if not copied]
    return dataset.take(kept) if kept else None


def shares_photos(dataset: Dataset, others: Sequence[Dataset]) -> bool:
    return any(_copied(dataset, others))


def _copied(dataset: Dataset, others: Sequence[Dataset]) -> list[bool]:
    theirs = list(survey([photo for other in others for photo in other.photos])[0].values())
    if not theirs:
        return [False] * len(dataset)
    tree = KDTree([one.outline for one in theirs])

    def is_there(ours: Fingerprint) -> bool:
        nearest = tree.query(ours.outline, _NEIGHBOURS, eps=_SLACK)[1]
        return any(_is_copy(ours, theirs[at]) for at in nearest if at < len(theirs))

    return [isinstance(ours, Fingerprint) and is_there(ours) for ours in fingerprints(dataset.photos)]


def _is_copy(one: Fingerprint, other: Fingerprint) -> bool:
    return bool(np.linalg.norm(one.outline - other.outline) < _COPY_REACH) and one.sameness(other) >= _COPY


def _close_in_time(prints: Mapping[int, Fingerprint]) -> Iterator[Pair]:
    timed = sorted((one.taken, row) for row, one in prints.items() if one.taken is not None)
    for at, (taken, row) in enumerate(timed):
        following = timed[at + 1 : at + _NEIGHBOURS]
        yield from (_ordered(row, other) for later, other in following if later - taken <= _BURST_SECONDS)


def _ordered(one: int, other: int) -> Pair:
    return min(one, other), max(one, other)
