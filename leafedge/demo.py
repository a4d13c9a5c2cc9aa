"""Running a broker, a small farm of devices and the hub in one process, in a temporary folder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amqtt.broker import Broker
from amqtt.session import Session
from msgspec.structs import replace

from edge.config.camera import FolderConfig, SimulatedConfig
from edge.config.device import DeviceConfig, HubConfig
from edge.config.hub import HubServerConfig
from edge.config.models import DEFAULT_MODEL, SIMULATED_MODEL, bundled_names
from edge.config.mqtt import MqttConfig
from edge.daemon.loop import Daemon
from edge.errors import PhotoError
from edge.hub.errors import PortError
from edge.hub.fleet import Fleet
from edge.hub.invitation import create_invitation_text
from edge.hub.server import serving
from edge.vision.diagnosis import Diagnosis
from edge.vision.model_file import load_model
from edge.vision.photo import find_photos

_LOOPBACK = "127.0.0.1"
_DISK_MB = 50
"""The hub and the device each get this much. It is small because the temporary folder may be in memory."""
_START_POLL_SECONDS = 0.2
_SLOWER_BEDS = {"middle": 4, "south": 11}
"""The other simulated beds, each with the multiple of the interval that keeps its season out of step with the rest."""


class _DemoBroker(Broker):
    """Sends a client retained messages only for its own subscriptions.

    amqtt 0.12 sends each new client those for everybody's, and drops it if another client subscribes meanwhile.
    """

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        topic_filter, _ = subscription
        if any(other.client_id == session.client_id for other, _ in self.subscriptions.get(topic_filter, ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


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

    With no `photos` the cameras are simulated. `count` and `on_diagnosis` concern only the device called `demo`. If
    `port` is taken, the page gets a free one. `on_ready` is given the page's address, the broker's, and an invitation
    to pair if `host` lets phones in. The broker listens on loopback only, whatever `host` is.
    """
    if photos and not any(find_photos(photos)):
        raise PhotoError(f"{photos}: holds no photos; name a folder that does, or none for drawn leaves")
    if model:
        load_model(model)  # Fail now on a bad model, since the daemon would keep running without one.
    async with AsyncExitStack() as stack:
        state_dir = Path(stack.enter_context(TemporaryDirectory(prefix="leafedge-demo-")))
        mqtt = await stack.enter_async_context(_serve_broker())
        first_bed = DeviceConfig(
            device="demo",
            name=None if photos else "North bed",
            camera=FolderConfig(path=photos, replay=True) if photos else SimulatedConfig(),
            model=model or (DEFAULT_MODEL if photos else SIMULATED_MODEL),
            interval=interval,
            state_dir=state_dir,
            mqtt=mqtt,
            outbox_mb=_DISK_MB,
        )
        other_beds = [] if photos else _make_slower_beds(first_bed)
        checkers = _make_leaf_checkers(first_bed)

        def make_hub_config(port: int) -> HubConfig:
            return HubConfig(
                mqtt=mqtt, state_dir=state_dir, hub=HubServerConfig(host=host, port=port, disk_mb=_DISK_MB)
            )

        try:
            hub = await stack.enter_async_context(serving(make_hub_config(port)))
        except PortError:
            hub = await stack.enter_async_context(serving(make_hub_config(0)))
        hub.check_only_devices = frozenset(checker.device for checker in checkers)
        invitation = create_invitation_text(hub.config, hub.stores.pairing) if hub.config.hub.lan else None
        on_ready(hub.address, mqtt, invitation)
        return await _run_devices(first_bed, [*checkers, *other_beds], hub.fleet, stopped, count, on_diagnosis)


def _make_slower_beds(first_bed: DeviceConfig) -> list[DeviceConfig]:
    return [
        replace(
            first_bed,
            device=f"demo-{name}",
            name=f"{name.capitalize()} bed",
            camera=SimulatedConfig(seed=slowdown),
            interval=first_bed.interval * slowdown,
            state_dir=first_bed.state_dir / name,
        )
        for name, slowdown in _SLOWER_BEDS.items()
    ]


def _make_leaf_checkers(first_bed: DeviceConfig) -> list[DeviceConfig]:
    """Return a device with an empty folder for each bundled model of real leaves, so that the page can check those."""
    empty_folder = first_bed.state_dir / "no-photos"
    empty_folder.mkdir()
    return [
        replace(
            first_bed,
            device=f"check-{model}",
            name=None,
            camera=FolderConfig(path=empty_folder),
            model=model,
            state_dir=first_bed.state_dir / model,
        )
        for model in bundled_names()
        if model not in (SIMULATED_MODEL, first_bed.model)
    ]


async def _run_devices(
    first_bed: DeviceConfig,
    others: list[DeviceConfig],
    fleet: Fleet,
    stopped: asyncio.Event,
    count: int | None,
    on_diagnosis: Callable[[Diagnosis], None] | None,
) -> int:
    """Run each device in a thread until one ends or `stopped` is set, and return the first bed's number of pictures."""
    loop = asyncio.get_running_loop()
    runs: list[asyncio.Future[int]] = []
    *rest, first = daemons = [Daemon(config) for config in (*others, first_bed)]
    with ThreadPoolExecutor(len(daemons)) as pool:
        stopping: asyncio.Future[Any] = asyncio.ensure_future(stopped.wait())
        try:
            # They start one at a time, because loading a model mutes the whole process's standard error.
            for daemon, config in zip(rest, others, strict=True):
                runs.append(loop.run_in_executor(pool, daemon.run))
                while config.device not in fleet.devices and not (runs[-1].done() or stopped.is_set()):
                    await fleet.wait_for_change(_START_POLL_SECONDS)
            runs.append(loop.run_in_executor(pool, partial(first.run, count=count, on_diagnosis=on_diagnosis)))
            await asyncio.wait([*runs, stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopping.cancel()
            for daemon in daemons:
                daemon.stop()
            await asyncio.wait(runs)  # They need this event loop, which runs the broker, in order to disconnect.
    *_, taken = await asyncio.gather(*runs)
    return taken


@asynccontextmanager
async def _serve_broker() -> AsyncIterator[MqttConfig]:
    """Run an embedded broker on a free loopback port, and yield the config by which to reach it."""
    broker = _DemoBroker(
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
