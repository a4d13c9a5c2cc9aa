"""The routes that record what the farmer says, and those that hand it back as files."""

import asyncio
import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from aiohttp import web

from edge.hub.errors import Refusal, StorageError
from edge.hub.storage.export import dataset_files, history_csv
from edge.hub.storage.history import Mark
from edge.hub.storage.labels import Answer, Labels, make_label
from edge.hub.web.asking import answer, body_of, checked_id, device_of, hub_of
from edge.hub.web.guard import limit
from edge.hub.web.routes.devices import views_of
from edge.mqtt.fields import MAX_LABELS, Id, Name

routes = web.RouteTableDef()


class _Marking(msgspec.Struct):
    mark: Mark


class _Labelling(msgspec.Struct):
    answer: Answer | None
    """None takes a label back."""
    diseases: Annotated[tuple[Name, ...], msgspec.Meta(max_length=MAX_LABELS)] = ()
    id: Id | None = None
    held: str = ""
    """The key of a picture that is not in the history, in place of an `id`."""


@routes.post("/api/devices/{device}/alerts/{id}")
async def mark_alert(request: web.Request) -> web.Response:
    hub, device, identifier = hub_of(request), device_of(request), checked_id(request.match_info["id"])
    mark = (await body_of(request, _Marking)).mark
    if device.alert and device.alert.id == identifier:
        device.alert = None  # First, so that a full disk does not leave it on the card for good.
    hub.fleet.touch(device)
    hub.stores.history.mark_alert(device.name, identifier, mark)
    return answer({})


@routes.post("/api/devices/{device}/label")
async def label(request: web.Request) -> web.Response:
    hub, device, said = hub_of(request), device_of(request), await body_of(request, _Labelling)
    labels, subject = hub.stores.labels, said.id or hub.held.get(device.name, said.held).subject
    made = said.answer and make_label(device.health, said.answer, said.diseases)
    if not made:
        labels.remove(device.name, subject)
    elif said.id:
        if hub.pictures.reading(device, said.id).crop != made.crop:
            raise Refusal("other_model", 409)
        jpeg = labels.photo(device.name, subject) or await hub.pictures.photo(device, said.id)
        labels.add(device.name, subject, made, jpeg, budget=hub.stores.budget)
    else:
        labels.add(device.name, subject, made, hub.held.get(device.name, said.held).jpeg, budget=hub.stores.budget)
    hub.fleet.touch(device)
    return answer({"label": views_of(request, device).label(made or None)})


@routes.post("/api/devices/{device}/forget")
async def forget(request: web.Request) -> web.Response:
    if (device := device_of(request)).link == "online":
        raise Refusal("bad_request", 409, "it is online")
    hub_of(request).intake.forget(device.name)
    return answer({})


@routes.get("/api/history.csv", allow_head=False)
async def download_history(request: web.Request) -> web.StreamResponse:
    stores = hub_of(request).stores
    pieces = history_csv(stores.history, stores.labels, request.query.get("device"))
    return await _download(request, "leafedge-history.csv", "text/csv; charset=utf-8", pieces)


@routes.get("/api/photos.zip", allow_head=False)
async def download_photos(request: web.Request) -> web.StreamResponse:
    return await _download(request, "leafedge-photos.zip", "application/zip", _zipped(hub_of(request).stores.labels))


async def _download(request: web.Request, name: str, kind: str, pieces: Iterable[bytes]) -> web.StreamResponse:
    limit(request, "export")
    response = web.StreamResponse(headers={"Content-Type": kind, "Content-Disposition": f"attachment; filename={name}"})
    with suppress(ConnectionError):
        await response.prepare(request)
        try:
            for piece in pieces:
                await response.write(piece)
                await asyncio.sleep(0)  # A fast reader never makes `write` wait, and would hold the loop.
        except StorageError:
            if request.transport:  # So that the browser reports a failure, and not a short file.
                request.transport.abort()
    return response


class _Pipe(io.RawIOBase):
    """It cannot seek, which makes `zipfile` write each entry once and for all."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def drain(self) -> bytes:
        content, self._pieces = b"".join(self._pieces), []
        return content


def _zipped(labels: Labels) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for path, content in dataset_files(labels):
            archive.writestr(zipfile.ZipInfo(str(path)), content)
            yield pipe.drain()
    yield pipe.drain()
