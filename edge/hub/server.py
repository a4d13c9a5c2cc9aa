"""Runs the hub together with its web server."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from edge.config.device import HubConfig
from edge.config.hub import HubServerConfig
from edge.hub.app import Hub, running_hub
from edge.hub.errors import PortError, StorageError
from edge.hub.mdns import announce
from edge.hub.tls import load_server_context
from edge.hub.web.access import RATE_LIMITER, RateLimiter, access_control, add_security_headers
from edge.hub.web.http import HUB
from edge.hub.web.routes import commands, devices, downloads, feedback, labelling, leaf_check, settings, static
from edge.system.watchdog import Watchdog

MAX_REQUEST_BYTES = 1 << 16
"""The limit for JSON bodies. Uploaded photos are streamed, and have limits of their own."""


@asynccontextmanager
async def serving(config: HubConfig) -> AsyncIterator[Hub]:
    """Run the hub and serve its page for the length of the block. Raises `PortError` or `ConfigError` at the start."""
    async with running_hub(config) as hub:
        runner = web.AppRunner(build_web_app(hub), access_log=None, handler_cancellation=True, shutdown_timeout=0.2)
        await runner.setup()
        try:
            await _listen(runner, config.hub)
            hub.port = runner.addresses[0][1]
            with suppress(StorageError):
                hub.save_endpoint()
            hub.start_task(hub.run_maintenance())
            if config.hub.lan:
                hub.start_task(announce(hub.name, config.hub.host, hub.port, config.hub.scheme))
            Watchdog().ready()
            yield hub
        finally:
            await runner.cleanup()


def build_web_app(hub: Hub) -> web.Application:
    app = web.Application(middlewares=[access_control], client_max_size=MAX_REQUEST_BYTES)
    app[HUB] = hub
    app[RATE_LIMITER] = RateLimiter()
    app[devices.LONG_POLL_SLOTS] = asyncio.Semaphore(devices.MAX_LONG_POLLS)
    app[leaf_check.UPLOAD_READER] = leaf_check.UploadReader()
    app[labelling.ORDERING_LOCK] = asyncio.Lock()
    app.add_routes(static.build_routes())
    for module in (devices, commands, leaf_check, feedback, labelling, downloads, settings):
        app.add_routes(module.routes)
    app.on_response_prepare.append(add_security_headers)
    return app


async def _listen(runner: web.AppRunner, config: HubServerConfig) -> None:
    host, port = config.host, config.port
    context = load_server_context(config.tls) if config.tls else None
    try:
        await web.TCPSite(runner, host, port, ssl_context=context).start()
    except OSError as error:
        if error.errno is None or error.errno == errno.EADDRNOTAVAIL:
            raise PortError(f"hub.host: {host} is not one of this computer's addresses; use 0.0.0.0") from None
        raise PortError(f"hub.port: cannot listen on {port} ({os.strerror(error.errno)}); choose another") from None
