"""What a device publishes about one picture."""

from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

import cv2
import msgspec
import numpy as np

from edge.cameras.camera import FRAME_SIDE
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import Grid, normalise
from edge.vision.overlay import draw_overlay
from edge.vision.photo import Pixels, encode_jpeg
from edge.vision.resize import shrink

_GRID_SIDE = 14


@dataclass(frozen=True)
class Payloads:
    diagnosis: bytes
    photo: bytes = field(repr=False)
    image: bytes = field(repr=False)


def encode_payloads(diagnosis: Diagnosis, pixels: Pixels, identifier: str, stamp: dict[str, Any]) -> Payloads:
    """Both JPEGs are encoded afresh, which leaves EXIF and location behind, and carry the id as a comment.

    `stamp` says which device speaks and when. At FRAME_SIDE even pure noise stays under the 2,000,000 bytes
    that Mosquitto 2.1 accepts.
    """
    heatmap = diagnosis.heatmap
    grid = {
        "heatmap": None if heatmap is None else _coarse(heatmap),
        "heatmap_extent": None if heatmap is None else [round(side, 4) for side in diagnosis.heatmap_extent],
    }
    photo = shrink(pixels, FRAME_SIDE)
    return Payloads(
        diagnosis=msgspec.json.encode(diagnosis.to_dict() | {"id": identifier} | stamp | grid),
        photo=encode_jpeg(photo, comment=identifier.encode()),
        image=encode_jpeg(draw_overlay(photo, diagnosis), quality=80, comment=identifier.encode()),
    )


def _coarse(heatmap: Grid) -> list[list[float]]:
    scale = min(1, _GRID_SIDE / max(heatmap.shape))
    size = [max(1, round(side * scale)) for side in heatmap.shape[::-1]]
    grid = normalise(np.asarray(cv2.resize(heatmap, size, interpolation=cv2.INTER_AREA)))
    return list(grid.astype(float).round(2).tolist())


def timestamp(time: float) -> str:
    return datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="seconds")
