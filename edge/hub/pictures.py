"""The pictures that devices send: checking them, fetching missed ones, and rendering them for the page."""

import asyncio
import io
import re
import time
from contextlib import suppress
from typing import Literal

import numpy as np
from PIL import JpegImagePlugin

from edge.config.scan import WHOLE_PHOTO
from edge.errors import PhotoError
from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.hub.storage.history import HistoryStore
from edge.mqtt.messages import DiagnosisMessage, Photo
from edge.mqtt.topics import ID_PATTERN
from edge.vision.overlay import OVERLAY_SIDE, draw_heatmaps
from edge.vision.photo import encode_jpeg, read_photo
from edge.vision.resize import shrink

MAX_SIDE_PIXELS = 4096
THUMBNAIL_SIDE_PIXELS = 240
MAX_CONCURRENT_FETCHES = 4
MAX_CONCURRENT_RENDERS = 2
IN_TRANSIT_SECONDS = 1.5
"""A picture is sent just after its diagnosis, so the hub waits this long for it before it asks the device."""
_IN_TRANSIT_POLL_SECONDS = 0.25

PictureVariant = Literal["marked", "clean", "small"]
"""With the disease outlined, without that, or as a thumbnail."""


def check_jpeg(jpeg: bytes) -> JpegImagePlugin.JpegImageFile:
    """Read only a JPEG's header, and return it. Raises ValueError unless the picture is safe to decode."""
    try:
        header = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg))
    except Exception:  # Pillow reports damage with many types of exception.
        raise ValueError("not a JPEG") from None
    if max(header.size) > MAX_SIDE_PIXELS:
        raise ValueError(f"over {MAX_SIDE_PIXELS} pixels a side")
    return header


def validate_reply_jpeg(jpeg: bytes) -> bytes:
    """Return a picture from a device's reply if it is safe to pass on. Raises `RequestError` if not."""
    try:
        check_jpeg(jpeg)
    except ValueError as error:
        raise RequestError("device", 502, f"its picture is {error}") from None
    return jpeg


def read_picture_id(jpeg: bytes) -> str:
    """Check a device's JPEG, and return the diagnosis's id from its comment. Raises ValueError."""
    comment: str = check_jpeg(jpeg).info.get("comment", b"").decode(errors="replace")
    if not re.match(ID_PATTERN, comment):
        raise ValueError("a JPEG with no id in its comment")
    return comment


class PictureFetcher:
    """Finds a diagnosis's picture in memory, in the history or on its device. Raises `RequestError` if it is gone."""

    def __init__(self, fleet: Fleet, history: HistoryStore, send_command: SendCommand) -> None:
        self._fleet = fleet
        self._history = history
        self._send_command = send_command
        self._fetch_slots = asyncio.Semaphore(MAX_CONCURRENT_FETCHES)
        self._render_slots = asyncio.Semaphore(MAX_CONCURRENT_RENDERS)

    def find_diagnosis(self, device: TrackedDevice, diagnosis_id: str) -> DiagnosisMessage:
        if device.latest and device.latest.id == diagnosis_id:
            return device.latest
        if diagnosis := self._history.get_diagnosis(device.name, diagnosis_id):
            return diagnosis
        raise RequestError("gone", 404)

    async def fetch_picture(self, device: TrackedDevice, diagnosis_id: str, variant: PictureVariant) -> bytes:
        """Return a diagnosis's picture as a JPEG for the page."""
        diagnosis = self.find_diagnosis(device, diagnosis_id)
        # The device's own image is preferred, because its marks are finer than the diagnosis's coarse heat map and
        # show every disease. An image of no disease has no marks, so it serves for every variant.
        if variant == "marked" or diagnosis.status != "diseased":
            while device.image_id != diagnosis_id and _may_be_in_transit(device, diagnosis_id):
                await self._fleet.wait_for_change(_IN_TRANSIT_POLL_SECONDS)
            if device.image_id == diagnosis_id:
                return await self.render(device.image, THUMBNAIL_SIDE_PIXELS) if variant == "small" else device.image
        photo = await self.fetch_photo(device, diagnosis_id)
        if variant == "small":
            return await self.render(photo, THUMBNAIL_SIDE_PIXELS)
        return await self.render(photo, OVERLAY_SIDE, diagnosis if variant == "marked" else None)

    async def fetch_photo(self, device: TrackedDevice, diagnosis_id: str) -> bytes:
        """Return a diagnosis's clean photo, exactly as the device sent it."""
        photo = self._load_stored_photo(device, diagnosis_id)
        while not photo and _may_be_in_transit(device, diagnosis_id):
            await self._fleet.wait_for_change(_IN_TRANSIT_POLL_SECONDS)
            photo = self._load_stored_photo(device, diagnosis_id)
        return photo or await self._request_photo(device, diagnosis_id)

    def _load_stored_photo(self, device: TrackedDevice, diagnosis_id: str) -> bytes | None:
        try:
            return self._history.get_photo(device.name, diagnosis_id)
        except StorageError:
            return None

    async def _request_photo(self, device: TrackedDevice, diagnosis_id: str) -> bytes:
        async with self._fetch_slots:
            try:
                reply = await self._send_command(device, Photo(id=diagnosis_id))
                if read_picture_id(reply.photo) != diagnosis_id:
                    raise ValueError("another picture")
            except (RequestError, ValueError):
                raise RequestError("no_photo", 404) from None
        with suppress(StorageError):
            self._history.add_photo(device.name, diagnosis_id, reply.photo)
        return reply.photo

    async def render(self, jpeg: bytes, side: int, diagnosis: DiagnosisMessage | None = None) -> bytes:
        """Shrink a JPEG to `side` pixels, and mark it if a diagnosis is given."""
        try:
            async with self._render_slots:
                return await asyncio.to_thread(_shrink_and_mark, jpeg, side, diagnosis)
        except PhotoError:
            raise RequestError("no_photo", 404) from None


def _may_be_in_transit(device: TrackedDevice, diagnosis_id: str) -> bool:
    is_latest = device.latest is not None and device.latest.id == diagnosis_id
    return is_latest and time.monotonic() - device.latest_received_at < IN_TRANSIT_SECONDS


def _shrink_and_mark(jpeg: bytes, side: int, diagnosis: DiagnosisMessage | None) -> bytes:
    """Shrink a JPEG to `side` pixels, and draw the heat map of `diagnosis` on it if that found a disease."""
    pixels = shrink(read_photo(jpeg, at_least=side * 3 // 4), side)
    if diagnosis and diagnosis.heatmap and diagnosis.status == "diseased":
        extent = diagnosis.heatmap_extent or WHOLE_PHOTO
        left, top, right, bottom = extent
        if left < right and top < bottom:
            pixels = draw_heatmaps(pixels, {"": np.array(diagnosis.heatmap, np.float32)}, extent)
    return encode_jpeg(pixels, quality=80)
