"""Writes the same boxes in each of the formats that are read. Drawn leaves are 160 by 120 pixels."""

import json

from tests.trainer.data.drawn_sets import write_leaves

NAMES = ["rust", "blight"]
BOXES = {
    "a": [("rust", (40, 30, 80, 60))],
    "b": [("rust", (0, 0, 40, 30)), ("blight", (120, 90, 160, 120))],
    "c": [],
}
"""Each photo's boxes, as left, top, right and bottom in pixels."""


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_yolo(root, photos, labels, first=0):
    write_leaves(root / photos, *(f"{name}.jpg" for name in BOXES), first=first)
    write_text(root / "data.yaml", f"nc: 2\nnames: {NAMES}\n")
    for name, boxes in BOXES.items():
        lines = [
            f"{NAMES.index(label)} {(left + right) / 320} {(top + bottom) / 240} 0.25 0.25\n\n"
            for label, (left, top, right, bottom) in boxes
        ]
        write_text(root / labels / f"{name}.txt", "".join(lines))


def write_voc(root, photos, labels, first=0):
    write_leaves(root / photos, *(f"{name}.jpg" for name in BOXES), first=first)
    template = (
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    )
    for name, boxes in BOXES.items():
        objects = "".join(template.format(label, *corners) for label, corners in boxes)
        write_text(root / labels / f"{name}.xml", f"<annotation><filename>stale.jpg</filename>{objects}</annotation>")


def write_coco(root, photos, labels, first=0):
    write_leaves(root / photos, *(f"{name}.jpg" for name in BOXES), first=first)
    content = {
        "images": [{"id": name, "file_name": f"{name}.jpg", "width": 160, "height": 120} for name in BOXES],
        "categories": [{"id": number, "name": name} for number, name in enumerate([*NAMES, "leaves"])],
        "annotations": [
            {"image_id": name, "category_id": NAMES.index(label), "bbox": [*corners[:2], 40, 30]}
            for name, boxes in BOXES.items()
            for label, corners in boxes
        ],
    }
    write_text(root / labels, json.dumps(content))


def write_csv(root, photos, labels, first=0):
    write_leaves(root / photos, *(f"{name}.jpg" for name in BOXES), first=first)
    rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    for name, boxes in BOXES.items():
        for label, corners in boxes or [("healthy", [""] * 4)]:
            rows.append(",".join(map(str, [f"{name}.jpg", 160, 120, label, *corners])))
    write_text(root / labels, "\n".join(rows))
