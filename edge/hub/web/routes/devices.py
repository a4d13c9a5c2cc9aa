"""The routes that show the devices, their history and their pictures."""

import asyncio
from contextlib import suppress
from typing import cast, get_args

from aiohttp import web

from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import TrackedDevice
from edge.hub.pictures import PictureVariant
from edge.hub.status import build_status
from edge.hub.web.access import require_pairing
from edge.hub.web.http import describe_label_choices, get_device, get_hub, json_response, make_device_view, validate_id
from edge.hub.web.views import Json

LONG_POLL_SLOTS = web.AppKey("long_poll_slots", asyncio.Semaphore)
MAX_LONG_POLLS = 64
LONG_POLL_SECONDS = 10.0
"""A page hears from the hub at least this often, so that it can tell a dead connection from a quiet farm."""
BATCH_SECONDS = 0.01
"""One picture makes several messages, and this pause lets one response cover them all."""
HISTORY_PAGE_ENTRIES = 12
MAX_HISTORY_ENTRIES = 120
"""A page that refreshes its list may ask for this many at once."""
RECENT_ENTRIES = 3
RECENT_ALERTS = 10
CHART_DAYS = 15
"""This is one more than the chart shows, because the chart's days are in the phone's time zone."""

routes = web.RouteTableDef()


@routes.get("/api/overview")
async def get_overview(request: web.Request) -> web.Response:
    """Return the cards. With a bookmark as `since`, wait for a change and return only the cards that changed."""
    hub = get_hub(request)
    bookmark = request.query.get("since", "")
    if hub.push:
        hub.push.request_check()
    if bookmark == hub.fleet.bookmark:
        await _wait_for_change(request)
    changed = hub.fleet.changed_since(bookmark)
    devices = hub.fleet.devices.values() if changed is None else changed
    return json_response(
        {
            "bookmark": hub.fleet.bookmark,
            "hub_revision": hub.fleet.hub_revision,
            "whole": changed is None,
            "connected": hub.fleet.connected,
            "faults": hub.faults,
            "push": hub.push.status if hub.push else None,
            "check_only": hub.check_only_devices,
            "cards": [make_device_view(request, device).describe_card() for device in devices],
        }
    )


@routes.get("/api/status")
async def get_status(request: web.Request) -> web.Response:
    """Return what `leafedge status --json` prints. Each device also has `heard`, and the `names` of its labels."""
    hub = get_hub(request)
    status = build_status(hub.fleet.devices.values(), hub.stores.history, hub.stores.labels)
    devices = [
        make_device_view(request, hub.fleet.devices[each.device]).describe_status(each) for each in status.devices
    ]
    return json_response({"devices": devices, "models": status.models})


@routes.get("/api/devices/{device}")
async def get_device_page(request: web.Request) -> web.Response:
    stores = get_hub(request).stores
    device = get_device(request)
    view = make_device_view(request, device)
    page: Json = {
        "card": view.describe_card(),
        "choices": view.describe_label_choices([]),
        "details": view.describe_details(),
        "now": int(device.now),
        "hours": [],
        "missing": 0,
        "alerts": [view.describe_alert(alert) for alert in device.alerts[:RECENT_ALERTS]],
        "history": [],
    }
    label = None
    with suppress(StorageError):  # The overview reports the fault, and the rest of the page is still worth showing.
        page["choices"] = describe_label_choices(request)
        if device.latest:
            label = stores.labels.get_label(device.name, device.latest.id)
        page["hours"] = stores.history.list_hourly_counts(device.name, device.now - CHART_DAYS * 86400)
        page["missing"] = stores.history.count_missing_diagnoses(device.name)
        page["history"] = _list_entries(request, device, RECENT_ENTRIES)
    return json_response(page | {"label": view.describe_label(label), "advice": view.advise_on_crop(label)})


@routes.get("/api/devices/{device}/history")
async def get_history_page(request: web.Request) -> web.Response:
    """Return one page of the history, or as many entries as the query's `count` asks for."""
    device = get_device(request)
    count = HISTORY_PAGE_ENTRIES
    with suppress(KeyError, ValueError):
        count = min(max(int(request.query["count"]), count), MAX_HISTORY_ENTRIES)
    entries = _list_entries(request, device, count + 1)
    missing = get_hub(request).stores.history.count_missing_diagnoses(device.name)
    return json_response({"entries": entries[:count], "more": len(entries) > count, "missing": missing})


@routes.get("/api/devices/{device}/history/{id}")
async def get_history_entry(request: web.Request) -> web.Response:
    hub = get_hub(request)
    device = get_device(request)
    view = make_device_view(request, device)
    diagnosis = hub.pictures.find_diagnosis(device, validate_id(request.match_info["id"]))
    label = hub.stores.labels.get_label(device.name, diagnosis.id)
    return json_response(
        {
            "entry": view.describe_entry(diagnosis, label),
            "advice": view.advise_on_label(label) if label else view.advise_on_verdict(diagnosis, diagnosis.crop),
            "choices": describe_label_choices(request),
        }
    )


@routes.get("/api/devices/{device}/pictures/{id}/{variant}.jpg")
async def get_picture(request: web.Request) -> web.Response:
    """Return a picture. With `preview` in the query, a device that saves data is not asked for it."""
    diagnosis_id = validate_id(request.match_info["id"])
    variant = cast(PictureVariant, request.match_info["variant"])
    if variant not in get_args(PictureVariant):
        raise RequestError("gone", 404)
    jpeg = await get_hub(request).pictures.fetch_picture(
        get_device(request), diagnosis_id, variant, opened="preview" not in request.query
    )
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


async def _wait_for_change(request: web.Request) -> None:
    slots = request.app[LONG_POLL_SLOTS]
    if slots.locked():
        raise RequestError("too_many_pages", 503)
    async with slots:
        await get_hub(request).fleet.wait_for_change(LONG_POLL_SECONDS)
        await asyncio.sleep(BATCH_SECONDS)
    require_pairing(request)  # The phone may have been revoked meanwhile.


def _list_entries(request: web.Request, device: TrackedDevice, count: int) -> list[Json]:
    """Describe up to `count` entries of the history, filtered by the query's `before` and `diseased`."""
    stores = get_hub(request).stores
    view = make_device_view(request, device)
    before = validate_id(request.query["before"]) if "before" in request.query else None
    diseased_only = "diseased" in request.query
    return [
        view.describe_entry(diagnosis, stores.labels.get_label(device.name, diagnosis.id))
        for diagnosis in stores.history.list_diagnoses(device.name, count, before=before, diseased_only=diseased_only)
    ]
