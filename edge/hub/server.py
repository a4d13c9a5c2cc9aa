"""The phone page's web server. It has no login, so it answers this computer only."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from edge.config import HubConfig
from edge.errors import LeafedgeError
from edge.hub.fleet import Fleet
from edge.hub.subscriber import Subscriber

MAX_PAGES = 32
_REFRESH = 10.0
"""The overview is sent at least this often, in seconds, so that a page can tell a dead link from a calm."""
_PAUSE = 0.2
_STATIC = Path(__file__).parent / "static"
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class PortError(LeafedgeError):
    """The page's port cannot be opened."""


class _Site:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._pages: set[asyncio.Event] = set()
        self._closing = False

    def application(self) -> web.Application:
        app = web.Application(middlewares=[_local_only])
        app.add_routes([web.get(path, _file) for path in _FILES])
        app.router.add_get("/overview", self._overview)
        app.router.add_get("/events", self._events, allow_head=False)
        app.router.add_get("/pictures/{device}/{id}.jpg", self._picture)
        app.on_response_prepare.append(_add_headers)
        app.on_shutdown.append(self._end_streams)
        return app

    def refresh(self) -> None:
        for changed in self._pages:
            changed.set()

    def _encoded_overview(self) -> bytes:
        return msgspec.json.encode(self._fleet.overview(time.time()))

    async def _overview(self, _: web.Request) -> web.Response:
        return web.Response(body=self._encoded_overview(), content_type="application/json")

    async def _picture(self, request: web.Request) -> web.Response:
        jpeg = self._fleet.picture(request.match_info["device"], request.match_info["id"])
        if jpeg is None:
            raise web.HTTPNotFound
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """Each event is the whole overview, so a slow page skips ahead and nothing queues up for it."""
        if len(self._pages) >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open already; close one")
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        changed = asyncio.Event()
        self._pages.add(changed)
        try:
            with suppress(ConnectionError):
                await stream.prepare(request)
                while not self._closing:
                    changed.clear()
                    await stream.write(b"data: %b\n\n" % self._encoded_overview())
                    await asyncio.sleep(_PAUSE)
                    with suppress(asyncio.TimeoutError):
                        await asyncio.wait_for(changed.wait(), _REFRESH)
        finally:
            self._pages.discard(changed)
        return stream

    async def _end_streams(self, _: web.Application) -> None:
        self._closing = True
        self.refresh()


@asynccontextmanager
async def serving(config: HubConfig) -> AsyncIterator[str]:
    """Run the hub for the length of the block, and give the page's address."""
    fleet, loop = Fleet(), asyncio.get_running_loop()
    site = _Site(fleet)
    runner = web.AppRunner(site.application(), access_log=None, handler_cancellation=True, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, config.hub.host, config.hub.port).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise PortError(f"hub.port: cannot listen on {config.hub.port} ({reason}); choose another") from None
        host, port = runner.addresses[0][:2]
        with Subscriber(config.mqtt, fleet, lambda: loop.call_soon_threadsafe(site.refresh)):
            yield f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    finally:
        await runner.cleanup()


@web.middleware
async def _local_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    # Another site can point its own name at 127.0.0.1, but the browser then sends that name as the host.
    if not _LOCAL_HOST.fullmatch(request.headers.get("Host", "")):
        raise web.HTTPForbidden(text="Open this page as localhost or 127.0.0.1.")
    return await handler(request)


async def _file(request: web.Request) -> web.FileResponse:
    name, content_type = _FILES[request.path]
    return web.FileResponse(_STATIC / name, headers={"Content-Type": f"{content_type}; charset=utf-8"})


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
