"""The routes that show devices."""

import asyncio
from contextlib import suppress
from typing import cast, get_args

from aiohttp import web

from edge.hub.errors import Refusal, StorageError
from edge.hub.fleet import Device
from edge.hub.pictures import View
from edge.hub.web.asking import answer, checked_id, device_of, hub_of, language_of, picture
from edge.hub.web.guard import admit
from edge.hub.web.views import Json, Views

routes = web.RouteTableDef()
WAITING = web.AppKey("waiting", set[object])
MAX_PAGES = 64
PAGE_OF_HISTORY = 12
LONG_POLL = 10.0
"""A page hears from the hub at least this often, in seconds, so that it can tell a dead link from a calm."""
_TREND_DAYS = 15


def views_of(request: web.Request, device: Device) -> Views:
    return Views(device, hub_of(request).wording.adviser(language_of(request), device))


@routes.get("/api/overview")
async def overview(request: web.Request) -> web.Response:
    """With `since`, this waits for a change and gives only the cards that changed."""
    hub, since = hub_of(request), request.query.get("since", "")
    if since == hub.fleet.bookmark:
        await _wait_for_change(request)
    changed = hub.fleet.since(since)
    devices = hub.fleet.devices.values() if changed is None else changed
    return answer(
        {
            "bookmark": hub.fleet.bookmark,
            "whole": changed is None,
            "connected": hub.fleet.connected,
            "faults": hub.stores.faults,
            "push": hub.push and {"error": hub.push.error},
            "cards": [views_of(request, device).card() for device in devices],
        }
    )


async def _wait_for_change(request: web.Request) -> None:
    waiting, place = request.app[WAITING], object()
    if len(waiting) >= MAX_PAGES:
        raise Refusal("too_many_pages", 503)
    waiting.add(place)
    try:
        await hub_of(request).fleet.change(LONG_POLL)
        await asyncio.sleep(0.01)  # One picture makes several messages.
    finally:
        waiting.discard(place)
    admit(request)  # It may have been revoked meanwhile.


@routes.get("/api/devices/{device}")
async def device_page(request: web.Request) -> web.Response:
    stores, device = hub_of(request).stores, device_of(request)
    views = views_of(request, device)
    page: Json = {"card": views.card(), "advice": views.advice(), "choices": views.choices(), "label": None}
    page |= {"details": views.details(), "now": int(device.now), "hours": [], "alerts": [], "history": []}
    with suppress(StorageError):  # The overview says so, and the rest is still worth showing.
        page["label"] = device.latest and views.label(stores.labels.label(device.name, device.latest.id))
        page["hours"] = stores.history.hours(device.name, device.now - _TREND_DAYS * 86400)
        page["alerts"] = [views.alert(*marked) for marked in stores.history.alerts(device.name, 10)]
        page["history"] = _entries(request, device, 3)
    return answer(page)


@routes.get("/api/devices/{device}/history")
async def history(request: web.Request) -> web.Response:
    entries = _entries(request, device_of(request), PAGE_OF_HISTORY + 1)
    return answer({"entries": entries[:PAGE_OF_HISTORY], "more": len(entries) > PAGE_OF_HISTORY})


def _entries(request: web.Request, device: Device, count: int) -> list[Json]:
    stores, views = hub_of(request).stores, views_of(request, device)
    before = checked_id(request.query["before"]) if "before" in request.query else None
    readings = stores.history.readings(device.name, count, before=before, diseased="diseased" in request.query)
    return [views.entry(reading, stores.labels.label(device.name, reading.id)) for reading in readings]


@routes.get("/api/devices/{device}/history/{id}")
async def one_diagnosis(request: web.Request) -> web.Response:
    hub, device = hub_of(request), device_of(request)
    views, reading = views_of(request, device), hub.pictures.reading(device, checked_id(request.match_info["id"]))
    return answer(
        {
            "entry": views.entry(reading, hub.stores.labels.label(device.name, reading.id)),
            "advice": views.advice_on(reading, reading.crop),
            "choices": views.choices(),
        }
    )


@routes.get("/api/devices/{device}/pictures/{id}/{view}.jpg")
async def diagnosis_picture(request: web.Request) -> web.Response:
    identifier, view = checked_id(request.match_info["id"]), request.match_info["view"]
    if view not in get_args(View):
        raise Refusal("gone", 404)
    return picture(await hub_of(request).pictures.view(device_of(request), identifier, cast(View, view)))
