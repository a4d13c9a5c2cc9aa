"""What every route does with a request, and how it answers."""

import asyncio
import re
from typing import TypeVar

import msgspec
from aiohttp import web

from edge.advice import Language
from edge.hub.app import Hub
from edge.hub.errors import Refusal
from edge.hub.fleet import Device
from edge.mqtt.topics import ID

HUB = web.AppKey("hub", Hub)
Body = TypeVar("Body")


def hub_of(request: web.Request) -> Hub:
    return request.app[HUB]


def language_of(request: web.Request) -> Language:
    return hub_of(request).wording.language(request.query.get("lang"))


def device_of(request: web.Request) -> Device:
    if device := hub_of(request).fleet.devices.get(request.match_info["device"]):
        return device
    raise Refusal("gone", 404)


def checked_id(text: str) -> str:
    if not re.match(ID, text):
        raise Refusal("gone", 404)
    return text


async def body_of(request: web.Request, kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(await asyncio.wait_for(request.read(), 30), type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError, asyncio.TimeoutError) as error:
        raise Refusal("bad_request", 400, str(error)) from None


def answer(content: object, *, status: int = 200) -> web.Response:
    body = msgspec.json.encode(content)
    response = web.Response(body=body, status=status, content_type="application/json")
    if len(body) > 1000:
        response.enable_compression()
    return response


def picture(jpeg: bytes) -> web.Response:
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
