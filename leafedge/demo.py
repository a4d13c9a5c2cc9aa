"""Running a broker, a device and the hub in one process, in a temporary folder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from amqtt.broker import Broker

from edge.config.camera import FolderConfig, SimulatedConfig
from edge.config.device import DeviceConfig, HubConfig
from edge.config.hub import HubServerConfig
from edge.config.models import DEFAULT_MODEL, SIMULATED_MODEL
from edge.config.mqtt import MqttConfig
from edge.daemon.loop import Daemon
from edge.errors import PhotoError
from edge.hub.errors import PortError
from edge.hub.invitation import create_invitation_text
from edge.hub.server import serving
from edge.vision.diagnosis import Diagnosis
from edge.vision.model_file import load_model
from edge.vision.photo import find_photos

_LOOPBACK = "127.0.0.1"
_DISK_MB = 50
"""The hub and the device each get this much. It is small because the temporary folder may be in memory."""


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
    the page's address, the broker's, and an invitation to pair if `host` lets phones in. The broker listens on
    loopback only, whatever `host` is.
    """
    if photos and not any(find_photos(photos)):
        raise PhotoError(f"{photos}: holds no photos; name a folder that does, or none for drawn leaves")
    if model:
        load_model(model)  # Fail now on a bad model, since the daemon would keep running without one.
    async with AsyncExitStack() as stack:
        state_dir = Path(stack.enter_context(TemporaryDirectory(prefix="leafedge-demo-")))
        mqtt = await stack.enter_async_context(_serve_broker())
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

        def make_hub_config(port: int) -> HubConfig:
            return HubConfig(
                mqtt=mqtt, state_dir=state_dir, hub=HubServerConfig(host=host, port=port, disk_mb=_DISK_MB)
            )

        try:
            hub = await stack.enter_async_context(serving(make_hub_config(port)))
        except PortError:
            hub = await stack.enter_async_context(serving(make_hub_config(0)))
        invitation = create_invitation_text(hub.config, hub.stores.pairing) if hub.config.hub.lan else None
        on_ready(hub.address, mqtt, invitation)
        stopping = asyncio.create_task(stopped.wait())
        stopping.add_done_callback(lambda _: daemon.stop())
        stack.callback(stopping.cancel)
        return await asyncio.to_thread(daemon.run, count=count, on_diagnosis=on_diagnosis)


@asynccontextmanager
async def _serve_broker() -> AsyncIterator[MqttConfig]:
    """Run an embedded broker on a free loopback port, and yield the config by which to reach it."""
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
