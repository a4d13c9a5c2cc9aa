"""The routes with which the farmer marks an alert or removes a device."""

import msgspec
from aiohttp import web

from edge.hub.alerts import AlertMark
from edge.hub.errors import RequestError
from edge.hub.web.http import get_device, get_hub, json_response, read_json_body, validate_id

routes = web.RouteTableDef()


class _MarkBody(msgspec.Struct):
    mark: AlertMark | None
    """None undoes the mark."""


@routes.post("/api/devices/{device}/alerts/{id}")
async def mark_alert(request: web.Request) -> web.Response:
    hub = get_hub(request)
    device = get_device(request)
    alert_id = validate_id(request.match_info["id"])
    body = await read_json_body(request, _MarkBody)
    hub.ingest.mark_alert(device, alert_id, body.mark)
    return json_response({})


@routes.post("/api/devices/{device}/forget")
async def remove_device(request: web.Request) -> web.Response:
    device = get_device(request)
    if device.connection == "online":
        raise RequestError("online", 409)
    get_hub(request).ingest.remove_device(device.name)
    return json_response({})
