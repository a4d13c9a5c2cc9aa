"""The background work of labelling: copying collected pictures into the pool, and getting the models' guesses."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.hub.labelling.guesses import name_source, request_guesses
from edge.hub.labelling.library import PictureLibrary
from edge.hub.pictures import check_jpeg
from edge.hub.storage.pool import Picture, rank_key
from edge.hub.storage.stores import Stores
from edge.hub.storage.subjects import COLLECTED_PREFIX, parse_collected_time, skip_frame
from edge.mqtt.commands import MAX_LEAVES, Collected
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
FIRST_RETRY_SECONDS = 5.0
MAX_RETRY_SECONDS = 600.0
MAX_NAME_CHARACTERS = 200
SETTLE_SECONDS = 2
"""Names of one second are not in the order of their ids, so the cursor passes a picture only once it is this old."""


@dataclass
class _Progress:
    """How far the work has come for one device."""

    backoff: Backoff = field(default_factory=lambda: Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS))
    is_wanted: bool = False
    """Whether a page has asked for its pictures since they were last all fetched."""
    fetched_through: str | None = None
    """What `_name_latest` gave when they last were."""
    remaining: int = 0
    unguessed: list[str] = field(default_factory=list)
    """The keys of the pictures that its model has yet to guess at."""


class PoolSync:
    """Follows the devices that are collecting, and does what an open grid asks for. It sends one command at a time."""

    def __init__(self, fleet: Fleet, stores: Stores, library: PictureLibrary, send_command: SendCommand) -> None:
        self._fleet = fleet
        self._stores = stores
        self._library = library
        self._send_command = send_command
        self._progress: dict[str, _Progress] = defaultdict(_Progress)
        self._asked = asyncio.Event()

    def request(self, device: TrackedDevice, unguessed: Iterable[str]) -> int:
        """Ask for the pictures of the device's crop, and for its model's guess at the `unguessed` keys.

        Return about how many pictures are being worked on. Those of a device that is absent or failing do not count.
        """
        self._progress[device.name].unguessed = sorted(unguessed, key=rank_key) if "diagnose" in device.commands else []
        waiting = len(self._progress[device.name].unguessed) if self._is_ready(device) else 0
        for other in self._fleet.devices.values():
            if other is device or (other.crop == device.crop and not other.saves_data):
                progress = self._progress[other.name]
                progress.is_wanted = True
                if self._is_ready(other) and self._must_fetch(other):
                    waiting += max(progress.remaining, 1)
        self._stores.pool.keep_guesses_of({name_source(other) or "" for other in self._fleet.tracked.values()})
        self._asked.set()
        return waiting

    async def run(self) -> None:
        while True:
            self._asked.clear()
            if not any([await self._try_step(device) for device in list(self._fleet.devices.values())]):
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._asked.wait(), POLL_SECONDS)
            await asyncio.sleep(0)

    def _is_ready(self, device: TrackedDevice) -> bool:
        return device.connection == "online" and self._progress[device.name].backoff.due

    def _must_fetch(self, device: TrackedDevice) -> bool:
        progress = self._progress[device.name]
        is_followed = bool(device.health and device.health.collect) and not device.saves_data
        if not (progress.is_wanted or is_followed) or progress.fetched_through == _name_latest(device):
            return False
        return bool(device.crop) and "collected" in device.commands and self._stores.pool_has_disk

    async def _try_step(self, device: TrackedDevice) -> bool:
        """Do a little of a device's work, and return whether there is more to do at once."""
        if not self._is_ready(device):
            return False
        progress = self._progress[device.name]
        try:
            has_more = self._must_fetch(device) and await self._fetch_next(device, progress)
            can_guess = bool(progress.unguessed) and "diagnose" in device.commands
            if can_guess:
                await self._guess_next(device, progress)
        except (RequestError, StorageError) as error:
            log.info("%s: its pictures cannot be prepared for labelling now: %.200r", device.name, str(error))
            progress.backoff.fail()
            return False
        progress.backoff.reset()
        return has_more or can_guess

    async def _fetch_next(self, device: TrackedDevice, progress: _Progress) -> bool:
        """Fetch one collected picture, and return whether the cursor has moved."""
        pool = self._stores.pool
        latest = _name_latest(device)
        cursor = pool.get_cursor(device.name)
        reply = await self._send_command(device, Collected(after=cursor))
        name = (reply.name or "")[:MAX_NAME_CHARACTERS]
        if not reply.photo or name <= cursor:
            progress.fetched_through, progress.is_wanted, progress.remaining = latest, False, 0
            return False
        progress.remaining = reply.remaining
        picture = Picture.from_new(device.name, COLLECTED_PREFIX + name, device.crop)
        if abs(device.now - (parse_collected_time(picture.subject) or 0)) < SETTLE_SECONDS:
            return False
        try:
            check_jpeg(reply.photo)
        except ValueError as error:
            log.warning("%s: left out the collected picture %.200r, which is %s", device.name, name, error)
        else:
            frame = picture._replace(subject=picture.frame_key.removeprefix(f"{device.name}/"))
            if (diagnosis := self._library.find_diagnosis(frame)) and diagnosis.crop:
                picture = picture._replace(crop=diagnosis.crop)  # The device may have been on another crop then.
            if not self._stores.add_to_pool(picture, reply.photo):
                name = skip_frame(name)[:MAX_NAME_CHARACTERS]
        pool.set_cursor(device.name, name)
        return True

    async def _guess_next(self, device: TrackedDevice, progress: _Progress) -> None:
        source = name_source(device)
        keys = progress.unguessed[:MAX_LEAVES]
        photos = {key: self._library.read_photo(key) or b"" for key in keys}
        guesses = await request_guesses(device, photos, self._send_command)
        if source and source == name_source(device):
            self._stores.pool.add_guesses(source, guesses.items())
        progress.unguessed = [key for key in progress.unguessed if key not in keys]


def _name_latest(device: TrackedDevice) -> str:
    """Return a text that changes with each diagnosis. A folder's old photos change only the health's part of it."""
    return f"{device.latest and device.latest.id} {device.health and device.health.newest.diagnosis}"
