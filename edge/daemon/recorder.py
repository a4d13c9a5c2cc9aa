"""Keeping watch on a crop: each picture becomes a stored diagnosis, a new standing and any alerts."""

from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from edge.cameras.camera import Frame
from edge.daemon.alerts import AlertEvent, CropState
from edge.daemon.collection import Collection
from edge.daemon.deployment import Deployment
from edge.daemon.payloads import encode_payloads, timestamp
from edge.mqtt.messages import Alert, Spot
from edge.outbox.entries import DeviceState, NewestDiagnosis, OutboxEntry, QueuedMessage
from edge.outbox.outbox import Outbox
from edge.system.board import Clock, clock_state
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels
from edge.vision.scan import Scan

_FADE = 1.3
"""The paint thins out to nothing at this many radii, since a hard edge would look like a lesion."""


def painted_out(pixels: Pixels, spots: Sequence[Spot]) -> Pixels:
    """A copy, with each spot in the colour that surrounds it."""
    painted = pixels.copy()
    height, width = pixels.shape[:2]
    for spot in spots:
        x, y, radius = spot.x * width, spot.y * height, max(spot.radius * min(width, height), 2)
        reach = _FADE * radius
        top, left = max(int(y - reach), 0), max(int(x - reach), 0)
        patch = painted[top : int(y + reach) + 1, left : int(x + reach) + 1]
        rows, columns = np.ogrid[top : top + patch.shape[0], left : left + patch.shape[1]]
        cover = ((reach - np.hypot(rows - y, columns - x, dtype=np.float32)) / (reach - radius)).clip(0, 1)
        if (around := patch[(cover > 0) & (cover < 1)]).size:
            colour = np.median(around, axis=0).astype(np.float32)
            patch[:] = patch + (colour - patch) * cover[..., None] + 0.5
    return painted


_REQUESTS_KEPT = 64
_GRACE = 600.0
"""Seconds that a camera gets after a start before it can be called blind."""
_JUMP_SHOWN = 3600.0


class DiagnosisRecorder:
    def __init__(self, outfit: Deployment, outbox: Outbox, clock: Clock) -> None:
        self._outfit, self._outbox, self._clock = outfit, outbox, clock
        self.collection = Collection(outfit.config.state_dir)
        self._jumped: tuple[float, float] | None = None
        self._inherited = standing = outbox.notes.standing
        now = clock.time()
        since = min(max(standing.waiting_since or now, now - outfit.rules.patience + _GRACE), now)
        self._note(replace(standing, waiting_since=since))

    @property
    def faults(self) -> dict[str, str | None]:
        jump = None
        if self._jumped and self._clock.monotonic() - self._jumped[0] < _JUMP_SHOWN:
            jump = f"the clock jumped by {self._jumped[1]:+,.0f} s, so the times of earlier pictures may be wrong"
        return {"clock": jump, "collect": self.collection.fault if self._outfit.config.collect else None}

    def record(self, diagnoser: Diagnoser, frame: Frame, requests: Sequence[str] = ()) -> tuple[str, Diagnosis]:
        """Diagnose a picture and store it, with the `requests` that asked for it. Returns its id too."""
        self._follow_clock()
        config, now, spots = self._outfit.config, self._clock.time(), self._outbox.notes.ignored
        seen = painted_out(frame.pixels, spots) if spots else frame.file or frame.pixels
        diagnosis = diagnoser.diagnose(seen, source=frame.source, scan=Scan.from_config(config.scan))

        def build(notes: DeviceState) -> OutboxEntry:
            identifier = notes.id(notes.diagnoses + 1)
            stamp = self._stamp() | {"time": timestamp(now)}
            payloads = encode_payloads(diagnosis, frame.pixels, identifier, stamp)
            standing, changes = notes.standing.after(diagnosis, now, self._outfit.rules)
            notes = replace(_having_run(notes, requests), diagnoses=notes.diagnoses + 1)
            entry = self._entry(notes, standing, changes, diagnosis=identifier, affected=diagnosis.affected)
            messages = (
                QueuedMessage("diagnosis", identifier, payloads.diagnosis),
                QueuedMessage("photo", identifier, payloads.photo),
            )
            newest = NewestDiagnosis(identifier, payloads.diagnosis, payloads.image)
            return OutboxEntry(entry.notes, entry.messages + messages, newest, frame.receipt)

        notes = self._outbox.write(build).notes
        identifier = notes.id(notes.diagnoses)
        if config.collect:
            self.collection.keep(frame.pixels, diagnosis, identifier, now, config, diagnoser.card.input_size)
        return identifier, diagnosis

    def ignore(self, spots: tuple[Spot, ...], requests: Sequence[str]) -> None:
        self._outbox.write(lambda notes: OutboxEntry(replace(_having_run(notes, requests), ignored=spots)))

    def tick(self) -> None:
        """Notice what the passing of time changes."""
        self._follow_clock()
        self._note(*self._outbox.notes.standing.at(self._clock.time(), self._outfit.rules))

    def _follow_clock(self) -> None:
        """Times that were read from the clock before it was set move with it. Those of an earlier run stay."""
        if jump := self._clock.jump():
            self._jumped, standing = (self._clock.monotonic(), jump), self._outbox.notes.standing
            moved = {
                name: then + jump
                for name in ("last_healthy", "last_usable", "waiting_since")
                if (then := getattr(standing, name))
                and (name == "waiting_since" or then != getattr(self._inherited, name))
            }
            self._note(replace(standing, **moved))

    def _note(self, standing: CropState, changes: Sequence[AlertEvent] = ()) -> None:
        if standing != self._outbox.notes.standing:
            self._outbox.write(lambda notes: self._entry(notes, standing, changes))

    def _entry(
        self, notes: DeviceState, standing: CropState, changes: Sequence[AlertEvent], **cause: Any
    ) -> OutboxEntry:
        now, alerts = self._clock.time(), []
        for sequence, change in enumerate(changes, notes.alerts + 1):
            alert = Alert(
                id=notes.id(sequence),
                time=datetime.fromtimestamp(int(now), timezone.utc),
                event_type=change.event,
                labels=change.labels,
                message=self._outfit.sentences.alert(change, now),
                **self._stamp() | cause,
            )
            alerts.append(QueuedMessage("alert", alert.id, msgspec.json.encode(alert)))
        return OutboxEntry(replace(notes, standing=standing, alerts=notes.alerts + len(alerts)), tuple(alerts))

    def _stamp(self) -> dict[str, Any]:
        outfit = self._outfit
        return {"device": outfit.config.device, "clock": clock_state(self._clock), "simulated": outfit.simulated}


def _having_run(notes: DeviceState, requests: Sequence[str]) -> DeviceState:
    return replace(notes, requests=(*notes.requests, *requests)[-_REQUESTS_KEPT:])
