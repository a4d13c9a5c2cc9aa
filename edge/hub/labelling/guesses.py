"""Asking a device what its model makes of pictures. The hub runs no model, and may not have the device's."""

import asyncio
from collections.abc import Mapping

import numpy as np

from edge.errors import PhotoError
from edge.hub.errors import RequestError
from edge.hub.fleet import SendCommand, TrackedDevice
from edge.hub.storage.labels import FarmerAnswer, ModelAnswer
from edge.hub.storage.pool import StoredGuess
from edge.mqtt.messages import Diagnose
from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.resize import resize, shrink

SENT_SIDE_PIXELS = 512
_COLOUR_GRID = (6, 6)
_ANSWER_BY_STATUS: dict[str, FarmerAnswer] = {"healthy": "healthy", "diseased": "diseased", "no_leaf": "no_leaf"}


def name_source(device: TrackedDevice) -> str | None:
    """Name where a device's guesses come from, or return None if it has no model. Devices may share a source."""
    return device.health.model if device.health else None


async def request_guesses(
    device: TrackedDevice, photos: Mapping[str, bytes], send_command: SendCommand
) -> dict[str, StoredGuess]:
    """Return a guess for each of up to MAX_LEAVES photos, by their keys. Raises `RequestError`."""
    model = device.health.model if device.health else None
    readable = await asyncio.to_thread(_shrink_photos, photos)
    guesses = dict.fromkeys(photos, StoredGuess(said=ModelAnswer(model, "poor_image")))
    if not readable:
        return guesses
    reply = await send_command(device, Diagnose(photos=tuple(jpeg for _, jpeg in readable.values())))
    if len(reply.leaves) != len(readable):
        raise RequestError("device", 502)
    for (key, (pixels, _)), leaf in zip(readable.items(), reply.leaves, strict=True):
        guesses[key] = StoredGuess(
            said=ModelAnswer(model, leaf.status, leaf.labels),
            answer=_ANSWER_BY_STATUS.get(leaf.status),
            diseases=leaf.labels,
            confidence=leaf.confidence,
            features=np.asarray(resize(pixels, _COLOUR_GRID), "<f2").tobytes(),
        )
    return guesses


def _shrink_photos(photos: Mapping[str, bytes]) -> dict[str, tuple[Pixels, bytes]]:
    """Return each photo that can be read, at the size at which it is sent, as pixels and as a JPEG."""
    readable = {}
    for key, jpeg in photos.items():
        try:
            pixels = shrink(read_photo(jpeg, at_least=SENT_SIDE_PIXELS // 2), SENT_SIDE_PIXELS)
        except PhotoError:
            continue
        readable[key] = (pixels, encode_jpeg(pixels))
    return readable
