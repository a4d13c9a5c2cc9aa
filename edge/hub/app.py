"""The `Hub`, which joins the hub's parts and runs their background tasks in one event loop."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import Any

from edge.config.device import HubConfig
from edge.config.hub import ALL_INTERFACES
from edge.hub.backfill import Backfill
from edge.hub.corrections import CorrectionSender
from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, TrackedDevice
from edge.hub.ingest import Ingest
from edge.hub.labelling.library import PictureLibrary
from edge.hub.labelling.sync import PoolSync
from edge.hub.languages import PageLanguages
from edge.hub.ntfy import NtfyClient
from edge.hub.pictures import PictureFetcher
from edge.hub.presence import PresenceCheck
from edge.hub.push import PushNotifier
from edge.hub.storage.stores import Stores
from edge.hub.subscriber import Subscriber
from edge.hub.timekeeper import Timekeeper
from edge.hub.tls import read_certified_hosts
from edge.mqtt.commands import Capture, Command, Diagnose, Photo, ReplyT, SetTime
from edge.mqtt.messages import Alert
from edge.system.board import Clock
from edge.system.watchdog import Watchdog
from edge.updates.keeper import RollbackKeeper

REPLY_TIMEOUT_SECONDS = 20.0
REPLY_TIMEOUT_SECONDS_BY_COMMAND: dict[type[Command], float] = {
    Capture: 60.0,
    Diagnose: 60.0,
    Photo: 900.0,  # At 9 kbit/s, a photo takes several minutes.
}
STORAGE_MAINTENANCE_SECONDS = 3
CANCEL_RETRY_SECONDS = 0.1


class Hub:
    """Everything that the web server's routes work with. Use it only from its own event loop."""

    def __init__(self, config: HubConfig, stores: Stores) -> None:
        self.config = config
        self.stores = stores
        self.languages = PageLanguages(config)
        self.certified_hosts = read_certified_hosts(config.hub.tls)
        self.fleet = Fleet()
        self.check_only_devices: frozenset[str] = frozenset()
        """Devices that watch no crop. The page offers them for checking leaves, and gives them no card."""
        self.push: PushNotifier | None = None
        if config.hub.ntfy:
            queue_path = config.state_dir / "hub" / "push.json"
            self.push = PushNotifier(NtfyClient(config.hub.ntfy), self.fleet, self.languages, queue_path)
        self.ingest = Ingest(self.fleet, stores.history, self._push_alert)
        self.pictures = PictureFetcher(self.fleet, stores.history, self.send_command)
        self.corrections = CorrectionSender(self.fleet, stores, self.send_command)
        self.library = PictureLibrary(self.fleet, stores, self.corrections)
        self.pool_sync = PoolSync(self.fleet, stores, self.library, self.send_command)
        self.timekeeper = Timekeeper(self.fleet, self.send_command, Clock())
        self.subscriber = Subscriber(config.mqtt, self.ingest.handle_message, self.fleet.set_connected)
        try:
            self.name = config.hub.name or stores.pairing.default_hub_name()
        except StorageError:  # The database was damaged, and has just been replaced by a new one.
            self.name = stores.pairing.default_hub_name()
        self.port = config.hub.port
        self._tasks: list[asyncio.Task[object]] = []

    @property
    def address(self) -> str:
        """The URL at which a browser on this computer opens the page."""
        host = self.config.hub.host
        if host == ALL_INTERFACES:
            host = "127.0.0.1"
        elif host == "::1":
            host = "[::1]"
        return f"{self.config.hub.scheme}://{host}:{self.port}/"

    @property
    def faults(self) -> list[str]:
        """What is wrong with the hub's own files. The page shows the phrase `fault_<fault>` for each."""
        return [*self.stores.faults, "advice"] if self.languages.advice_is_faulty else [*self.stores.faults]

    async def send_command(self, device: TrackedDevice, command: Command[ReplyT]) -> ReplyT:
        """Send a command and return the reply. Raises `RequestError` if the device is away, silent or refuses."""
        if device.connection in ("offline", "no_connection"):
            raise RequestError("offline", 503)
        if device.connection == "asleep":
            raise RequestError("asleep", 503)
        timeout = REPLY_TIMEOUT_SECONDS_BY_COMMAND.get(type(command), REPLY_TIMEOUT_SECONDS)
        with_expiry = Clock().synchronized and not isinstance(command, SetTime)
        return await self.subscriber.request(device.name, command, timeout_seconds=timeout, with_expiry=with_expiry)

    def save_endpoint(self) -> None:
        """Store the hub's name and port, where `leafedge pair` looks them up. Raises `StorageError`."""
        self.stores.pairing.save_hub_endpoint(self.name, self.port)

    def start_task(self, coroutine: Coroutine[Any, Any, object]) -> None:
        """Run a coroutine in the background until the hub stops."""
        self._tasks.append(asyncio.create_task(coroutine))

    async def run_until(self, stopped: asyncio.Event) -> None:
        """Wait for `stopped`. If a background task fails first, raise its error so that systemd restarts the hub."""
        self.start_task(stopped.wait())
        finished, _ = await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
        finished.pop().result()

    async def stop(self) -> None:
        self.pictures.close()
        # Before Python 3.12, `wait_for` loses a cancellation that comes just as its result does, so it is repeated.
        while running := [task for task in self._tasks if task.cancel()]:
            await asyncio.wait(running, timeout=CANCEL_RETRY_SECONDS)
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with suppress(StorageError):
            self.ingest.save_snapshots()

    async def run_maintenance(self) -> None:
        """Look for silent devices and feed the watchdog every second, and look after the files every few."""
        watchdog = Watchdog()
        shown_faults = self.faults
        while True:
            if self.languages.reload_advice():
                for device in self.fleet.devices.values():
                    self.fleet.notify_change(device)
            for job in (self.stores.run_maintenance, self.ingest.save_snapshots, self.save_endpoint):
                with suppress(StorageError):
                    job()
            for _ in range(STORAGE_MAINTENANCE_SECONDS):
                self.fleet.update_connections()
                if self.faults != shown_faults:
                    shown_faults = self.faults
                    self.fleet.notify_change()
                watchdog.feed()
                await asyncio.sleep(1)

    def _push_alert(self, device: TrackedDevice, alert: Alert) -> None:
        if self.push:
            self.push.queue_alert(device, alert)


@asynccontextmanager
async def running_hub(config: HubConfig) -> AsyncIterator[Hub]:
    """Run a hub without its web server for the length of the block."""
    async with AsyncExitStack() as stack:
        stores = stack.enter_context(closing(Stores(config.state_dir, disk_mb=config.hub.disk_mb)))
        hub = Hub(config, stores)
        await stack.enter_async_context(hub.subscriber)
        stack.enter_context(RollbackKeeper(config.mqtt, config.state_dir / "hub" / "rollbacks.json"))
        stack.push_async_callback(hub.stop)
        hub.start_task(Backfill(hub.fleet, stores.history, hub.ingest, hub.send_command).run())
        hub.start_task(PresenceCheck(hub.fleet, hub.send_command).run())
        hub.start_task(hub.timekeeper.run())
        hub.start_task(hub.corrections.run())
        hub.start_task(hub.pool_sync.run())
        if hub.push:
            hub.start_task(hub.push.run())
        yield hub
