"""Finding a set's YOLO, Pascal VOC or COCO files, and matching them with its photos and its parts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.errors import DataError
from trainer.data.dataset import LabelQuestionError, format_count, format_names, label_key, parse_part_name
from trainer.data.readers.box_files import MAX_COCO_BYTES, read_coco, read_voc, read_yolo
from trainer.data.readers.box_geometry import RawBox
from trainer.data.readers.csv_file import MAX_BYTES, CsvFile, CsvRow
from trainer.data.readers.files import (
    PHOTO_FOLDER_NAMES,
    list_files,
    list_subfolders,
    read_start,
    read_text,
    walk_photos,
)
from trainer.data.readers.photo_finder import PhotoFinder

MAX_DEPTH = 4
"""How many folders may lie between a set and its boxes."""
_ANNOTATION_FOLDER_NAMES = frozenset({"labels", "label", "annotations", "annotation", "xml", "xmls"})
_START_BYTES = 200
_YOLO_START = re.compile(rb"\d+(\.0)?([ \t]+-?\.?\d[\d.e-]*){4}")
_VOC_START = re.compile(rb"<annotation[ >]")
_COCO_KEYS = (rb'"images"\s*:\s*\[', rb'"annotations"\s*:\s*\[', rb'"categories"\s*:\s*\[')
_MAX_SNIFFED_JSON_FILES = 50
"""A set with more has a JSON file for each photo, which is not COCO."""

_PartRow = tuple[str, CsvRow]
_PhotoKey = tuple[str, ...]


@dataclass(frozen=True)
class BoxSet:
    """The files that hold a set's boxes."""

    root: Path
    kind: Literal["YOLO", "VOC", "COCO"]
    files: Sequence[Path]


def find_box_set(root: Path) -> BoxSet | None:
    """Find the boxes in a folder, by the content of its files."""
    by_suffix = defaultdict(list)
    for file in _walk_files(root, MAX_DEPTH):
        by_suffix[file.suffix.lower()].append(file)
    if coco_files := list(filter(is_coco_file, by_suffix[".json"][:_MAX_SNIFFED_JSON_FILES])):
        return BoxSet(root, "COCO", coco_files)
    if any(_VOC_START.search(read_start(file, _START_BYTES)) for file in by_suffix[".xml"]):
        return BoxSet(root, "VOC", by_suffix[".xml"])
    if any(_YOLO_START.match(read_start(file, _START_BYTES)) for file in by_suffix[".txt"]):
        return BoxSet(root, "YOLO", by_suffix[".txt"])
    return None


def is_coco_file(path: Path) -> bool:
    if not read_start(path, _START_BYTES).startswith(b"{"):
        return False
    content = read_start(path, MAX_COCO_BYTES)
    return sum(bool(re.search(key, content)) for key in _COCO_KEYS) == len(_COCO_KEYS)


def read_box_set(boxes: BoxSet, images: Path | None, notes: list[str]) -> list[tuple[str, CsvFile]]:
    """Return a table for each part, with a row for each photo. What is left out goes into `notes`."""
    photos = list(walk_photos(images or boxes.root))
    if boxes.kind == "COCO":
        part_rows = list(_read_coco_files(boxes, images, notes))
    else:
        part_rows = list(_read_photo_files(boxes, images or boxes.root, photos, notes))
    annotated = {row.photo for _, row in part_rows}
    if not any(photo.exists() for photo in annotated):
        raise DataError(f"{boxes.root}: none of the photos of its {boxes.kind} boxes is there; give --images DIR")
    if others := [photo.name for photo in photos if photo not in annotated]:
        remedy = "; an empty .txt file marks a photo as having no box" if boxes.kind == "YOLO" else ""
        notes.append(
            f"{boxes.root}: left out {format_count(len(others))} that no {boxes.kind} file is about "
            f"({format_names(others, 3)}){remedy}"
        )

    rows_by_part = defaultdict(list)
    for part, row in part_rows:
        rows_by_part[part].append(row)
    return [
        (part, CsvFile(rows[0].file, {"label": "label"}, tuple(rows), skipped_lines=()))
        for part, rows in rows_by_part.items()
    ]


