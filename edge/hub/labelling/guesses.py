"""Asking a device what its model makes of pictures. The hub runs no model, and may not have the device's."""

import asyncio
from collections.abc import Mapping

import numpy as np

from edge.errors import PhotoError
from edge.hub.errors import RequestError
from edge.hub.fleet import SendCommand, TrackedDevice
from edge.hub.storage.labels import FarmerAnswer, ModelAnswer
from edge.hub.storage.pool import StoredGuess
from edge.mqtt.commands import Diagnose, Guess, LeafVerdict, PictureGuess
from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.resize import resize, shrink

SENT_SIDE_PIXELS = 512
_COLOUR_GRID = (6, 6)
_ANSWER_BY_STATUS: dict[str, FarmerAnswer] = {"healthy": "healthy", "diseased": "diseased", "no_leaf": "no_leaf"}


def name_source(device: TrackedDevice) -> str | None:
    """Name where a device's guesses come from, or return None if it has no model. Devices may share a source."""
    health = device.health
    if not (health and health.model):
        return None
    return f"{health.model} by colour" if health.commands is None else health.model


async def request_guesses(
    device: TrackedDevice, photos: Mapping[str, bytes], send_command: SendCommand
) -> dict[str, StoredGuess]:
    """Return a guess for each of up to MAX_LEAVES photos, by their keys. Raises `RequestError`."""
    model = device.health.model if device.health else None
    readable = await asyncio.to_thread(_shrink_photos, photos)
    guesses = dict.fromkeys(photos, StoredGuess(said=ModelAnswer(model, "poor_image")))
    if not readable:
        return guesses
    jpegs = tuple(jpeg for _, jpeg in readable.values())
    if device.health and device.health.commands is None:
        leaves = (await send_command(device, Diagnose(photos=jpegs))).leaves
        replies = tuple(map(_guess_by_colour, leaves, (pixels for pixels, _ in readable.values())))
    else:
        reply = await send_command(device, Guess(photos=jpegs))
        replies = reply.guesses if reply.model == model else ()
    if len(replies) != len(readable):
        raise RequestError("device", 502, "it has another model now, or its reply is incomplete")
    return guesses | {key: _to_stored(model, guess) for key, guess in zip(readable, replies, strict=True)}


def _guess_by_colour(leaf: LeafVerdict, pixels: Pixels) -> PictureGuess:
    """Release 0.2.0 gives only its verdict, so a tiny copy of the picture stands in for its features."""
    features = np.asarray(resize(pixels, _COLOUR_GRID), "<f2").tobytes()
    return PictureGuess(
        status=leaf.status, likeliest=leaf.status, labels=leaf.labels, confidence=leaf.confidence, features=features
    )


def _to_stored(model: str | None, guess: PictureGuess) -> StoredGuess:
    answer = _ANSWER_BY_STATUS.get(guess.likeliest if guess.status == "unsure" else guess.status)
    return StoredGuess(
        said=ModelAnswer(model, guess.status, guess.labels),
        answer=answer,
        diseases=guess.labels if answer == "diseased" else (),
        confidence=guess.confidence,
        features=guess.features,
    )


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
