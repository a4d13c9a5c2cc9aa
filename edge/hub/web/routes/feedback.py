"""The routes with which the farmer marks an alert, labels a picture or removes a device."""

from contextlib import suppress
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta

from edge.hub.alerts import AlertMark
from edge.hub.errors import RequestError
from edge.hub.storage.labels import FarmerAnswer, make_label
from edge.hub.web.http import get_device, get_hub, json_response, make_device_view, read_json_body, validate_id
from edge.mqtt.fields import MAX_LABELS, Id, Name

routes = web.RouteTableDef()


class _MarkBody(msgspec.Struct):
    mark: AlertMark | None
    """None undoes the mark."""


class _LabelBody(msgspec.Struct):
    answer: FarmerAnswer | None
    """None removes the label."""
    diseases: Annotated[tuple[Name, ...], Meta(max_length=MAX_LABELS)] = ()
    id: Id | None = None
    cache_key: str = msgspec.field(default="", name="held")
    """This names a picture in the photo cache. A picture in the history has an `id` instead."""


@routes.post("/api/devices/{device}/alerts/{id}")
async def mark_alert(request: web.Request) -> web.Response:
    hub = get_hub(request)
    device = get_device(request)
    alert_id = validate_id(request.match_info["id"])
    body = await read_json_body(request, _MarkBody)
    hub.ingest.mark_alert(device, alert_id, body.mark)
    return json_response({})


@routes.post("/api/devices/{device}/label")
async def label_picture(request: web.Request) -> web.Response:
    hub = get_hub(request)
    labels = hub.stores.labels
    device = get_device(request)
    body = await read_json_body(request, _LabelBody)
    subject = body.id or hub.photo_cache.get(device.name, body.cache_key).subject
    previous_label = labels.get_label(device.name, subject)
    if body.answer is None:
        label = None
        labels.remove(device.name, subject)
    else:
        label = make_label(device.health, body.answer, body.diseases)
        if body.id:
            if hub.pictures.find_diagnosis(device, body.id).crop != label.crop:
                raise RequestError("other_model", 409)
            jpeg = labels.get_photo(device.name, subject) or await hub.pictures.fetch_photo(device, body.id)
        else:
            jpeg = hub.photo_cache.get(device.name, body.cache_key).jpeg
        labels.add(device.name, subject, label, jpeg, budget_bytes=hub.stores.budget_bytes)
    if body.id:
        with suppress(RequestError):  # A label can outlive its diagnosis, which the disk budget deletes.
            hub.corrections.note_change(device, hub.pictures.find_diagnosis(device, body.id), previous_label, label)
    hub.fleet.notify_change(device)
    return json_response({"label": make_device_view(request, device).describe_label_with_advice(label)})


@routes.post("/api/devices/{device}/forget")
async def remove_device(request: web.Request) -> web.Response:
    device = get_device(request)
    if device.connection == "online":
        raise RequestError("online", 409)
    get_hub(request).ingest.remove_device(device.name)
    return json_response({})
