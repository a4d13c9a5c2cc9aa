"""Small sets of drawn leaves, for the tests of reading, splitting and inspecting."""

from functools import cache

import numpy as np
from PIL import ExifTags, Image

from edge.cameras.drawing import draw_leaf
from trainer.data.dataset import Dataset


@cache
def get_leaf(seed):
    """Return the pixels of a drawn leaf, which are the same for the same seed."""
    return draw_leaf(np.random.default_rng(seed), size=(160, 120)).pixels


def save_photo(path, pixels, *, second=None, quality=90):
    """Save a photo and return its path. `second` gives it an EXIF time, that many seconds after ten o'clock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if second is not None:
        stamp = f"2024:05:01 10:{second // 60:02}:{second % 60:02}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
    Image.fromarray(np.ascontiguousarray(pixels)).save(path, quality=quality, exif=exif)
    return path


def write_leaves(folder, *names, first=0):
    """Save a different leaf under each name. Their seeds count up from `first`."""
    return [save_photo(folder / name, get_leaf(first + number)) for number, name in enumerate(names)]


def make_dataset(photos, labels=None):
    """Build a set. `labels` holds a string for each photo, with a letter for each of its labels."""
    labels = labels or ["a"] * len(photos)
    names = tuple(sorted(set("".join(labels))))
    targets = np.array([[name in letters for name in names] for letters in labels], bool)
    return Dataset(tuple(photos), names, targets, multi_label=any(len(letters) != 1 for letters in labels))


def labels_by_name(dataset):
    return {photo.name: set(dataset.labels_of(row)) for row, photo in enumerate(dataset.photos)}
