"""A broker, a device and the hub in one process, leaving nothing behind."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from amqtt.broker import Broker

from edge.config.camera import FolderConfig, SimulatedConfig
from edge.config.device import DeviceConfig, HubConfig
from edge.config.hub import PageConfig
from edge.config.models import DEFAULT_MODEL, SIMULATED_MODEL
from edge.config.mqtt import MqttConfig
from edge.daemon.loop import Daemon
from edge.errors import PhotoError
from edge.hub.errors import PortError
from edge.hub.inviting import invitation_text
from edge.hub.server import serving
from edge.vision.diagnosis import Diagnosis
from edge.vision.model_file import load_model
from edge.vision.photo import find_photos

_LOOPBACK = "127.0.0.1"
_DISK_MB = 50
"""For the hub, and again for the device: the temporary folder may be in memory."""


async def run_demo(
    photos: Path | None,
    *,
    model: str | None,
    interval: float,
    count: int | None,
    host: str,
    port: int,
    stopped: asyncio.Event,
    on_ready: Callable[[str, MqttConfig, str | None], None],
    on_diagnosis: Callable[[Diagnosis], None] | None,
) -> int:
    """Run until `stopped` is set or `count` pictures are done, and return how many were.

    With no `photos` the camera is simulated. If `port` is taken, the page gets a free one. `on_ready` is given
    the page's address, the broker's, and an invitation to pair if `host` lets phones in. The broker never does.
    """
    if photos and not any(find_photos(photos)):
        raise PhotoError(f"{photos}: holds no photos; name a folder that does, or none for drawn leaves")
    if model:
        load_model(model)  # A daemon would run on without one.
    async with AsyncExitStack() as stack:
        state_dir = Path(stack.enter_context(TemporaryDirectory(prefix="leafedge-demo-")))
        mqtt = await stack.enter_async_context(_broker())
        daemon = Daemon(
            DeviceConfig(
                device="demo",
                camera=FolderConfig(path=photos) if photos else SimulatedConfig(),
                model=model or (DEFAULT_MODEL if photos else SIMULATED_MODEL),
                interval=interval,
                state_dir=state_dir,
                mqtt=mqtt,
                outbox_mb=_DISK_MB,
            )
        )
        wanted, any_free = (
            HubConfig(mqtt=mqtt, state_dir=state_dir, hub=PageConfig(host=host, port=number, disk_mb=_DISK_MB))
            for number in (port, 0)
        )
        try:
            hub = await stack.enter_async_context(serving(wanted))
        except PortError:
            hub = await stack.enter_async_context(serving(any_free))
        on_ready(hub.address, mqtt, invitation_text(hub.config, hub.stores.pairing) if hub.config.hub.lan else None)
        stopping = asyncio.create_task(stopped.wait())
        stopping.add_done_callback(lambda _: daemon.stop())
        stack.callback(stopping.cancel)
        return await asyncio.to_thread(daemon.run, count=count, on_diagnosis=on_diagnosis)


@asynccontextmanager
async def _broker() -> AsyncIterator[MqttConfig]:
    broker = Broker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )
    await broker.start()
    # The socket is opened here because amqtt cannot say which free port it was given.
    server = await asyncio.start_server(partial(broker.stream_connected, listener_name="default"), _LOOPBACK, 0)
    try:
        yield MqttConfig(host=_LOOPBACK, port=server.sockets[0].getsockname()[1], protocol="3.1.1")
    finally:
        server.close()
        await broker.shutdown()
