"""Small copies of a set's photos, so that large ones are decoded only once and a run folder stands alone."""

import io
import math
import statistics
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PIL import Image

from edge.errors import DataError, PhotoError
from edge.system.parallel import prefetch_map
from edge.vision.framing import Framing
from edge.vision.photo import Pixels, Size, open_photo, read_photo
from edge.vision.resize import shrink
from trainer.data.dataset import Dataset, print_note
from trainer.progress import track_progress

_ZOOM_HEADROOM = 1.5
"""A training copy's shorter side, as a multiple of the input's longer side."""
_SHAPE_SAMPLE_PHOTOS = 50
_SHAPE_EXPONENT = 0.75
"""The input is a little squarer than the photos, because cameras in the field give other shapes too."""
_INPUT_STEP_PIXELS = 32


def choose_input_size(dataset: Dataset, side: int) -> Size:
    """Choose an input with about the area of a square of this side, and nearly the shape of the usual photo."""
    aspects = []
    for photo in dataset.sample(_SHAPE_SAMPLE_PHOTOS).photos:
        with suppress(PhotoError), open_photo(photo) as image:  # An unreadable photo is named when it is copied.
            aspects.append(max(image.size) / min(image.size))
    stretch = math.sqrt(min(statistics.median(aspects or [1]), 4) ** _SHAPE_EXPONENT)
    width, height = (round(length / _INPUT_STEP_PIXELS) for length in (side * stretch, side / stretch))
    return width * _INPUT_STEP_PIXELS, height * _INPUT_STEP_PIXELS


def drop_unreadable(dataset: Dataset) -> Dataset:
    """Return the set without the photos that cannot be read, and name each of those on standard error."""

    def check_photo(row: int) -> Path:
        read_photo(dataset.photos[row], at_least=32)
        return dataset.photos[row]

    readable, _ = _map_photos(dataset, check_photo)
    return readable


def cache_photos(dataset: Dataset, folder: Path, framing: Framing, *, exact: bool) -> tuple[Dataset, Dataset]:
    """Copy the photos into `folder`, and return the readable originals and their copies.

    An `exact` copy gives the network the same pixels as the original does. Other copies are
    larger, so that augmentation can zoom in. Unreadable photos are named on standard error.
    """
    folder.mkdir(parents=True, exist_ok=True)

    def copy_photo(row: int) -> Path:
        source = dataset.photos[row]
        suffix, content = _make_copy(source, read_photo(source, at_least=max(framing.size)), framing, exact=exact)
        copy = (folder / f"{row:06}").with_suffix(suffix)
        copy.write_bytes(content)
        return copy

    return _map_photos(dataset, copy_photo)


def list_possible_copies(photo: Path, framing: Framing) -> set[bytes]:
    """Return the content of each file that `cache_photos` may have made of a photo, or raise `PhotoError`."""
    pixels = read_photo(photo, at_least=max(framing.size))
    return {photo.read_bytes(), *(_make_copy(photo, pixels, framing, exact=exact)[1] for exact in (False, True))}


def _make_copy(source: Path, pixels: Pixels, framing: Framing, *, exact: bool) -> tuple[str, bytes]:
    """Return the suffix and the content of a photo's copy. `train --from` recognises a photo by these bytes."""
    size = framing.size
    longer_side = round(max(size) * _ZOOM_HEADROOM * max(pixels.shape[:2]) / min(pixels.shape[:2]))
    quick_to_decode = pixels.size <= 3 * (2 * max(size)) ** 2
    small_on_disk = source.stat().st_size <= 3 * size[0] * size[1]
    is_earlier_copy = not exact and source.suffix == ".jpg" and abs(max(pixels.shape[:2]) - longer_side) <= 2
    if (quick_to_decode and small_on_disk) or (is_earlier_copy and source.stat().st_size <= pixels.size):
        return source.suffix, source.read_bytes()
    content = io.BytesIO()
    if exact:
        Image.fromarray(framing.scale(pixels)).save(content, "PNG", compress_level=1)
    else:
        Image.fromarray(shrink(pixels, longer_side)).save(content, "JPEG", quality=95, subsampling=0)
    return ".png" if exact else ".jpg", content.getvalue()


def _map_photos(dataset: Dataset, job: Callable[[int], Path]) -> tuple[Dataset, Dataset]:
    """Run `job` on every row. Return the rows that it could read, and the same rows with the paths that it gave."""

    def try_job(row: int) -> Path | PhotoError:
        try:
            return job(row)
        except PhotoError as error:
            return error

    results = list(track_progress(prefetch_map(try_job, range(len(dataset)), chunk=8), len(dataset), "Reading photos"))
    paths = {row: result for row, result in enumerate(results) if isinstance(result, Path)}
    if not paths:
        raise DataError(f"none of the photos can be read; the first is {results[0]}")
    for result in results:
        if isinstance(result, PhotoError):
            print_note(f"Left out {result}")
    originals = dataset.take(list(paths))
    return originals, replace(originals, photos=tuple(paths.values()))
