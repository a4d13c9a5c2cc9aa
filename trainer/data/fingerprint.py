"""What is kept of a photo to recognise it again: under 3 kB, whatever its size, format or way up."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from edge.errors import PhotoError
from edge.parallel import prefetch_map
from edge.vision.photo import Size, open_photo, read_photo
from edge.vision.resize import resize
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
