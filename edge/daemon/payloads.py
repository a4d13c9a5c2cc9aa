"""Encoding what a device publishes about one picture: its diagnosis, its clean photo and its marked image."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.cameras.camera import MAX_PHOTO_SIDE
from edge.mqtt.fields import to_message_time
from edge.mqtt.messages import MAX_HEATMAP_EDGE, MIN_HEATMAP_EDGE, DiagnosisMessage
from edge.outbox.entries import PicturePayloads
from edge.system.board import ClockState
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import Grid, normalise
from edge.vision.overlay import draw_overlay
from edge.vision.photo import Pixels, encode_jpeg
from edge.vision.resize import shrink

MAX_HEATMAP_CELLS = 14
"""Along the longer side of the heat map in a `diagnosis` message."""
IMAGE_QUALITY = 80


class MessageStamp(NamedTuple):
    """Which device made a diagnosis or an alert, and when."""

    device: str
    time: float
    clock: ClockState
    simulated: bool


def encode_payloads(
    diagnosis: Diagnosis,
    pixels: Pixels,
    identifier: str,
    stamp: MessageStamp,
    *,
    previous: str | None = None,
    taken: float | None = None,
    recent: bool = True,
    with_heatmap: bool = True,
    with_image: bool = True,
) -> PicturePayloads:
    """Encode one picture's messages. Both JPEGs are made afresh, without EXIF or location, and hold the id."""
    fields = diagnosis.to_dict()
    fields["tiles"] = diagnosis.tiles
    if with_heatmap and diagnosis.heatmap is not None:
        fields["heatmap"] = _downsample_heatmap(diagnosis.heatmap)
        # A very narrow photo lies inside one row of cells, which may reach further past it than a reader accepts.
        extent = np.clip(diagnosis.heatmap_extent, MIN_HEATMAP_EDGE, MAX_HEATMAP_EDGE)
        fields["heatmap_extent"] = tuple(extent.round(4).tolist())
    message = DiagnosisMessage(
        **fields,
        id=identifier,
        previous=previous,
        device=stamp.device,
        time=to_message_time(stamp.time),
        taken=None if taken is None else to_message_time(taken),
        recent=recent,
        clock=stamp.clock,
        simulated=stamp.simulated,
    )
    # At MAX_PHOTO_SIDE even pure noise stays under the 2,000,000 bytes that Mosquitto 2.1 accepts.
    photo = shrink(pixels, MAX_PHOTO_SIDE)
    comment = identifier.encode()
    image = encode_jpeg(draw_overlay(photo, diagnosis), quality=IMAGE_QUALITY, comment=comment) if with_image else b""
    return PicturePayloads(message.encode(), encode_jpeg(photo, comment=comment), image)


def _downsample_heatmap(heatmap: Grid) -> tuple[tuple[float, ...], ...]:
    scale = min(1, MAX_HEATMAP_CELLS / max(heatmap.shape))
    rows, columns = (max(1, round(side * scale)) for side in heatmap.shape)
    grid = normalise(np.asarray(cv2.resize(heatmap, (columns, rows), interpolation=cv2.INTER_AREA)))
    return tuple(map(tuple, grid.astype(float).round(2).tolist()))
