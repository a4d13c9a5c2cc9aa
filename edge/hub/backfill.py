"""Asking devices for the diagnoses and alerts that never reached the hub."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

from edge.hub.errors import Refusal, StorageError
from edge.hub.fleet import Device, Fleet
from edge.hub.incoming import Message, salvage
from edge.hub.ingest import Ingest, current_streams
from edge.hub.storage import gaps
from edge.hub.storage.gaps import Stream
from edge.hub.storage.history import History
from edge.mqtt.messages import Alert, Command, DiagnosisMessage, ReplyT, Resend, ResendReply

log = logging.getLogger(__name__)

AT_ONCE = 4
_LOOK_EVERY = 1.0
_BACKLOG_PAUSE = 2.0
"""A device that is sending its backlog fills its own gaps, so it is asked only after this many quiet seconds."""
_FIRST_WAIT, _LONGEST_WAIT = 2.0, 300.0


class Ask(Protocol):
    async def __call__(self, device: Device, command: Command[ReplyT]) -> ReplyT: ...


class Backfill:
    def __init__(self, fleet: Fleet, history: History, intake: Ingest, ask: Ask) -> None:
        self._fleet, self._history, self._intake, self._ask = fleet, history, intake, ask
        self._failures: dict[Stream, tuple[float, float]] = {}
        """When each stream that failed may be tried again, and how long that wait is."""

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            with suppress(StorageError):
                due = iter(self._due())
                await asyncio.gather(*(self._work_through(due) for _ in range(AT_ONCE)))

    def _due(self) -> list[Stream]:
        with self._history.database.transaction() as connection:
            streams = gaps.incomplete(connection)
        now = time.monotonic()
        self._failures = {stream: self._failures[stream] for stream in streams if stream in self._failures}
        return [
            stream
            for stream in sorted(streams, key=lambda stream: stream.kind != "alert")
            if (device := self._fleet.devices.get(stream.device))
            and device.link == "online"
            and now - device.backlog_at > _BACKLOG_PAUSE
            and now >= self._failures.get(stream, (0, 0))[0]
        ]

    async def _work_through(self, streams: Iterator[Stream]) -> None:
        for stream in streams:
            try:
                for _ in range(25):  # Then the others get a turn.
                    if not await self._fill_oldest(stream):
                        break
                self._failures.pop(stream, None)
            except (Refusal, StorageError) as error:
                if stream not in self._failures:
                    log.warning("%s: cannot fetch what was missed (%.200r). Trying again", stream.device, str(error))
                wait = min(self._failures.get(stream, (0, _FIRST_WAIT / 2))[1] * 2, _LONGEST_WAIT)
                self._failures[stream] = time.monotonic() + wait, wait

    async def _fill_oldest(self, stream: Stream) -> bool:
        """Whether there was a gap to fill."""
        with self._history.database.transaction() as connection:
            gap = gaps.oldest(connection, stream)
        if not gap or not (device := self._fleet.devices.get(stream.device)):
            return False
        first, last = gap
        reply = await self._ask(device, Resend(kind=stream.kind, epoch=stream.epoch, first=first, last=last))
        if reply.through < first:
            raise Refusal("device", 502, "its answer covers nothing")
        if stream.kind == "alert":
            for alert in _well_formed(reply, Alert):
                self._intake.take_alert(device, alert)
        elif readings := _well_formed(reply, DiagnosisMessage):
            self._history.add_readings(device.name, readings)
            if device.would_be_latest(readings[-1].id):
                device.latest = readings[-1]
        self._fleet.touch(device)
        if stream not in current_streams(device) and _outbox_is_troubled(device) and reply.through == last:
            raise Refusal("device", 502, "it may find more of an earlier epoch once its outbox works again")
        with self._history.database.transaction() as connection:
            gaps.close(connection, stream, first, min(reply.through, last))
        return True


def _outbox_is_troubled(device: Device) -> bool:
    return bool(device.health and "outbox" in device.health.faults)


def _well_formed(reply: ResendReply, kind: type[Message]) -> list[Message]:
    return [message for raw in reply.messages if (message := salvage(raw, kind))]
