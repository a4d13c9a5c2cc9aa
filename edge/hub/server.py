"""Running the hub with its web server."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from edge.config.device import HubConfig
from edge.hub.app import Hub, running_hub
from edge.hub.errors import PortError, StorageError
from edge.hub.mdns import announce
from edge.hub.web.asking import HUB
from edge.hub.web.guard import RATES, guard
from edge.hub.web.rates import Rates
from edge.hub.web.routes import commands, devices, feedback, settings
from edge.hub.web.static import static_routes
from edge.system.watchdog import Watchdog

_MAX_JSON = 1 << 16


@asynccontextmanager
async def serving(config: HubConfig) -> AsyncIterator[Hub]:
    """Run the hub for the length of the block."""
    async with running_hub(config) as hub:
        runner = web.AppRunner(application(hub), access_log=None, handler_cancellation=True, shutdown_timeout=0.2)
        await runner.setup()
        try:
            await _listen(runner, config.hub.host, config.hub.port)
            hub.port = runner.addresses[0][1]
            with suppress(StorageError):
                hub.note_whereabouts()
            hub.start(hub.keep_house())
            if config.hub.lan:
                hub.start(announce(hub.name, config.hub.host, hub.port))
            Watchdog().ready()
            yield hub
        finally:
            await runner.cleanup()


def application(hub: Hub) -> web.Application:
    app = web.Application(middlewares=[guard], client_max_size=_MAX_JSON)
    app[HUB], app[RATES], app[devices.WAITING] = hub, Rates(), set()
    app[commands.UPLOADING] = asyncio.Semaphore(2)
    for routes in (static_routes(), devices.routes, commands.routes, feedback.routes, settings.routes):
        app.add_routes(routes)
    app.on_response_prepare.append(_add_headers)
    return app


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        if error.errno in (errno.EADDRNOTAVAIL, None):
            raise PortError(f"hub.host: {host} is not one of this computer's addresses; use 0.0.0.0") from None
        reason = os.strerror(error.errno or 0)
        raise PortError(f"hub.port: cannot listen on {port} ({reason}); choose another") from None


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    hub = request.app[HUB]
    by_name = f" http://{hub.name}.local:{hub.port}" if hub.config.hub.lan else ""
    headers = {
        "Cache-Control": "no-store",
        "Content-Security-Policy": f"default-src 'self'; img-src 'self' data: blob:; connect-src 'self'{by_name}; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        "Cross-Origin-Resource-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    for name, value in headers.items():
        response.headers.setdefault(name, value)
