"""The routes that label pictures: one at a time from any screen, or many at once from the grid."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, cast, get_args

import msgspec
from aiohttp import web
from msgspec import Meta

from edge.hub.errors import RequestError
from edge.hub.labelling.answers import make_label, resolve_disease
from edge.hub.labelling.grid import GridItem, GridList, make_items, order_items
from edge.hub.labelling.guesses import name_source
from edge.hub.labelling.library import Relabelling
from edge.hub.storage.labels import FarmerAnswer, FarmerLabel
from edge.hub.storage.pool import Picture
from edge.hub.storage.subjects import make_key
from edge.hub.uploads import name_upload
from edge.hub.web.http import (
    describe_label_choices,
    get_device,
    get_hub,
    json_response,
    make_device_view,
    read_json_body,
)
from edge.hub.web.routes.leaf_check import read_uploads
from edge.hub.web.views import DeviceView, Json
from edge.mqtt.fields import MAX_LABELS, Id, Name

ORDERING_LOCK = web.AppKey("ordering_lock", asyncio.Lock)
"""Ordering a full pool takes about 100 MB, so one page at a time does it."""
MAX_GRID_PICTURES = 60
GRID_SIDE_PIXELS = 400

routes = web.RouteTableDef()


class _Answer(msgspec.Struct):
    answer: FarmerAnswer | None
    """None removes the label."""
    diseases: Annotated[tuple[Name, ...], Meta(max_length=MAX_LABELS)] = ()
    key: Name = msgspec.field(default="", name="held")
    id: Id | None = None
    """A picture in the device's history may be named by this, in place of its key."""


class _AnswersBody(msgspec.Struct):
    answers: Annotated[tuple[_Answer, ...], Meta(min_length=1, max_length=MAX_GRID_PICTURES)]


@routes.post("/api/devices/{device}/label")
async def label_picture(request: web.Request) -> web.Response:
    (label,) = await _save_answers(request, [await read_json_body(request, _Answer)])
    view = make_device_view(request, get_device(request))
    return json_response({"label": view.describe_label_with_advice(label), "choices": describe_label_choices(request)})


@routes.post("/api/devices/{device}/labels")
async def label_pictures(request: web.Request) -> web.Response:
    await _save_answers(request, (await read_json_body(request, _AnswersBody)).answers)
    return json_response({})


