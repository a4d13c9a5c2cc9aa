"""Cutting a set's boxes out of their photos, to train on close-ups where the photos show whole plants."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.config.scan import WHOLE_PHOTO, Extent
from edge.errors import DataError, PhotoError
from edge.system.parallel import prefetch_map
from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.resize import shrink
from trainer.data.dataset import Box, Dataset, Splits, find_label, format_count, print_note
from trainer.data.duplicates import fingerprint_photos
from trainer.data.healthy import means_healthy
from trainer.data.split import find_groups
from trainer.progress import track_progress

_MARGIN = 0.15
"""How much is added to each side of a box, as a share of its longer side."""
_MIN_SIDE_PIXELS = 64
_MAX_SIDE_PIXELS = 1024
_MIN_SHOWN_SHARE = 0.5
"""A crop also gets the label of any other box of which it shows this much."""
_MARKER = ".leafedge-crops"

_Crop = tuple[Path, set[str]]


def cut_boxes(
    sets: Sequence[Splits], val: Dataset | None, folder: Path, *, seed: int
) -> tuple[list[Splits], Dataset | None]:
    """Write a crop of each box into `folder`, and return the sets and `val` with those in place of their photos.

    Photos that are labelled as a whole stay as they are. Test parts are not cut, as training does not use them.
    """
    if not any(any(splits.train.boxes) for splits in sets):
        raise DataError("--cut-boxes needs a set with boxes, such as a YOLO, COCO or Pascal VOC set; leave it out")
    rng = np.random.default_rng(seed)
    try:
        _prepare_folder(folder)
        cut_sets = [_cut_set(splits, folder / str(number), rng, val) for number, splits in enumerate(sets, 1)]
        cut_val = _cut_part(val, folder / "val", rng) if val else None
    except OSError as error:
        raise DataError(f"{folder}: cannot write the crops ({error.strerror}); choose another --out") from None
    # If any crop shows two diseases, the network has to be multi-label, on whichever side that crop is.
    if any(part.multi_label for part in (cut_val, *(splits.val for splits in cut_sets)) if part):
        cut_sets = [replace(splits, train=replace(splits.train, multi_label=True)) for splits in cut_sets]
    return cut_sets, cut_val


def _cut_set(splits: Splits, folder: Path, rng: np.random.Generator, given_val: Dataset | None) -> Splits:
    train = _cut_part(splits.train, folder / "train", rng)
    return Splits(train, _cut_part(splits.val, folder / "val", rng) if splits.val and not given_val else None)


def _prepare_folder(folder: Path) -> None:
    """Make the folder, or empty it if an interrupted run has left its crops there."""
    if (folder / _MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists():
        raise DataError(f"{folder}: already exists, and the crops would go there; choose another --out")
    folder.mkdir(parents=True)
    (folder / _MARKER).touch()


def _cut_part(dataset: Dataset, folder: Path, rng: np.random.Generator) -> Dataset:
    if not dataset.boxes:
        return dataset
    folder.mkdir(parents=True)
    boxes_by_row = _choose_boxes(dataset, rng)

    def cut_photo(row: int) -> list[_Crop] | PhotoError:
        photo, boxes = dataset.photos[row], boxes_by_row[row]
        if boxes is None:
            return [(photo, set(dataset.labels_of(row)))]
        try:
            pixels = read_photo(photo)
        except PhotoError as error:
            return error
        crops = []
        for number, box in enumerate(boxes, 1):
            crop, extent = _cut_square(pixels, box.extent)
            path = folder / f"{photo.stem[:100]}.{row}-{number}.jpg"
            path.write_bytes(encode_jpeg(shrink(crop, _MAX_SIDE_PIXELS), quality=95))
            labels = {box.label, *(other.label for other in boxes if _shows(extent, other.extent))}
            crops.append((path, {label for label in labels if not means_healthy(label)} or labels))
        return crops

    # Crops stay together in a split if their photos would have.
    groups = find_groups(dataset, fingerprint_photos(dataset.photos)[0])
    group_by_row = {row: f"{folder} {group[0]}" for group in groups for row in group}
    crops: list[_Crop] = []
    crop_groups = []
    results = prefetch_map(cut_photo, range(len(dataset)), chunk=4)
    for row, result in enumerate(track_progress(results, len(dataset), "Cutting boxes")):
        if isinstance(result, PhotoError):
            print_note(f"Left out {result}")
        else:
            crops += result
            crop_groups += [group_by_row.get(row, "")] * len(result)
    print_note(f"Cut {format_count(len(crops), 'crop')} from {format_count(len(dataset))}, into {folder}")
    targets = np.array([[label in labels for label in dataset.labels] for _, labels in crops], bool)
    targets = targets.reshape(len(crops), len(dataset.labels))
    multi_label = bool((targets.sum(axis=1) != 1).any())
    return Dataset(tuple(path for path, _ in crops), dataset.labels, targets, multi_label, tuple(crop_groups))


def _choose_boxes(dataset: Dataset, rng: np.random.Generator) -> list[list[Box] | None]:
    """Return each photo's boxes of the set's labels, in the set's spelling, or None if it is not to be cut.

    A healthy photo with no box borrows as many boxes as the others have on average. If it stayed whole, the network
    would learn that every close-up is diseased.
    """
    known = [
        [Box(label, box.extent) for box in boxes or () if (label := find_label(box.label, dataset.labels))]
        for boxes in dataset.boxes
    ]
    extents = [box.extent for boxes in known for box in boxes] or [WHOLE_PHOTO]
    usual_count = len(extents) // max(1, sum(map(bool, known)))
    chosen: list[list[Box] | None] = []
    for row, boxes in enumerate(known):
        labels = dataset.labels_of(row)
        if dataset.boxes[row] == () and len(labels) == 1 and means_healthy(labels[0]):
            boxes = [Box(labels[0], extents[index]) for index in rng.choice(len(extents), usual_count, replace=False)]
        chosen.append(boxes or None)
    return chosen


def _cut_square(pixels: Pixels, box: Extent) -> tuple[Pixels, Extent]:
    """Cut a square around a box, moved or narrowed to fit the photo. Also return the part of the photo that it is."""
    size = np.array(pixels.shape[1::-1])
    start, end = np.array(box[:2]) * size, np.array(box[2:]) * size
    sides = np.minimum(max(round((end - start).max() * (1 + 2 * _MARGIN)), _MIN_SIDE_PIXELS), size)
    left, top = np.clip(np.round((start + end - sides) / 2), 0, size - sides).astype(int)
    right, bottom = left + sides[0], top + sides[1]
    return pixels[top:bottom, left:right], (left / size[0], top / size[1], right / size[0], bottom / size[1])


def _shows(crop: Extent, box: Extent) -> bool:
    width = min(crop[2], box[2]) - max(crop[0], box[0])
    height = min(crop[3], box[3]) - max(crop[1], box[1])
    smaller_area = min((part[2] - part[0]) * (part[3] - part[1]) for part in (crop, box))
    return width > 0 and height > 0 and width * height >= _MIN_SHOWN_SHARE * smaller_area
