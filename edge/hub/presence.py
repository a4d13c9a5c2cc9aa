"""Asks the devices whose retained messages say `online` to prove it, since a broker that crashed keeps stale ones."""

import asyncio

from edge.hub.errors import RequestError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.mqtt.commands import Ping
from edge.system.retry import Backoff

POLL_SECONDS = 0.25
FIRST_RETRY_SECONDS = 5.0
MAX_RETRY_SECONDS = 600.0
_UNANSWERED = ("offline", "asleep", "no_answer")


class PresenceCheck:
    """The background task that pings each device until it has given a sign of life."""

    def __init__(self, fleet: Fleet, send_command: SendCommand) -> None:
        self._fleet = fleet
        self._send_command = send_command
        self._backoffs: dict[str, Backoff] = {}

    async def run(self) -> None:
        rounds: set[asyncio.Task[None]] = set()  # They overlap, so that a dead device holds up no other.
        try:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                for ended in [task for task in rounds if task.done()]:
                    rounds.remove(ended)
                    ended.result()
                rounds.add(asyncio.create_task(self.ping_due()))
        finally:
            for task in rounds:
                task.cancel()

    async def ping_due(self) -> None:
        doubted = [device for device in self._fleet.devices.values() if device.needs_ping]
        self._backoffs = {
            device.name: self._backoffs.get(device.name) or Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
            for device in doubted
        }
        await asyncio.gather(*(self._ping(device) for device in doubted if self._backoffs[device.name].due))

    async def _ping(self, device: TrackedDevice) -> None:
        self._backoffs[device.name].fail()
        try:
            await self._send_command(device, Ping())
        except RequestError as error:
            if error.reason in _UNANSWERED:
                return
        device.note_ping_reply()
        self._fleet.notify_change(device)