@routes.get("/api/devices/{device}/grid")
async def get_grid(request: web.Request) -> web.Response:
    """Return a page of the pictures of the device's crop, from all its devices, with the guesses of this one's model.

    The query has the `list`, the `offset` and the `count`, and may have a `label` from the `tally` to show only that.
    """
    hub = get_hub(request)
    device = get_device(request)
    view = make_device_view(request, device)
    list_name = cast(GridList, request.query.get("list", "leaves"))
    try:
        offset, count = int(request.query.get("offset", 0)), int(request.query.get("count", MAX_GRID_PICTURES))
    except ValueError:
        raise RequestError("bad_request", 400) from None
    if list_name not in get_args(GridList) or offset < 0 or not 0 < count <= MAX_GRID_PICTURES:
        raise RequestError("bad_request", 400)

    async with request.app[ORDERING_LOCK]:
        labelled = hub.stores.labels.read_all()
        pictures = hub.library.list_pictures(device.crop, labelled)
        items = make_items(pictures, labelled, hub.stores.pool.read_guesses(name_source(device) or ""))
        preparing = hub.pool_sync.request(device, [item.key for item in items if not (item.guess or item.is_inherited)])
        listed = await asyncio.to_thread(order_items, items, list_name)
    if wanted := request.query.get("label"):
        listed = [item for item in listed if item.label and wanted in _name_classes(item.label)]
    offset = min(offset, max(len(listed) - 1, 0) // count * count)
    return json_response(
        {
            "pictures": [_describe_item(request, view, item) for item in listed[offset : offset + count]],
            "offset": offset,
            "total": len(listed),
            "counts": dict.fromkeys(get_args(GridList), 0) | Counter(item.list_name for item in items),
            "tally": _tally_labels(view, items),
            "preparing": preparing,
            "left_out": hub.stores.pool.count_left_out(device.crop),
            "choices": describe_label_choices(request),
        }
    )


@routes.get("/api/picture.jpg")
async def get_grid_picture(request: web.Request) -> web.Response:
    """Return the picture whose `key` is in the query. It is small, unless the query has `large`."""
    hub = get_hub(request)
    jpeg = hub.library.read_photo(request.query.get("key", ""))
    if not jpeg:
        raise RequestError("gone", 404)
    if "large" not in request.query:
        jpeg = await hub.pictures.render(jpeg, GRID_SIDE_PIXELS)
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@routes.post("/api/devices/{device}/photos")
async def add_photos(request: web.Request) -> web.Response:
    """Keep a form's photos for labelling. `skipped` gives the position and the error of each that is not kept."""
    stores = get_hub(request).stores
    device = get_device(request)
    if not device.crop:
        raise RequestError("no_model", 409)
    skipped = []
    for index, upload in enumerate(await read_uploads(request)):
        if isinstance(upload, RequestError):
            skipped.append((index, upload.reason))
        elif not stores.add_to_pool(Picture.from_new(device.name, name_upload(upload), device.crop), upload):
            skipped.append((index, "pool_full"))
    return json_response({"skipped": skipped})


async def _save_answers(request: web.Request, answers: Sequence[_Answer]) -> list[FarmerLabel | None]:
    """Save the answers, which are in the terms of the model of the request's device, and return their labels."""
    hub = get_hub(request)
    device = get_device(request)
    known = dict(describe_label_choices(request)["diseases"])
    changes = []
    for answer in answers:
        label = None
        if answer.answer:
            diseases = [resolve_disease(name, known) for name in answer.diseases if answer.answer == "diseased"]
            label = make_label(device.health, answer.answer, diseases)
        if change := await _find_picture(request, answer):
            changes.append(change._replace(label=label))
    hub.library.relabel(changes)
    return [change.label for change in changes] or [None]


async def _find_picture(request: web.Request, answer: _Answer) -> Relabelling | None:
    """Find an answer's picture, its photo and the model's answer. Return None if there is no label to remove."""
    hub = get_hub(request)
    device = get_device(request)
    key = make_key(device.name, answer.id) if answer.id else answer.key
    if not answer.answer and not hub.stores.labels.find(key):
        return None
    if jpeg := hub.library.read_photo(key):
        guess = hub.stores.pool.read_guesses(name_source(device) or "", key).get(key)
        checked = hub.library.checked_leaves.get(key)
        said = guess.said if guess else checked.model_answer if checked else None
        return Relabelling(hub.library.find(key), None, jpeg, said)
    if not (answer.id and answer.answer):
        return Relabelling(hub.library.find(key), None, b"")
    crop = hub.pictures.find_diagnosis(device, answer.id).crop or ""
    jpeg = await hub.pictures.fetch_photo(device, answer.id)
    return Relabelling(Picture.from_new(device.name, answer.id, crop), None, jpeg)


def _describe_item(request: web.Request, view: DeviceView, item: GridItem) -> Json:
    hub = get_hub(request)
    guess = None
    if item.is_canopy:  # Judged whole, a canopy means nothing. Its device has scanned it.
        diagnosis = hub.library.find_diagnosis(item.picture)
        if diagnosis and diagnosis.status in ("healthy", "diseased"):
            guess = view.describe_answer(diagnosis.status, diagnosis.labels) | {"sure": True}
    elif item.guess and item.guess.answer:
        is_sure = item.guess.said.status == item.guess.answer
        guess = view.describe_answer(item.guess.answer, item.guess.diseases) | {"sure": is_sure}
    owner = hub.fleet.tracked.get(item.picture.device)
    return {
        "key": item.key,
        "from": owner.title if owner else item.picture.device,
        "time": item.picture.time,
        "guess": guess,
        "label": view.describe_label(item.label),
        "inherited": item.is_inherited,
    }


def _name_classes(label: FarmerLabel) -> list[str]:
    """Name the classes that a label puts its picture in, like `healthy` or `diseased:rust`."""
    return [f"diseased:{name}" for name in label.labels] if label.answer == "diseased" else [label.answer]


def _tally_labels(view: DeviceView, items: Sequence[GridItem]) -> list[Json]:
    counts = Counter(name for item in items if item.label for name in _name_classes(item.label))
    tally = []
    for name, count in sorted(counts.items()):
        answer, _, disease = name.partition(":")
        tally.append(view.describe_answer(answer, [disease] if disease else []) | {"label": name, "count": count})
    return tally
