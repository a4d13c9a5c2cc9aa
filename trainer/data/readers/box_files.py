"""Parsing YOLO, Pascal VOC and COCO files with globox, which is imported only when such a file is read."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from edge.errors import DataError
from trainer.data.readers.box_geometry import RawBox
from trainer.data.readers.cells import parse_number
from trainer.data.readers.files import read_text
from trainer.data.readers.label_names import is_number

MAX_COCO_BYTES = 200_000_000
_MAX_PHOTO_FILE_BYTES = 5_000_000
_YOLO_BOX_FIELDS = 6
"""A label, a centre, a size and perhaps a confidence. A longer line is a polygon."""
_YOLO_SLACK = 0.5
"""How far a corner may lie outside the photo, as a share of its side. Further out, the numbers must be pixels."""


def read_yolo(path: Path) -> list[RawBox]:
    """Read one photo's boxes from a YOLO file. A polygon gives the box around it."""
    from globox import BoundingBox

    boxes = []
    for number, line in enumerate(read_text(path, _MAX_PHOTO_FILE_BYTES).splitlines(), 1):
        if fields := line.split():
            parse = BoundingBox.from_yolo_seg if len(fields) > _YOLO_BOX_FIELDS else BoundingBox.from_yolo_v5
            try:
                box = parse(line, image_size=(1, 1))
            except Exception:  # globox reports a mistake with many types, assertions among them.
                box = None
            label = fields[0].removesuffix(".0")
            if (
                box is None
                or not is_number(label)
                or not all(-_YOLO_SLACK <= side <= 1 + _YOLO_SLACK for side in box.ltrb)
            ):
                raise DataError(
                    f"{path} line {number}: not a YOLO box; write the label's number, then the centre and the size "
                    "as fractions from 0 to 1"
                )
            boxes.append(RawBox(str(int(label)), box.ltrb, (1, 1)))
    return boxes


def read_voc(path: Path) -> list[RawBox]:
    """Read one photo's boxes from a Pascal VOC file. Many lack a size or hold a stale name, so neither is needed."""
    from globox import BoundingBox

    text = read_text(path, _MAX_PHOTO_FILE_BYTES)
    try:
        root = ElementTree.fromstring(text)
        boxes = [BoundingBox.from_xml(node) for node in root.iterfind("object")]
    except Exception as error:
        raise DataError(f"{path}: not a valid Pascal VOC file ({error}); correct it, or export it again") from None
    if root.tag != "annotation":
        raise DataError(f"{path}: not a Pascal VOC file, which starts with <annotation>; move it out of the set")
    width, height = (parse_number(root.findtext(f"size/{side}", "").strip()) for side in ("width", "height"))
    return _convert(path, boxes, (width, height) if width and height else None)


def read_coco(path: Path) -> dict[str, list[RawBox]]:
    """Read a COCO file, and return the boxes by their photo's name."""
    from globox import AnnotationSet

    if path.stat().st_size > MAX_COCO_BYTES:
        raise DataError(f"{path}: over {MAX_COCO_BYTES // 10**6} MB; export it without its masks, or in parts")
    try:
        photos = AnnotationSet.from_coco(path)
    except Exception as error:
        reason = f"it refers to {error}, which it lacks" if isinstance(error, KeyError) else error
        raise DataError(f"{path}: not a valid COCO file ({reason}); correct it, or export it again") from None
    return {photo.image_id: _convert(path, photo.boxes, photo.image_size) for photo in photos}


def _convert(path: Path, boxes: list[Any], canvas: tuple[float, float] | None) -> list[RawBox]:
    if not all(box.label.strip() for box in boxes):
        raise DataError(f"{path}: a box has no label; name it")
    return [RawBox(" ".join(box.label.split()), box.ltrb, canvas) for box in boxes]
