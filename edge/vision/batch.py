"""The parts of diagnosing many photos: listing them, naming their overlays, and spreading them over threads."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from edge.errors import PhotoError
from edge.system.parallel import prefetch_map
from edge.vision.photo import PhotoInput, describe_source, find_photos, load_pixels, open_photo

_OVERLAY_SUFFIX = ".heatmap.jpg"
_LOOK_AHEAD_PHOTOS = 64
_MIN_CHUNKS = 8

_Result = TypeVar("_Result")


class BatchItem(NamedTuple):
    """One photo of a batch."""

    photo: PhotoInput | PhotoError
    """The photo, or the error if it is already known to be unusable."""
    source: str | None
    name: Path
    """What its overlay is named after: its path below the folder that was given."""

    @property
    def tag(self) -> bytes:
        """Identifies the photo in its overlay's JPEG comment, without showing its path."""
        path = os.path.realpath(self.photo) if isinstance(self.photo, str | os.PathLike) else ""
        return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest().encode()


def list_batch(photos: PhotoInput | Iterable[PhotoInput]) -> Iterator[BatchItem]:
    """Yield an item for each photo, lazily. A folder gives one for each photo in it and below it."""
    is_one_array = isinstance(photos, np.ndarray) and photos.ndim != 4
    if is_one_array or isinstance(photos, str | bytes) or not isinstance(photos, Iterable):
        photos = [photos]  # type: ignore[list-item]
    for number, photo in enumerate(photos, 1):
        if isinstance(photo, str | os.PathLike):
            yield from _list_path(photo)
        else:
            yield BatchItem(_detach(photo), describe_source(photo), Path(f"photo-{number}"))


def _list_path(given: str | os.PathLike[str]) -> Iterator[BatchItem]:
    path = Path(given)
    if not os.path.isdir(given):  # noqa: PTH112 (pathlib's raises on a name that is too long)
        yield BatchItem(given, describe_source(given), Path(path.name or "photo"))
        return
    is_empty = True
    errors: list[OSError] = []
    for photo in find_photos(path, on_error=errors.append):
        if not is_overlay_name(photo.name):
            is_empty = False
            yield BatchItem(photo, describe_source(photo), photo.relative_to(path))
    problems = [f"{error.filename}: {error.strerror}, so any photos in it are left out" for error in errors]
    if is_empty and not problems:
        problems.append(f"{path}: no photos in this folder")
    for problem in problems:
        yield BatchItem(PhotoError(problem), None, Path("folder"))


def _detach(photo: bytes | Image.Image | np.ndarray) -> PhotoInput | PhotoError:
    """Copy a picture's pixels now, because the caller may reuse its buffer or close its file before its turn comes."""
    if isinstance(photo, bytes):
        return photo
    try:
        return load_pixels(photo).copy()
    except PhotoError as error:
        return error


def is_overlay_name(name: str) -> bool:
    """Say whether a file is one of the marked photos that `--heatmaps` saves."""
    return name.endswith(_OVERLAY_SUFFIX)


def name_overlays(items: Iterable[BatchItem], folder: Path) -> Iterator[BatchItem]:
    """Give each item its overlay's name, numbered where another photo has that name, now or from an earlier run."""
    uses: Counter[str] = Counter()
    for item in items:
        if isinstance(item.photo, PhotoError):
            yield item
            continue
        plain = stem = str(item.name.with_suffix(""))
        # A numbered name counts as used too, since a photo may be called `a.2.jpg`.
        while uses[_fold_name(stem)] or _belongs_to_another(folder / (stem + _OVERLAY_SUFFIX), item):
            uses[_fold_name(plain)] = max(uses[_fold_name(plain)], 1) + 1
            stem = f"{plain}.{uses[_fold_name(plain)]}"
        uses[_fold_name(stem)] = 1
        yield item._replace(name=Path(stem + _OVERLAY_SUFFIX))


def _belongs_to_another(overlay: Path, item: BatchItem) -> bool:
    try:
        with open_photo(overlay) as image:
            return image.info.get("comment") != item.tag
    except PhotoError:  # There is none, or only the remains of one.
        return False


def _fold_name(name: str) -> str:
    """Give one spelling to the names that a Mac's disk or a memory card takes for the same file."""
    return unicodedata.normalize("NFD", name).casefold()


def map_batch(job: Callable[[BatchItem], _Result], items: Iterator[BatchItem], workers: int) -> Iterator[_Result]:
    """Run `job` on that many threads, and yield its results in order, never far ahead of the reader."""
    # A long list of files goes to the threads in chunks, since handing over costs about as much as a small photo.
    # Pictures in memory go one at a time, so that few are held at once.
    first = []
    for item in items:
        first.append(item)
        if len(first) == _LOOK_AHEAD_PHOTOS or (len(first) > 1 and not isinstance(item.photo, str | os.PathLike)):
            break
    if workers == 1 or len(first) == 1:
        return map(job, chain(first, items))
    return prefetch_map(job, chain(first, items), workers=workers, chunk=max(1, len(first) // _MIN_CHUNKS))
