"""The pictures that devices send: checking them, fetching missed ones, and rendering them for the page."""

import asyncio
import io
import re
import time
from collections import defaultdict
from contextlib import suppress
from typing import Literal

import numpy as np
from PIL import JpegImagePlugin

from edge.config.scan import WHOLE_PHOTO
from edge.errors import PhotoError
from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.hub.storage.history import HistoryStore
from edge.mqtt.commands import Photo
from edge.mqtt.messages import DiagnosisMessage
from edge.mqtt.topics import ID_PATTERN
from edge.vision.overlay import OVERLAY_SIDE, draw_heatmaps
from edge.vision.photo import encode_jpeg, read_photo
from edge.vision.resize import shrink

MAX_SIDE_PIXELS = 4096
THUMBNAIL_SIDE_PIXELS = 240
MAX_CONCURRENT_FETCHES = 2
"""For each device."""
MAX_AWAITED_PHOTOS = 32
"""For each device. Past this, the oldest request is given up."""
PAGE_WAIT_SECONDS = 5.0
"""A page waits only this long, so as not to use up a browser's few connections. The request stays open after that."""
CONTACT_POLL_SECONDS = 0.5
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
        self._fetch_slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MAX_CONCURRENT_FETCHES))
        self._requests: dict[tuple[str, str], asyncio.Task[bytes | None]] = {}
        self._render_slots = asyncio.Semaphore(MAX_CONCURRENT_RENDERS)

    def close(self) -> None:
        for request in self._requests.values():
            request.cancel()

    def find_diagnosis(self, device: TrackedDevice, diagnosis_id: str) -> DiagnosisMessage:
        if device.latest and device.latest.id == diagnosis_id:
            return device.latest
        if diagnosis := self._history.get_diagnosis(device.name, diagnosis_id):
            return diagnosis
        raise RequestError("gone", 404)

    async def fetch_picture(
        self, device: TrackedDevice, diagnosis_id: str, variant: PictureVariant, *, opened: bool = True
    ) -> bytes:
        """Return a diagnosis's picture as a JPEG for the page.

        A device that saves data is asked only for a picture that someone has `opened`, and never for a thumbnail.
        """
        diagnosis = self.find_diagnosis(device, diagnosis_id)
        # The device's own image is preferred, because its marks are finer than the diagnosis's coarse heat map and
        # show every disease. An image of no disease has no marks, so it serves for every variant.
        if variant == "marked" or diagnosis.status != "diseased":
            while device.image_id != diagnosis_id and _may_be_in_transit(device, diagnosis_id):
                await self._fleet.wait_for_change(_IN_TRANSIT_POLL_SECONDS)
            if device.image_id == diagnosis_id:
                return await self.render(device.image, THUMBNAIL_SIDE_PIXELS) if variant == "small" else device.image
        if device.saves_data and (variant == "small" or not opened):
            photo = self._load_stored_photo(device, diagnosis_id)
        else:
            photo = await self.fetch_photo(device, diagnosis_id)
        if not photo:
            raise RequestError("no_photo", 404)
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
        """Ask the device for a photo, unless it has been asked already, and wait a little for it."""
        key = (device.name, diagnosis_id)
        if key not in self._requests:
            if device.connection in ("offline", "no_connection"):
                raise RequestError("no_photo", 404)
            if len(device.awaited_photos) >= MAX_AWAITED_PHOTOS:
                self._end_request(device, device.awaited_photos[0])
            device.awaited_photos += (diagnosis_id,)
            self._requests[key] = asyncio.create_task(self._download(device, diagnosis_id))
            self._requests[key].add_done_callback(lambda ended: self._end_request(device, diagnosis_id, ended))
            self._fleet.notify_change(device)
        request = self._requests[key]
        await asyncio.wait([request], timeout=PAGE_WAIT_SECONDS)
        if not request.done():
            raise RequestError("photo_coming", 503)
        if request.cancelled() or not (photo := request.result()):
            raise RequestError("no_photo", 404)
        return photo

    def _end_request(self, device: TrackedDevice, diagnosis_id: str, ended: object = None) -> None:
        """Cancel and forget a request. With `ended`, do so only if that is still the task for this photo."""
        request = self._requests.get((device.name, diagnosis_id))
        if request and ended in (None, request):
            self._requests.pop((device.name, diagnosis_id)).cancel()
            device.awaited_photos = tuple(other for other in device.awaited_photos if other != diagnosis_id)
            self._fleet.notify_change(device)

    async def _download(self, device: TrackedDevice, diagnosis_id: str) -> bytes | None:
        """Fetch and store a photo. A device that sleeps is asked when it next wakes."""
        async with self._fetch_slots[device.name]:
            while device.connection == "asleep":
                await asyncio.sleep(CONTACT_POLL_SECONDS)
            asking = asyncio.create_task(self._send_command(device, Photo(id=diagnosis_id)))
            try:
                while not (await asyncio.wait([asking], timeout=CONTACT_POLL_SECONDS))[0]:
                    if device.connection not in ("online", "checking"):  # A reply is not kept over a reconnection.
                        return None
                photo = asking.result().photo
                if read_picture_id(photo) != diagnosis_id:
                    return None
            except (RequestError, ValueError):
                return None
            finally:
                asking.cancel()
        with suppress(StorageError):
            self._history.add_photo(device.name, diagnosis_id, photo)
            device.fetched_photos += 1
        return photo

    async def render(self, jpeg: bytes, side: int, diagnosis: DiagnosisMessage | None = None) -> bytes:
        """Shrink a JPEG to `side` pixels, and mark it if a diagnosis is given."""
        try:
            async with self._render_slots:
                return await asyncio.to_thread(_shrink_and_mark, jpeg, side, diagnosis)
        except PhotoError:
            raise RequestError("no_photo", 404) from None


def _may_be_in_transit(device: TrackedDevice, diagnosis_id: str) -> bool:
    is_latest = device.latest is not None and device.latest.id == diagnosis_id
    return is_latest and not device.saves_data and time.monotonic() - device.latest_received_at < IN_TRANSIT_SECONDS


def _shrink_and_mark(jpeg: bytes, side: int, diagnosis: DiagnosisMessage | None) -> bytes:
    """Shrink a JPEG to `side` pixels, and draw the heat map of `diagnosis` on it if that found a disease."""
    pixels = shrink(read_photo(jpeg, at_least=side * 3 // 4), side)
    if diagnosis and diagnosis.heatmap and diagnosis.status == "diseased":
        extent = diagnosis.heatmap_extent or WHOLE_PHOTO
        left, top, right, bottom = extent
        if left < right and top < bottom:
            pixels = draw_heatmaps(pixels, {"": np.array(diagnosis.heatmap, np.float32)}, extent)
    return encode_jpeg(pixels, quality=80)
