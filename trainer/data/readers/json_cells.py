"""Parsing a cell that holds JSON: a list of labels, Label Studio's choices and regions, or Hugging Face's objects."""

import json
import math
from typing import Any, NamedTuple

from edge.config.scan import Extent
from trainer.data.readers.box_geometry import RawBox

_PERCENT_CANVAS = (100, 100)
_NAME_KEYS = ("choices", "labels", "rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "keypointlabels")
_CATEGORY_KEYS = ("category", "categories", "label", "labels")


class JsonCell(NamedTuple):
    labels: tuple[str, ...]
    boxes: tuple[RawBox, ...] | None = None
    """None if the cell is not about boxes."""


def parse_json_cell(cell: str) -> JsonCell | None:
    """Return a cell's labels and boxes, or None if it is not JSON. Raise `ValueError` for JSON of another kind."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        content = json.loads(cell)
    except (ValueError, RecursionError):
        return None
    try:
        if isinstance(content, dict) and "bbox" in content:
            return _parse_objects(content)
        items = [_parse_item(item) for item in (content if isinstance(content, list) else [content])]
    except (ArithmeticError, KeyError, StopIteration, TypeError) as error:
        raise ValueError(error) from None
    boxes = tuple(box for item in items for box in item.boxes or ())
    return JsonCell(tuple(label for item in items for label in item.labels), boxes or None)


def _parse_objects(objects: dict[str, Any]) -> JsonCell:
    """Parse Hugging Face's lists of categories and of boxes, which are in pixels as COCO's are."""
    labels = tuple(map(_parse_name, next(objects[key] for key in _CATEGORY_KEYS if key in objects)))
    boxes = []
    for label, numbers in zip(labels, objects["bbox"], strict=True):
        left, top, width, height = map(float, numbers)
        boxes.append(RawBox(label, (left, top, left + width, top + height)))
    return JsonCell(labels, tuple(boxes))


def _parse_item(item: Any) -> JsonCell:
    if not isinstance(item, dict):
        return JsonCell((_parse_name(item),))
    names = next(item[key] for key in _NAME_KEYS if key in item)
    labels = tuple(map(_parse_name, names if isinstance(names, list) else [names]))
    corners = _find_corners(item)
    return JsonCell(labels, corners and tuple(RawBox(label, corners, _PERCENT_CANVAS) for label in labels))


def _find_corners(region: dict[str, Any]) -> Extent | None:
    """Return the box around a Label Studio polygon, or around a rectangle, which turns about its first corner."""
    if "points" in region:
        xs, ys = zip(*((float(x), float(y)) for x, y in region["points"]), strict=True)
    elif "height" in region:
        angle = math.radians(region.get("rotation", 0))
        aspect = region.get("original_width", 1) / region.get("original_height", 1)
        offsets = [(x, y) for x in (0, region["width"]) for y in (0, region["height"])]
        xs = tuple(region["x"] + x * math.cos(angle) - y * math.sin(angle) / aspect for x, y in offsets)
        ys = tuple(region["y"] + x * math.sin(angle) * aspect + y * math.cos(angle) for x, y in offsets)
    else:
        return None
    return min(xs), min(ys), max(xs), max(ys)


def _parse_name(name: object) -> str:
    if not isinstance(name, str) and type(name) is not int:
        raise TypeError(name)
    return " ".join(str(name).encode(errors="replace").decode().split())
