"""The routes that stream the history as CSV and the labelled photos as a zip file."""

import asyncio
import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from aiohttp import web

from edge.hub.errors import StorageError
from edge.hub.storage.export import iter_dataset_files, iter_history_csv
from edge.hub.storage.labels import LabelStore
from edge.hub.web.access import limit_rate
from edge.hub.web.http import get_hub

routes = web.RouteTableDef()


@routes.get("/api/history.csv", allow_head=False)
async def download_history(request: web.Request) -> web.StreamResponse:
    stores = get_hub(request).stores
    chunks = iter_history_csv(stores.history, stores.labels, request.query.get("device"))
    return await _stream_file(request, "leafedge-history.csv", "text/csv; charset=utf-8", chunks)


@routes.get("/api/photos.zip", allow_head=False)
async def download_photos(request: web.Request) -> web.StreamResponse:
    chunks = _iter_zip(get_hub(request).stores.labels)
    return await _stream_file(request, "leafedge-photos.zip", "application/zip", chunks)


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


def _iter_zip(labels: LabelStore) -> Iterator[bytes]:
    buffer = _UnseekableBuffer()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in iter_dataset_files(labels):
            archive.writestr(zipfile.ZipInfo(str(path)), content)
            yield buffer.drain()
    yield buffer.drain()
