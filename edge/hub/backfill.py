"""Asks the devices to resend the diagnoses and alerts that never reached the hub."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.hub.ingest import Ingest, current_streams
from edge.hub.storage import gaps
from edge.hub.storage.gaps import Stream
from edge.hub.storage.history import HistoryStore
from edge.mqtt.commands import MAX_RESEND, Resend, ResendReply
from edge.mqtt.fields import decode_message
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

MAX_CONCURRENT_STREAMS = 4
MAX_REQUESTS_PER_TURN = 25
"""After this many requests for one stream, the other streams get their turn."""
POLL_SECONDS = 1.0
BACKLOG_QUIET_SECONDS = 2.0
"""A device that is sending its backlog fills its own gaps, so it is asked only once it has paused for this long."""
FIRST_RETRY_SECONDS = 2.0
MAX_RETRY_SECONDS = 300.0
MIN_SPAN = 8
"""After a timeout the hub asks for half as many messages, down to this. So few fit a device's text connection."""
QUICK_REPLY_SECONDS = 4.0
"""After a reply within this time, it asks for twice as many again."""

_Message = TypeVar("_Message")


class Backfill:
    """The background task that fills the gaps in the history, with `resend` commands."""

    def __init__(self, fleet: Fleet, history: HistoryStore, ingest: Ingest, send_command: SendCommand) -> None:
        self._fleet = fleet
        self._history = history
        self._ingest = ingest
        self._send_command = send_command
        self._backoffs: dict[Stream, Backoff] = {}
        """One for each stream whose last attempt failed."""
        self._spans: dict[str, int] = {}
        """The most messages to ask for at once, for each device on a slow link."""

    async def run(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            # What is fetched may name an earlier epoch, and a device that sleeps does not wait long.
            while await self.fill_due():
                pass

    async def fill_due(self) -> bool:
        """Give each stream that can be asked for its turn, and return whether there was one."""
        try:
            due = self._find_due_streams()
        except StorageError:
            return False
        streams = iter(due)  # The workers share one iterator, so each takes the next stream when it is free.
        await asyncio.gather(*(self._fill_streams(streams) for _ in range(MAX_CONCURRENT_STREAMS)))
        return bool(due)

    def _find_due_streams(self) -> list[Stream]:
        """Return the streams that have gaps and can be asked for now, with the alerts first."""
        with self._history.database.transaction() as connection:
            streams = gaps.list_incomplete_streams(connection)
        self._backoffs = {stream: self._backoffs[stream] for stream in streams if stream in self._backoffs}
        return sorted(filter(self._is_due, streams), key=lambda stream: stream.kind != "alert")

    def _is_due(self, stream: Stream) -> bool:
        device = self._fleet.devices.get(stream.device)
        if not device or device.connection != "online":
            return False
        if time.monotonic() - device.backlog_received_at <= BACKLOG_QUIET_SECONDS:
            return False
        return stream not in self._backoffs or self._backoffs[stream].due

    async def _fill_streams(self, streams: Iterator[Stream]) -> None:
        for stream in streams:
            try:
                for _ in range(MAX_REQUESTS_PER_TURN):
                    if not await self._fill_oldest_gap(stream):
                        break
                self._backoffs.pop(stream, None)
            except (RequestError, StorageError) as error:
                if stream not in self._backoffs:
                    log.warning("%s: cannot fetch what was missed (%.200r). Trying again", stream.device, str(error))
                    self._backoffs[stream] = Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
                self._backoffs[stream].fail()

    async def _fill_oldest_gap(self, stream: Stream) -> bool:
        """Send one request for the stream's oldest gap, and return whether there was a gap to ask for."""
        with self._history.database.transaction() as connection:
            gap = gaps.find_oldest_gap(connection, stream)
        device = self._fleet.devices.get(stream.device)
        if not gap or not device or device.connection != "online":
            return False
        first, last = gap
        if span := self._spans.get(device.name):
            last = min(last, first + span - 1)
        reply = await self._request(device, Resend(kind=stream.kind, epoch=stream.epoch, first=first, last=last))
        if reply.through < first:
            raise RequestError("device", 502, "its answer covers nothing")
        self._store_reply(device, stream, reply)
        outbox_has_fault = device.health is not None and "outbox" in device.health.faults
        if outbox_has_fault and stream not in current_streams(device) and reply.through == last:
            raise RequestError("device", 502, "it may find more of an earlier epoch once its outbox works again")
        if reply.epoch and reply.epoch != device.order.present:
            raise RequestError("device", 502, "another board with its name answered")
        with self._history.database.transaction() as connection:
            gaps.give_up_gap(connection, stream, first, min(reply.through, last))
        return True

    async def _request(self, device: TrackedDevice, command: Resend) -> ResendReply:
        """Send the command, and fit the size of the device's next one to how quickly it is answered."""
        span = self._spans.get(device.name, MAX_RESEND)
        started = time.monotonic()
        try:
            reply = await self._send_command(device, command)
        except RequestError as error:
            if error.reason == "no_answer":
                self._spans[device.name] = max(min(span, command.last - command.first + 1) // 2, MIN_SPAN)
            raise
        if time.monotonic() - started < QUICK_REPLY_SECONDS:
            self._spans[device.name] = 2 * span
            if 2 * span >= MAX_RESEND:
                del self._spans[device.name]
        return reply

    def _store_reply(self, device: TrackedDevice, stream: Stream, reply: ResendReply) -> None:
        if stream.kind == "alert":
            for alert in _decode_resent(reply, Alert):
                self._ingest.handle_alert(device, alert)
        else:
            self._ingest.handle_diagnoses(device, _decode_resent(reply, DiagnosisMessage))
        self._fleet.notify_change(device)


def _decode_resent(reply: ResendReply, kind: type[_Message]) -> list[_Message]:
    """Decode the messages in a reply. A malformed one is skipped, so that it does not cost the others."""
    messages = []
    for payload in reply.messages:
        with suppress(ValueError):
            messages.append(decode_message(payload, kind))
    return messages
