"""Small copies of a set's photos, so that large ones are decoded once and a run folder stands alone."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PIL import Image

from edge.errors import DataError, PhotoError
from edge.system.parallel import prefetch_map
from edge.vision.photo import Size, read_photo
from edge.vision.resize import resize, shrink
from trainer.data.dataset import Dataset
from trainer.progress import say, tracked

_ZOOM_ROOM = 1.5


def drop_unreadable(dataset: Dataset) -> Dataset:
    """The set without the photos that cannot be read, each of which is named."""

    def check(row: int) -> Path:
        read_photo(dataset.photos[row], at_least=32)
        return dataset.photos[row]

    return _each_photo(dataset, check)[0]


def cache_photos(dataset: Dataset, folder: Path, size: Size, *, exact: bool) -> tuple[Dataset, Dataset]:
    """The readable photos, and copies of them in `folder`. The unreadable ones are named.

    An `exact` copy gives a network of this input size the very pixels that the original does. The others
    leave room for augmentation to zoom in.
    """
    folder.mkdir(parents=True, exist_ok=True)

    def keep(row: int) -> Path:
        source, stem = dataset.photos[row], folder / f"{row:06}"
        pixels = read_photo(source, at_least=max(size))
        small = pixels.size <= 3 * (2 * max(size)) ** 2 and source.stat().st_size <= 3 * size[0] * size[1]
        if small:
            return Path(shutil.copyfile(source, stem.with_suffix(source.suffix)))
        if exact:
            Image.fromarray(resize(pixels, size)).save(kept := stem.with_suffix(".png"), compress_level=1)
            return kept
        longest = round(max(size) * _ZOOM_ROOM * max(pixels.shape[:2]) / min(pixels.shape[:2]))
        Image.fromarray(shrink(pixels, longest)).save(kept := stem.with_suffix(".jpg"), quality=95, subsampling=0)
        return kept

    return _each_photo(dataset, keep)


def _each_photo(dataset: Dataset, job: Callable[[int], Path]) -> tuple[Dataset, Dataset]:
    def attempt(row: int) -> Path | PhotoError:
        try:
            return job(row)
        except PhotoError as error:
            return error

    results = list(tracked(prefetch_map(attempt, range(len(dataset)), chunk=8), len(dataset), "Reading photos"))
    made = {row: result for row, result in enumerate(results) if isinstance(result, Path)}
    if not made:
        raise DataError(f"none of the photos can be read; the first is {results[0]}")
    for result in results:
        if isinstance(result, PhotoError):
            say(f"Left out {result}")
    originals = dataset.take(list(made))
    return originals, replace(originals, photos=tuple(made.values()))
