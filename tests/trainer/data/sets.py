"""Small sets of drawn leaves, written as people bring them."""

from functools import cache

import numpy as np
from PIL import ExifTags, Image

from edge.cameras.drawing import draw_leaf
from trainer.data.dataset import Dataset


@cache
def leaf(seed):
    return draw_leaf(np.random.default_rng(seed), size=(160, 120)).pixels


def save(path, pixels, *, second=None, quality=90):
    """`second` gives the photo an EXIF time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if second is not None:
        stamp = f"2024:05:01 10:{second // 60:02}:{second % 60:02}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
    Image.fromarray(np.ascontiguousarray(pixels)).save(path, quality=quality, exif=exif)
    return path


def write(folder, *names, first=0):
    """Another leaf under each name."""
    return [save(folder / name, leaf(first + number)) for number, name in enumerate(names)]


def dataset(photos, labels=None):
    """`labels` holds a string for each photo, with a letter for each of its labels."""
    labels = labels or ["a"] * len(photos)
    names = tuple(sorted(set("".join(labels))))
    targets = np.array([[name in letters for name in names] for letters in labels], bool)
    return Dataset(tuple(photos), names, targets, multi_label=any(len(letters) != 1 for letters in labels))


def labelled(part):
    return {photo.name: set(part.labels_of(row)) for row, photo in enumerate(part.photos)}