def _walk_files(folder: Path, depth: int) -> Iterator[Path]:
    yield from list_files(folder)
    for subfolder in list_subfolders(folder) if depth else ():
        yield from _walk_files(subfolder, depth - 1)


def _read_coco_files(boxes: BoxSet, images: Path | None, notes: list[str]) -> Iterator[_PartRow]:
    parts = {file: _find_part(file.relative_to(boxes.root).with_suffix("").parts) for file in boxes.files}
    for file, part in parts.items():
        if part is None and "train" in parts.values():
            notes.append(f"{file}: not read, as other COCO files are named for the parts; give it as DATA to use it")
            continue
        folder = file.parent
        if label_key(folder.absolute().name) in _ANNOTATION_FOLDER_NAMES:
            folder = folder.parent if folder.name else Path("..")
        finder = PhotoFinder(file, images or folder)
        for name, raw_boxes in read_coco(file).items():
            photos = finder.find(name)
            if len(photos) > 1:  # The parts may number their photos alike.
                own_part = _find_part([file.stem]) or part
                photos = [photo for photo in photos if _find_part(photo.parent.parts) == own_part] or photos
            if len(photos) > 1:
                raise DataError(f"{file}: {name!r} could be {format_names(photos, 3)}; write the photo's full path")
            yield part or "train", _make_row(file, photos[0] if photos else finder.get_expected_path(name), raw_boxes)


def _read_photo_files(boxes: BoxSet, photo_root: Path, photos: Sequence[Path], notes: list[str]) -> Iterator[_PartRow]:
    """Read the files that are each about one photo, which has the same name in the same or the matching folder."""
    photos_by_key = defaultdict(list)
    for photo in photos:
        photos_by_key[_make_key(photo.relative_to(photo_root))].append(photo)
    listed_parts = _read_part_lists(boxes.root)
    read, start = (read_yolo, _YOLO_START) if boxes.kind == "YOLO" else (read_voc, _VOC_START)
    orphans = []
    for file in boxes.files:
        relative = file.relative_to(boxes.root)
        key = _make_key(relative)
        matches = photos_by_key.get(key, [])
        if len(matches) > 1:
            raise LabelQuestionError(f"{file}: is it about {' or '.join(map(str, matches[:2]))}? Remove the other")
        if matches:
            part = _find_part(relative.parent.parts) or listed_parts.get(key[-1], "train")
            yield part, _make_row(file, matches[0], read(file))
        elif start.search(read_start(file, _START_BYTES)):
            orphans.append(relative)
    if orphans:
        count = format_count(len(orphans), f"{boxes.kind} file")
        notes.append(f"{boxes.root}: left out {count} with no photo of the same name ({format_names(orphans, 3)})")


def _make_key(relative: Path) -> _PhotoKey:
    """Give `labels/train/a.txt` and `images/train/a.jpg` one key, and so too `Annotations/a.xml` and `a.jpg`."""
    words = [word for folder in relative.parent.parts for word in label_key(folder).split()]
    places = [word for word in words if word not in PHOTO_FOLDER_NAMES and word not in _ANNOTATION_FOLDER_NAMES]
    return *places, relative.stem


def _read_part_lists(root: Path) -> dict[str, str]:
    """Return the part of each photo, by its stem, that a list such as VOC's `ImageSets/Main/val.txt` names."""
    parts = {}
    for folder in (root, *root.glob("ImageSets/Main"), *root.glob("*/ImageSets/Main")):
        for file in list_files(folder):
            if file.suffix == ".txt" and (part := parse_part_name(file.stem)):
                for line in read_text(file, MAX_BYTES).splitlines():
                    name = line.strip().replace("\\", "/").rpartition("/")[2]
                    parts[name] = parts[name.rpartition(".")[0]] = part
    return parts


def _find_part(names: Sequence[str]) -> str | None:
    """Return the part that the last of these names speaks of, as `instances_val2017` does."""
    words = [word for name in names for word in re.findall(r"[a-z]+", name.lower())]
    return next(filter(None, map(parse_part_name, reversed(words))), None)


def _make_row(file: Path, photo: Path, boxes: Sequence[RawBox]) -> CsvRow:
    labels = json.dumps(sorted({box.label for box in boxes}), ensure_ascii=False)
    return CsvRow(file, None, photo, {"label": labels}, tuple(boxes))
