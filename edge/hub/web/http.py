"""Reads the parts of a request and builds responses, for all the routes."""

import asyncio
import re
from typing import TypeVar

import msgspec
from aiohttp import web

from edge.advice import Language
from edge.hub.app import Hub
from edge.hub.errors import RequestError
from edge.hub.fleet import TrackedDevice
from edge.hub.web.views import DeviceView, Json
from edge.mqtt.topics import ID_PATTERN

HUB = web.AppKey("hub", Hub)
BODY_TIMEOUT_SECONDS = 30
COMPRESS_ABOVE_BYTES = 1000

_Body = TypeVar("_Body")


def get_hub(request: web.Request) -> Hub:
    return request.app[HUB]


def get_language(request: web.Request) -> Language:
    return get_hub(request).languages.get(request.query.get("lang"))


def get_device(request: web.Request) -> TrackedDevice:
    """Return the device that the request's path names. Raises `RequestError` if there is none."""
    if device := get_hub(request).fleet.devices.get(request.match_info["device"]):
        return device
    raise RequestError("gone", 404)


def make_device_view(request: web.Request, device: TrackedDevice) -> DeviceView:
    """Return a view of the device in the request's language."""
    return DeviceView(device, get_hub(request).languages.get_adviser(get_language(request), device))


def describe_label_choices(request: web.Request) -> Json:
    """Describe the answers that a picture of the request's device can be given."""
    device = get_device(request)
    return make_device_view(request, device).describe_label_choices(get_hub(request).library.list_diseases(device))


def validate_id(text: str) -> str:
    """Return `text` if it has the form of a diagnosis's or an alert's id. Raises `RequestError` if not."""
    if not re.match(ID_PATTERN, text):
        raise RequestError("gone", 404)
    return text


async def read_json_body(request: web.Request, kind: type[_Body]) -> _Body:
    try:
        return msgspec.json.decode(await asyncio.wait_for(request.read(), BODY_TIMEOUT_SECONDS), type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError, asyncio.TimeoutError) as error:
        raise RequestError("bad_request", 400, str(error)) from None


def json_response(content: object, *, status: int = 200) -> web.Response:
    """Encode `content` with msgspec, which writes bytes as base64."""
    body = msgspec.json.encode(content)
    response = web.Response(body=body, status=status, content_type="application/json")
    if len(body) > COMPRESS_ABOVE_BYTES:
        response.enable_compression()
    return response
