"""The routes that ask a device to do something."""

import asyncio
import hashlib
from typing import Annotated

import msgspec
from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError
from msgspec import Meta

from edge.hub.errors import Refusal
from edge.hub.incoming import jpeg_comment
from edge.hub.storage.labels import COLLECTED, UPLOADED
from edge.hub.uploads import MAX_UPLOAD_BYTES, HeldPhoto, prepare_upload
from edge.hub.web.asking import answer, body_of, device_of, hub_of
from edge.hub.web.guard import limit
from edge.hub.web.routes.devices import views_of
from edge.hub.web.views import Json
from edge.mqtt.messages import MAX_LEAVES, Aim, Capture, Collected, Diagnose, Ignore

routes = web.RouteTableDef()
UPLOADING = web.AppKey("uploading", asyncio.Semaphore)
_UPLOAD_SECONDS = 120


class _After(msgspec.Struct):
    after: Annotated[str, Meta(max_length=200)] | None = None
    """None carries on from the last frame that was labelled."""


@routes.post("/api/devices/{device}/capture")
async def capture(request: web.Request) -> web.Response:
    limit(request, "capture")
    return answer({"id": (await hub_of(request).ask(device_of(request), Capture())).id})


@routes.post("/api/devices/{device}/aim")
async def aim(request: web.Request) -> web.Response:
    device = device_of(request)
    reply = await hub_of(request).ask(device, Aim())
    frame = {"image": _jpeg(reply.verdict.image), "sharpness": reply.sharpness, "leaf_size": reply.leaf_size}
    return answer(views_of(request, device).finding(reply.verdict) | frame)


@routes.post("/api/devices/{device}/spots")
async def spots(request: web.Request) -> web.Response:
    command = await body_of(request, Ignore)
    await hub_of(request).ask(device_of(request), command)
    return answer({})


@routes.post("/api/devices/{device}/collected")
async def collected(request: web.Request) -> web.Response:
    hub, device, after = hub_of(request), device_of(request), (await body_of(request, _After)).after
    after = hub.stores.labels.last_collected(device.name) if after is None else after
    reply, views = await hub.ask(device, Collected(after=after)), views_of(request, device)
    if not (reply.photo and reply.name):
        return answer({"name": None})
    name, jpeg = reply.name[:200], _jpeg(reply.photo)
    frame = {"name": name, "after": after, "remaining": reply.remaining, "image": jpeg, "choices": views.choices()}
    return answer(frame | _held(request, COLLECTED + name, jpeg))


@routes.post("/api/devices/{device}/check")
async def check(request: web.Request) -> web.Response:
    """Diagnose up to MAX_LEAVES photos, sent as the parts of a form."""
    hub, device = hub_of(request), device_of(request)
    limit(request, "check")
    try:
        photos = await asyncio.wait_for(_read_photos(request), _UPLOAD_SECONDS)
    except (asyncio.TimeoutError, HttpProcessingError, ValueError, AssertionError, KeyError, RuntimeError):
        raise Refusal("bad_request", 400) from None  # aiohttp reports a malformed form in all these ways.
    reply, views = await hub.ask(device, Diagnose(photos=photos)), views_of(request, device)
    if len(reply.leaves) != len(photos):
        raise Refusal("device", 502)
    # A photo is named by its content, since the page sends it again with each leaf that is added.
    subjects = [UPLOADED + hashlib.sha256(photo).hexdigest()[:16] for photo in photos]
    leaves = [
        views.finding(leaf) | {"image": _jpeg(leaf.image or photo)} | _held(request, subject, photo)
        for leaf, photo, subject in zip(reply.leaves, photos, subjects, strict=True)
    ]
    verdict = {"verdict": views.finding(reply.verdict), "advice": views.advice_on(reply.verdict)}
    return answer(verdict | {"leaves": leaves, "choices": views.choices()})


async def _read_photos(request: web.Request) -> tuple[bytes, ...]:
    """In memory and one at a time, so that an original, with its location, never touches the disk."""
    photos: list[bytes] = []
    async with request.app[UPLOADING]:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader) or len(photos) == MAX_LEAVES:
                raise Refusal("too_many_photos", 413)
            file = bytearray()
            while chunk := await part.read_chunk(1 << 16):
                file += chunk
                if len(file) > MAX_UPLOAD_BYTES:
                    raise Refusal("too_large", 413)
            photos.append(await asyncio.to_thread(prepare_upload, bytes(file)))
    if not photos:
        raise Refusal("not_a_photo", 415)
    return tuple(photos)


def _held(request: web.Request, subject: str, jpeg: bytes) -> Json:
    """Keep a picture in case it gets a label, and say which it has already."""
    hub, device = hub_of(request), device_of(request)
    label = views_of(request, device).label(hub.stores.labels.label(device.name, subject))
    return {"held": hub.held.hold(HeldPhoto(device.name, subject, jpeg)), "label": label}


def _jpeg(content: bytes) -> bytes:
    try:
        jpeg_comment(content)
    except ValueError as error:
        raise Refusal("device", 502, f"its picture is {error}") from None
    return content
