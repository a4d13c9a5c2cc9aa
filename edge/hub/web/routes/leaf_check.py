"""The route for "Check a leaf", which has a device diagnose photos from a phone."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from edge.hub.app import Hub
from edge.hub.errors import RequestError
from edge.hub.fleet import TrackedDevice
from edge.hub.pictures import validate_reply_jpeg
from edge.hub.storage.labels import ModelAnswer
from edge.hub.storage.pool import Picture
from edge.hub.uploads import MAX_UPLOAD_BYTES, CachedPhoto, name_upload, prepare_upload
from edge.hub.web.access import limit_rate
from edge.hub.web.http import describe_label_choices, get_device, get_hub, json_response, make_device_view
from edge.mqtt.commands import MAX_LEAVES, Diagnose, LeafVerdict

MAX_BUFFERED_BYTES = 4 * MAX_UPLOAD_BYTES
MAX_CONCURRENT_DECODES = 2
UPLOAD_TIMEOUT_SECONDS = 120
UPLOAD_CHUNK_BYTES = 1 << 16
MAX_OTHER_MODELS = 6
OTHER_MODELS_TIMEOUT_SECONDS = 15.0

routes = web.RouteTableDef()


class UploadReader:
    """Reads uploads within one memory limit. A phone that stalls holds only the bytes that it has sent."""

    def __init__(self) -> None:
        self._buffered_bytes = 0
        self._decode_slots = asyncio.Semaphore(MAX_CONCURRENT_DECODES)

    async def read_photos(self, request: web.Request) -> list[bytes | RequestError]:
        """Return each of a form's photos as a prepared JPEG, or why it is unusable. No original reaches the disk."""
        photos: list[bytes | RequestError] = []
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader) or len(photos) == MAX_LEAVES:
                raise RequestError("too_many_photos", 413)
            photos.append(await self._read_photo(part))
        return photos

    async def _read_photo(self, part: BodyPartReader) -> bytes | RequestError:
        with self._buffer() as file:
            while chunk := await part.read_chunk(UPLOAD_CHUNK_BYTES):
                file += chunk
                self._buffered_bytes += len(chunk)
                if len(file) > MAX_UPLOAD_BYTES:
                    return RequestError("too_large", 413)
                if self._buffered_bytes > MAX_BUFFERED_BYTES:
                    raise RequestError("busy", 503)
            try:
                async with self._decode_slots:
                    return await asyncio.to_thread(prepare_upload, bytes(file))
            except RequestError as error:
                return error

    @contextmanager
    def _buffer(self) -> Iterator[bytearray]:
        file = bytearray()
        try:
            yield file
        finally:
            self._buffered_bytes -= len(file)


UPLOAD_READER = web.AppKey("upload_reader", UploadReader)


async def read_uploads(request: web.Request) -> list[bytes | RequestError]:
    """Read a form of up to MAX_LEAVES photos, as `UploadReader.read_photos` does. Raises `RequestError`."""
    try:
        return await asyncio.wait_for(request.app[UPLOAD_READER].read_photos(request), UPLOAD_TIMEOUT_SECONDS)
    except (asyncio.TimeoutError, HttpProcessingError, ValueError, AssertionError, KeyError, RuntimeError):
        raise RequestError("bad_request", 400) from None  # aiohttp reports a malformed form in all these ways.


@routes.post("/api/devices/{device}/check")
async def check_leaves(request: web.Request) -> web.Response:
    """Have the device diagnose up to MAX_LEAVES photos, which are sent as the parts of a form.

    `skipped` gives the position and the error of each file that is no usable photo, and `leaves` covers the others.
    `better_devices` lists the devices whose models know these leaves, if this one's does not.
    """
    hub = get_hub(request)
    device = get_device(request)
    limit_rate(request, "check")
    uploads = await read_uploads(request)
    photos = tuple(upload for upload in uploads if isinstance(upload, bytes))
    errors = {index: upload for index, upload in enumerate(uploads) if isinstance(upload, RequestError)}
    if not photos:
        raise errors.get(0, RequestError("not_a_photo", 415))
    reply = await hub.send_command(device, Diagnose(photos=photos))
    if len(reply.leaves) != len(photos):
        raise RequestError("device", 502)
    view = make_device_view(request, device)
    leaves = []
    for leaf, photo in zip(reply.leaves, photos, strict=True):
        picture = Picture.from_new(device.name, name_upload(photo), device.crop)
        answer = ModelAnswer(device.health.model if device.health else None, leaf.status, leaf.labels)
        hub.library.checked_leaves.add(CachedPhoto(picture, photo, answer))
        details = {
            "image": validate_reply_jpeg(leaf.image or photo),
            "advice": view.advise_on_verdict(leaf),
            "held": picture.key,
            "label": view.describe_label_with_advice(hub.stores.labels.get_label(device.name, picture.subject)),
        }
        leaves.append(view.describe_verdict(leaf) | details)
    return json_response(
        {
            "verdict": view.describe_verdict(reply.verdict),
            "leaves": leaves,
            "skipped": [(index, error.reason) for index, error in errors.items()],
            "better_devices": await _find_better_devices(hub, device, photos, reply.leaves),
            "choices": describe_label_choices(request),
        }
    )


async def _find_better_devices(
    hub: Hub, device: TrackedDevice, photos: tuple[bytes, ...], leaves: Sequence[LeafVerdict]
) -> list[str]:
    """If the leaves may be of another crop, try the farm's other models and return the devices that fit, best first."""
    foreign = sum(leaf.status == "no_leaf" or leaf.reason == "unfamiliar" for leaf in leaves)
    if foreign <= _count_answers(leaves):
        return []
    by_model = {
        other.health.model: other
        for other in hub.fleet.devices.values()
        if other.connection == "online" and "diagnose" in other.commands and other.health and other.health.model
    }
    by_model.pop((device.health and device.health.model) or "", None)
    others = list(by_model.values())[:MAX_OTHER_MODELS]

    async def count_answers(other: TrackedDevice) -> int:
        try:
            sending = hub.send_command(other, Diagnose(photos=photos))
            return _count_answers((await asyncio.wait_for(sending, OTHER_MODELS_TIMEOUT_SECONDS)).leaves)
        except (RequestError, asyncio.TimeoutError):
            return 0

    counts = await asyncio.gather(*map(count_answers, others))
    ranked = sorted(zip(counts, others, strict=True), key=lambda pair: -pair[0])
    return [other.name for count, other in ranked if 2 * count >= len(photos) and count > _count_answers(leaves)]


def _count_answers(leaves: Sequence[LeafVerdict]) -> int:
    return sum(leaf.status in ("healthy", "diseased") for leaf in leaves)
