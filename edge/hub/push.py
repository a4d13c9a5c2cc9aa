"""What is worth pushing to a phone, and trying until it has gone."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.advice import Language
from edge.hub.fleet import Device, Fleet
from edge.hub.ntfy import Notice, Ntfy, NtfyError
from edge.mqtt.messages import Alert
from edge.system.files import atomic_write

log = logging.getLogger(__name__)

MAX_WAITING = 200
OLD_NEWS = 2 * 86400
"""An alert that is older than this many seconds when it reaches the hub is shown on the page, but not pushed."""
_PAUSE, _LONGEST_WAIT = 1.0, 300.0


class _Kept(msgspec.Struct):
    """A file of its own, so that pushing does not depend on the history's database."""

    format: int = 1
    waiting: list[Notice] = []
    pushed: list[str] = []
    """The last alerts, since a hub that could not store one is sent it again."""
    silent: set[str] = set()
    """The devices whose silence has been pushed."""


class Push:
    def __init__(self, ntfy: Ntfy, fleet: Fleet, language: Language, path: Path) -> None:
        self.ntfy, self._fleet, self._language, self._path = ntfy, fleet, language, path
        self.error: str | None = None
        """Why the last attempt failed, if it did."""
        self._absent_since: dict[str, float] = {}
        try:
            self._kept = msgspec.json.decode(path.read_bytes(), type=_Kept)
        except (OSError, ValueError, msgspec.DecodeError):
            self._kept = _Kept()

    def alert(self, device: Device, alert: Alert) -> None:
        key = f"{device.name}/{alert.id}"
        set_since = alert.clock == "unverified" and device.health and device.health.clock == "synchronized"
        old = not set_since and device.now - alert.time.timestamp() > OLD_NEWS
        if key not in self._kept.pushed and not old:
            self._kept.pushed = [*self._kept.pushed[-MAX_WAITING:], key]
            self._add(Notice(device.title, alert.message[:1000], urgent=alert.event_type != "cleared"))

    async def test(self) -> None:
        """Send a test notice now, ahead of any that wait. `error` says how it went."""
        await self._send(Notice("leafedge", self._language.page["test_message"], urgent=True))

    async def run(self) -> None:
        wait, due = _PAUSE, -math.inf
        while True:
            self._watch_silence()
            if self._kept.waiting and time.monotonic() >= due:
                if await self._send(notice := self._kept.waiting[0]):
                    with suppress(ValueError):  # A flood may have pushed it out meanwhile.
                        self._kept.waiting.remove(notice)
                    self._save()
                    wait = _PAUSE
                else:
                    due, wait = time.monotonic() + wait, min(wait * 2, _LONGEST_WAIT)
            await asyncio.sleep(_PAUSE)

    async def _send(self, notice: Notice) -> bool:
        """Whether the notice is done with."""
        earlier, done = self.error, True
        try:
            await self.ntfy.send(notice)
            self.error = None
        except NtfyError as error:
            self.error, done = str(error), error.final
        if self.error != earlier:
            self._fleet.touch()
            if self.error:
                log.warning("ntfy at %s: %s", self.ntfy.config.server, self.error)
        return done

    def _watch_silence(self) -> None:
        """Devices that go, or come back, together share one notice: a power cut takes all of them."""
        now, devices, told = time.monotonic(), self._fleet.devices, self._kept.silent
        absent = [name for name, device in devices.items() if device.link != "online"]
        self._absent_since = {name: self._absent_since.get(name, now) for name in absent}
        patience = self.ntfy.config.silent_minutes * 60
        gone = {name for name, since in self._absent_since.items() if now - since >= patience} - told
        back = (told & devices.keys()) - self._absent_since.keys()
        self._kept.silent = ((told | gone) - back) & devices.keys()
        for names, key in ((gone, "push_silent"), (back, "push_back")):
            if names:
                titles = ", ".join(sorted(devices[name].title for name in names))[:700]
                words = self._language.page[key].replace("{devices}", titles)
                self._add(Notice("leafedge", words, urgent=names is gone))

    def _add(self, notice: Notice) -> None:
        self._kept.waiting = [*self._kept.waiting, notice][-MAX_WAITING:]
        self._save()

    def _save(self) -> None:
        with suppress(OSError), atomic_write(self._path) as draft:  # On a full disk, notices still go from memory.
            draft.write_bytes(msgspec.json.encode(self._kept))
