"""A diagnosis's picture: from the history, or else from the device; clean, marked or small."""

import asyncio
import time
from contextlib import suppress
from typing import Literal

import numpy as np

from edge.errors import PhotoError
from edge.hub.backfill import Ask
from edge.hub.errors import Refusal, StorageError
from edge.hub.fleet import Device, Fleet
from edge.hub.incoming import picture_id
from edge.hub.storage.history import History
from edge.mqtt.messages import DiagnosisMessage, Photo
from edge.vision.diagnosis import WHOLE_PHOTO
from edge.vision.overlay import OVERLAY_SIDE, paint
from edge.vision.photo import encode_jpeg, read_photo
from edge.vision.resize import shrink

View = Literal["marked", "clean", "small"]
SMALL_SIDE = 240
_ON_ITS_WAY = 1.5
"""A picture follows its diagnosis, so one this many seconds old is waited for before the device is asked."""


class Pictures:
    def __init__(self, fleet: Fleet, history: History, ask: Ask) -> None:
        self._fleet, self._history, self._ask = fleet, history, ask
        self._fetching, self._drawing = asyncio.Semaphore(4), asyncio.Semaphore(2)

    def reading(self, device: Device, identifier: str) -> DiagnosisMessage:
        if device.latest and device.latest.id == identifier:
            return device.latest
        if reading := self._history.reading(device.name, identifier):
            return reading
        raise Refusal("gone", 404)

    async def view(self, device: Device, identifier: str, view: View) -> bytes:
        reading = self.reading(device, identifier)
        # The device's own marks are finer than the diagnosis's grid, and show every disease.
        image_will_do = view == "marked" or reading.status != "diseased"
        if image_will_do:
            while device.image[0] != identifier and _is_fresh(device, identifier):
                await self._fleet.change(0.25)
            if device.image[0] == identifier:
                return await self._draw(device.image[1], SMALL_SIDE) if view == "small" else device.image[1]
        photo = await self.photo(device, identifier)
        if view == "small":
            return await self._draw(photo, SMALL_SIDE)
        return await self._draw(photo, OVERLAY_SIDE, reading if view == "marked" else None)

    async def photo(self, device: Device, identifier: str) -> bytes:
        """The clean photo, as the device sent it."""
        while not (photo := self._stored(device, identifier)) and _is_fresh(device, identifier):
            await self._fleet.change(0.25)
        if photo:
            return photo
        async with self._fetching:
            try:
                photo = (await self._ask(device, Photo(id=identifier))).photo
                if picture_id(photo) != identifier:
                    raise ValueError("another picture")
            except (Refusal, ValueError):
                raise Refusal("no_photo", 404) from None
        with suppress(StorageError):
            self._history.add_photo(device.name, identifier, photo)
        return photo

    def _stored(self, device: Device, identifier: str) -> bytes | None:
        with suppress(StorageError):
            return self._history.photo(device.name, identifier)
        return None

    async def _draw(self, jpeg: bytes, side: int, marks: DiagnosisMessage | None = None) -> bytes:
        try:
            async with self._drawing:
                return await asyncio.to_thread(_render, jpeg, side, marks)
        except PhotoError:
            raise Refusal("no_photo", 404) from None


def _is_fresh(device: Device, identifier: str) -> bool:
    latest = device.latest is not None and device.latest.id == identifier
    return latest and time.monotonic() - device.latest_at < _ON_ITS_WAY


def _render(jpeg: bytes, side: int, marks: DiagnosisMessage | None) -> bytes:
    pixels = shrink(read_photo(jpeg, at_least=side * 3 // 4), side)
    if marks and marks.heatmap and marks.status == "diseased":
        left, top, right, bottom = extent = marks.heatmap_extent or WHOLE_PHOTO
        if left < right and top < bottom:
            pixels = paint(pixels, {"": np.array(marks.heatmap, np.float32)}, extent)
    return encode_jpeg(pixels, quality=80)
