"""The routes that send a command to a device."""

from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta

from edge.hub.pictures import validate_reply_jpeg
from edge.hub.storage.labels import COLLECTED_PREFIX
from edge.hub.web.access import limit_rate
from edge.hub.web.http import cache_for_labelling, get_device, get_hub, json_response, make_device_view, read_json_body
from edge.mqtt.messages import Aim, Capture, Collected, Ignore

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
    frame = {
        "image": validate_reply_jpeg(reply.verdict.image),
        "sharpness": reply.sharpness,
        "leaf_size": reply.leaf_size,
    }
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
        "image": validate_reply_jpeg(reply.photo),
        "choices": make_device_view(request, device).describe_label_choices(),
    }
    return json_response(frame | cache_for_labelling(request, COLLECTED_PREFIX + name, reply.photo))
