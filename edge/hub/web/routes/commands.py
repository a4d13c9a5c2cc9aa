"""The routes that send a command to a device."""

from aiohttp import web

from edge.hub.pictures import validate_reply_jpeg
from edge.hub.web.access import find_phone, limit_rate
from edge.hub.web.http import get_device, get_hub, json_response, make_device_view, read_json_body
from edge.mqtt.commands import Aim, Capture, Collect, Ignore, SetTime

routes = web.RouteTableDef()


@routes.post("/api/time")
async def take_time(request: web.Request) -> web.Response:
    """Take a phone's time for the devices. A browser on this computer has only the hub's own clock."""
    command = await read_json_body(request, SetTime)
    if find_phone(request):
        get_hub(request).timekeeper.take_phone_time(command.time.timestamp())
    return json_response({})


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
        "closer": reply.closer,
    }
    return json_response(make_device_view(request, device).describe_verdict(reply.verdict) | frame)


@routes.post("/api/devices/{device}/spots")
async def set_ignored_spots(request: web.Request) -> web.Response:
    command = await read_json_body(request, Ignore)
    await get_hub(request).send_command(get_device(request), command)
    return json_response({})


@routes.post("/api/devices/{device}/collect")
async def switch_collecting(request: web.Request) -> web.Response:
    command = await read_json_body(request, Collect)
    await get_hub(request).send_command(get_device(request), command)
    return json_response({})
