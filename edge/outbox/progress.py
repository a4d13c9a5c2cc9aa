"""What a sender has published, what the broker has refused, and when that is offered again."""

import logging
from collections.abc import Iterable
from typing import cast, get_args

from edge.mqtt.topics import split_id, topic
from edge.outbox.connection import OutgoingMessage
from edge.outbox.entries import QueuedKind
from edge.outbox.outbox import Outbox
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

MIN_RETRY_SECONDS = 5.0
"""The first wait before refused messages are published again."""
MAX_RETRY_SECONDS = 3600.0


class SendProgress:
    """One thread's way through the outbox and the retained topics. Other threads may read `refused`."""

    def __init__(self, device: str, outbox: Outbox) -> None:
        self.refused: dict[str, str] = {}
        """Why the broker refuses each kind of message. It is replaced and never changed."""
        self.retained: dict[str, object] = {}
        """What was last published on each retained topic."""
        self.places: dict[str, int] = {}
        """For each kind, the place in the outbox of the last message published."""
        self._device = device
        self._outbox = outbox
        self._generation = outbox.generation
        self._retry = Backoff(MIN_RETRY_SECONDS, MAX_RETRY_SECONDS)
        self._retry_pending = False

    def restart(self) -> None:
        """Have everything published again, since a broker that was away may have lost it or may take it now."""
        self.retained.clear()
        self.places.clear()
        self._retry.reset()
        self._retry_pending = False

    def rewind_if_due(self) -> None:
        """Go back to what was refused once the wait is over, and to the start if the outbox has a new database."""
        if self._generation != self._outbox.generation:
            self._generation = self._outbox.generation
            self.places.clear()
        if self._retry_pending and self._retry.due:
            self._retry_pending = False
            for kind in self.refused:
                self.retained.pop(kind, None)
                self.places.pop(kind, None)

    def read_next(self, kind: QueuedKind, limit: int) -> list[tuple[int, OutgoingMessage]]:
        """Return the unsent messages that follow `places`, each with its own place. Only the newest is retained."""
        rows = self._outbox.read_unsent(kind, after=self.places.get(kind, 0), limit=limit)
        newest = self._outbox.newest
        messages = []
        for place, (_, identifier, payload) in rows:
            name = self._find_former_name(identifier) or self._device
            is_newest = kind == "diagnosis" and newest is not None and identifier == newest.id
            messages.append((place, OutgoingMessage(kind, topic(name, kind), payload, is_newest, identifier)))
        return messages

    def record(self, results: Iterable[tuple[OutgoingMessage, str | None]]) -> None:
        """Mark what the broker accepted as sent, and note why it refused the rest."""
        sent: list[tuple[QueuedKind, str]] = []
        for message, refusal in results:
            if refusal:
                self._record_refusal(message, refusal)
            elif message.id:
                sent.append((cast(QueuedKind, message.kind), message.id))
            elif message.kind not in get_args(QueuedKind):
                self.forget_refusal(message.kind)
        if sent:
            self._outbox.mark_sent(sent)
        # A refusal is reported for as long as the message waits, even if later ones of its kind get through.
        for kind in get_args(QueuedKind):
            if kind in self.refused and not self._outbox.read_unsent(kind, after=0, limit=1):
                self.forget_refusal(kind)

    def forget_refusal(self, kind: str) -> None:
        self.refused = {other: reason for other, reason in self.refused.items() if other != kind}

    def _record_refusal(self, message: OutgoingMessage, refusal: str) -> None:
        if name := message.id and self._find_former_name(message.id):
            refusal += f" under its former name {name}; see `leafedge reset --unsent`"
        if self.refused.get(message.kind) != refusal:
            log.warning("the broker refused %s (%s); it is kept and offered again", message.kind, refusal)
        self.refused = self.refused | {message.kind: refusal}
        if not self._retry_pending:
            self._retry_pending = True
            self._retry.fail()

    def _find_former_name(self, identifier: str) -> str | None:
        return self._outbox.state.former_names.get(split_id(identifier)[0])
