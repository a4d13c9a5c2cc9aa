"""The hub's parts, joined. All of them run in one event loop."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import Any

from edge.config.device import HubConfig
from edge.config.hub import EVERY_ADDRESS
from edge.hub.backfill import Backfill
from edge.hub.errors import Refusal, StorageError
from edge.hub.fleet import Device, Fleet
from edge.hub.ingest import Ingest
from edge.hub.ntfy import Ntfy
from edge.hub.pictures import Pictures
from edge.hub.push import Push
from edge.hub.storage.stores import Stores
from edge.hub.subscriber import Subscriber
from edge.hub.uploads import Held
from edge.hub.wording import Wording
from edge.mqtt.messages import Alert, Capture, Command, Diagnose, Photo, ReplyT
from edge.system.board import Clock
from edge.system.watchdog import Watchdog

PATIENCE = 20.0
"""Seconds to wait for a device's answer."""
_PATIENCE_FOR: dict[type[Command], float] = {Capture: 3, Diagnose: 3, Photo: 0.25}
"""As multiples of it. A list of missing photos must not use up the few connections that a browser opens."""
_TIDY_EVERY = 3


class Hub:
    def __init__(self, config: HubConfig, stores: Stores) -> None:
        self.config, self.stores = config, stores
        self.wording, self.fleet, self.held = Wording(config), Fleet(), Held()
        self.push = config.hub.ntfy and Push(
            Ntfy(config.hub.ntfy), self.fleet, self.wording.default, config.state_dir / "hub" / "push.json"
        )
        self.intake = Ingest(self.fleet, stores.history, self._on_alert)
        self.pictures = Pictures(self.fleet, stores.history, self.ask)
        self.broker = Subscriber(config.mqtt, self.intake.take, self.fleet.set_connected)
        try:
            self.name = config.hub.name or stores.pairing.made_up_name
        except StorageError:  # It was damaged, and has just been replaced.
            self.name = stores.pairing.made_up_name
        self.port = config.hub.port
        self._tasks: list[asyncio.Task[None]] = []

    @property
    def address(self) -> str:
        """Where this computer opens the page."""
        host = {EVERY_ADDRESS: "127.0.0.1", "::1": "[::1]"}.get(self.config.hub.host, self.config.hub.host)
        return f"http://{host}:{self.port}/"

    async def ask(self, device: Device, command: Command[ReplyT]) -> ReplyT:
        if device.link in ("offline", "no_connection"):
            raise Refusal("offline", 503)
        patience = PATIENCE * _PATIENCE_FOR.get(type(command), 1)
        return await self.broker.ask(device.name, command, patience=patience, dated=Clock().synchronized)

    def note_whereabouts(self) -> None:
        """For `leafedge pair`. Raises `StorageError`."""
        self.stores.pairing.note_whereabouts(self.name, self.port)

    def start(self, job: Coroutine[Any, Any, None]) -> None:
        """Run a job for as long as the hub does."""
        self._tasks.append(asyncio.create_task(job))

    async def run_until(self, stopped: asyncio.Event) -> None:
        """A job that dies ends the hub with its error, for the service manager to restart it."""
        self.start(_wait_for(stopped))
        ended, _ = await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
        ended.pop().result()

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with suppress(StorageError):
            self.intake.remember()

    async def keep_house(self) -> None:
        watchdog, faults = Watchdog(), self.stores.faults
        while True:
            for chore in (self.stores.tidy, self.intake.remember, self.note_whereabouts):
                with suppress(StorageError):
                    chore()
            for _ in range(_TIDY_EVERY):
                self.fleet.review()
                if faults != (faults := self.stores.faults):
                    self.fleet.touch()
                watchdog.feed()
                await asyncio.sleep(1)

    def _on_alert(self, device: Device, alert: Alert) -> None:
        if self.push:
            self.push.alert(device, alert)


@asynccontextmanager
async def running_hub(config: HubConfig) -> AsyncIterator[Hub]:
    """Everything but the web server."""
    async with AsyncExitStack() as stack:
        hub = Hub(config, stack.enter_context(closing(Stores(config.state_dir, disk_mb=config.hub.disk_mb))))
        await stack.enter_async_context(hub.broker)
        stack.push_async_callback(hub.stop)
        hub.start(Backfill(hub.fleet, hub.stores.history, hub.intake, hub.ask).run())
        if hub.push:
            hub.start(hub.push.run())
        yield hub


async def _wait_for(event: asyncio.Event) -> None:
    await event.wait()
