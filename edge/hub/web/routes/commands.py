"""The routes that send a command to a device."""

import asyncio
import hashlib
from typing import Annotated

import msgspec
from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError
from msgspec import Meta

from edge.hub.errors import RequestError
from edge.hub.pictures import check_jpeg
from edge.hub.storage.labels import COLLECTED_PREFIX, UPLOADED_PREFIX
from edge.hub.uploads import MAX_UPLOAD_BYTES, CachedPhoto, prepare_upload
from edge.hub.web.access import limit_rate
from edge.hub.web.http import get_device, get_hub, json_response, make_device_view, read_json_body
from edge.hub.web.views import Json
from edge.mqtt.messages import MAX_LEAVES, Aim, Capture, Collected, Diagnose, Ignore

UPLOAD_SLOTS = web.AppKey("upload_slots", asyncio.Semaphore)
MAX_CONCURRENT_UPLOADS = 2
UPLOAD_TIMEOUT_SECONDS = 120
UPLOAD_CHUNK_BYTES = 1 << 16
MAX_FRAME_NAME_CHARACTERS = 200

routes = web.RouteTableDef()


class _CollectedBody(msgspec.Struct):
    after: Annotated[str, Meta(max_length=MAX_FRAME_NAME_CHARACTERS)] | None = None
    """The name of the previous frame. None carries on from the last frame that was labelled."""


@routes.post("/api/devices/{device}/capture")
async def capture(request: web.Request) -> web.Response:
    limit_rate(request, "capture")
    reply = await get_hub(request).send_command(get_device(request), Capture())
    return json_response({"id": reply.id})


@routes.post("/api/devices/{device}/aim")
async def aim(request: web.Request) -> web.Response:
    device = get_device(request)
    reply = await get_hub(request).send_command(device, Aim())
    frame = {"image": _validate_jpeg(reply.verdict.image), "sharpness": reply.sharpness, "leaf_size": reply.leaf_size}
    return json_response(make_device_view(request, device).describe_verdict(reply.verdict) | frame)


@routes.post("/api/devices/{device}/spots")
async def set_ignored_spots(request: web.Request) -> web.Response:
    command = await read_json_body(request, Ignore)
    await get_hub(request).send_command(get_device(request), command)
    return json_response({})


@routes.post("/api/devices/{device}/collected")
async def fetch_collected_frame(request: web.Request) -> web.Response:
    """Return the next frame that the device has collected. After the last one, `name` is null."""
    hub = get_hub(request)
    device = get_device(request)
    after = (await read_json_body(request, _CollectedBody)).after
    if after is None:
        after = hub.stores.labels.find_last_collected(device.name)
    reply = await hub.send_command(device, Collected(after=after))
    if not (reply.photo and reply.name):
        return json_response({"name": None})
    name = reply.name[:MAX_FRAME_NAME_CHARACTERS]
    frame = {
        "name": name,
        "after": after,
        "remaining": reply.remaining,
        "image": _validate_jpeg(reply.photo),
        "choices": make_device_view(request, device).describe_label_choices(),
    }
    return json_response(frame | _cache_for_labelling(request, COLLECTED_PREFIX + name, reply.photo))


@routes.post("/api/devices/{device}/check")
async def check_leaves(request: web.Request) -> web.Response:
    """Have the device diagnose up to MAX_LEAVES photos, which are sent as the parts of a form."""
    device = get_device(request)
    limit_rate(request, "check")
    try:
        photos = await asyncio.wait_for(_read_photos(request), UPLOAD_TIMEOUT_SECONDS)
    except (asyncio.TimeoutError, HttpProcessingError, ValueError, AssertionError, KeyError, RuntimeError):
        raise RequestError("bad_request", 400) from None  # aiohttp reports a malformed form in all these ways.
    reply = await get_hub(request).send_command(device, Diagnose(photos=photos))
    if len(reply.leaves) != len(photos):
        raise RequestError("device", 502)
    view = make_device_view(request, device)
    leaves = []
    for leaf, photo in zip(reply.leaves, photos, strict=True):
        # A photo is named by its content, because the page sends it again with each leaf that is added.
        subject = UPLOADED_PREFIX + hashlib.sha256(photo).hexdigest()[:16]
        image = _validate_jpeg(leaf.image or photo)
        leaves.append(view.describe_verdict(leaf) | {"image": image} | _cache_for_labelling(request, subject, photo))
    return json_response(
        {
            "verdict": view.describe_verdict(reply.verdict),
            "advice": view.advise_on_verdict(reply.verdict),
            "leaves": leaves,
            "choices": view.describe_label_choices(),
        }
    )


async def _read_photos(request: web.Request) -> tuple[bytes, ...]:
    """Read and prepare the form's photos one at a time, in memory, so that no original reaches the disk."""
    photos: list[bytes] = []
    async with request.app[UPLOAD_SLOTS]:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader) or len(photos) == MAX_LEAVES:
                raise RequestError("too_many_photos", 413)
            file = bytearray()
            while chunk := await part.read_chunk(UPLOAD_CHUNK_BYTES):
                file += chunk
                if len(file) > MAX_UPLOAD_BYTES:
                    raise RequestError("too_large", 413)
            photos.append(await asyncio.to_thread(prepare_upload, bytes(file)))
    if not photos:
        raise RequestError("not_a_photo", 415)
    return tuple(photos)


def _cache_for_labelling(request: web.Request, subject: str, jpeg: bytes) -> Json:
    """Cache a photo in case it gets a label. Return its key as `held`, and any `label` that it has already."""
    hub = get_hub(request)
    device = get_device(request)
    label = hub.stores.labels.get_label(device.name, subject)
    return {
        "held": hub.photo_cache.add(CachedPhoto(device.name, subject, jpeg)),
        "label": make_device_view(request, device).describe_label(label),
    }


def _validate_jpeg(jpeg: bytes) -> bytes:
    """Return a picture from a device's reply if it is safe to pass on. Raises `RequestError` if not."""
    try:
        check_jpeg(jpeg)
    except ValueError as error:
        raise RequestError("device", 502, f"its picture is {error}") from None
    return jpeg
