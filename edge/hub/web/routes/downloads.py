"""The routes that stream the history as CSV and the photos for training as a zip file."""

import asyncio
import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from aiohttp import web

from edge.hub.errors import StorageError
from edge.hub.storage.datasets import iter_dataset_files
from edge.hub.storage.export import iter_history_csv
from edge.hub.storage.stores import Stores
from edge.hub.web.access import limit_rate
from edge.hub.web.http import get_hub

_ZIP_TIME_RANGE = (315_619_200, 4_354_646_400)
"""A zip file can hold only dates from 1980 to 2107. These are a day inside that, in seconds since 1970."""

routes = web.RouteTableDef()


@routes.get("/api/history.csv", allow_head=False)
async def download_history(request: web.Request) -> web.StreamResponse:
    stores = get_hub(request).stores
    chunks = iter_history_csv(stores.history, stores.labels, request.query.get("device"), _read_zone(request))
    return await _stream_file(request, "leafedge-history.csv", "text/csv; charset=utf-8", chunks)


@routes.get("/api/photos.zip", allow_head=False)
async def download_photos(request: web.Request) -> web.StreamResponse:
    chunks = _iter_zip(get_hub(request).stores, _read_zone(request))
    return await _stream_file(request, "leafedge-photos.zip", "application/zip", chunks)


def _read_zone(request: web.Request) -> tzinfo | None:
    """Return the phone's time zone by its name, or by its offset in minutes if this computer does not know the name."""
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(request.query["zone"])
    with suppress(KeyError, ValueError, OverflowError):
        return timezone(timedelta(minutes=int(request.query["offset"])))
    return None


async def _stream_file(
    request: web.Request, file_name: str, content_type: str, chunks: Iterable[bytes]
) -> web.StreamResponse:
    limit_rate(request, "export")
    headers = {"Content-Type": content_type, "Content-Disposition": f"attachment; filename={file_name}"}
    response = web.StreamResponse(headers=headers)
    with suppress(ConnectionError):
        await response.prepare(request)
        try:
            for chunk in chunks:
                await response.write(chunk)
                await asyncio.sleep(0)  # A fast client never makes `write` wait, and would hog the event loop.
        except StorageError:
            if request.transport:  # Aborting makes the browser report a failure, and not save a short file.
                request.transport.abort()
    return response


class _UnseekableBuffer(io.RawIOBase):
    """A write buffer that cannot seek, so `zipfile` never goes back to an entry and each can be sent at once."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: Any) -> int:
        self._chunks.append(bytes(chunk))
        return len(chunk)

    def drain(self) -> bytes:
        """Return what has been written since the last call."""
        content = b"".join(self._chunks)
        self._chunks.clear()
        return content


def _iter_zip(stores: Stores, zone: tzinfo | None) -> Iterator[bytes]:
    buffer = _UnseekableBuffer()
    with zipfile.ZipFile(buffer, "w") as archive:
        earliest, latest = _ZIP_TIME_RANGE
        for path, content, labelled_at in iter_dataset_files(stores.labels, stores.pool, stores.history):
            date = datetime.fromtimestamp(min(max(labelled_at, earliest), latest), zone)
            archive.writestr(zipfile.ZipInfo(str(path), date.timetuple()[:6]), content)
            yield buffer.drain()
    yield buffer.drain()
