"""Passes the time from a paired phone on to the devices that have no time server. No system clock is set."""

import asyncio
from contextlib import suppress

from edge.hub.errors import RequestError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.mqtt.commands import SetTime
from edge.mqtt.fields import to_message_time
from edge.system.board import Clock
from edge.system.offset_clock import OffsetClock
from edge.system.retry import Backoff

POLL_SECONDS = 1.0
MAX_ERROR_SECONDS = 60.0
FIRST_RETRY_SECONDS = 10.0
MAX_RETRY_SECONDS = 3600.0


class Timekeeper:
    """The background task that sends `settime`. It remembers a phone's time for as long as the hub runs."""

    def __init__(self, fleet: Fleet, send_command: SendCommand, system_clock: Clock) -> None:
        self._fleet = fleet
        self._send_command = send_command
        self._clock = OffsetClock(system_clock)
        self._has_heard_phone = False
        self._backoffs: dict[str, Backoff] = {}

    def take_phone_time(self, time: float) -> None:
        """Take a phone's time as the present, unless the hub has a time server."""
        self._clock.detect_jump()
        self._clock.set_time(time)
        self._has_heard_phone = True

    async def run(self) -> None:
        while True:
            await self.send_due()
            await asyncio.sleep(POLL_SECONDS)

    async def send_due(self) -> None:
        self._clock.detect_jump()
        if not (self._has_heard_phone and self._clock.source):
            return
        wrong = list(filter(self._needs_time, self._fleet.devices.values()))
        self._backoffs = {
            device.name: self._backoffs.get(device.name) or Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
            for device in wrong
        }
        await asyncio.gather(*(self._send(device) for device in wrong if self._backoffs[device.name].due))

    def _needs_time(self, device: TrackedDevice) -> bool:
        health = device.health
        if not health or device.connection != "online" or "settime" not in device.commands:
            return False
        heard_time = self._clock.time() - (self._clock.monotonic() - device.last_heard_at)
        return health.clock == "unverified" or abs(health.time.timestamp() - heard_time) > MAX_ERROR_SECONDS

    async def _send(self, device: TrackedDevice) -> None:
        self._backoffs[device.name].fail()  # The device's next health shows whether it worked.
        with suppress(RequestError):
            await self._send_command(device, SetTime(time=to_message_time(self._clock.time())))
