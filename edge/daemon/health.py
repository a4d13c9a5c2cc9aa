"""What a device says of itself and of its crop on the retained topics."""

import logging
import math
from dataclasses import asdict
from typing import Any

import msgspec

from edge import __version__
from edge.daemon.capture import CaptureLoop
from edge.daemon.deployment import Deployment
from edge.daemon.payloads import timestamp
from edge.daemon.recorder import DiagnosisRecorder
from edge.daemon.summary import Failure
from edge.mqtt.topics import HEARTBEAT
from edge.outbox.outbox import Outbox
from edge.system.board import Clock, read_board
from edge.vision.diagnosis import SCHEMA

log = logging.getLogger(__name__)

_HEALTH_REST = 0.5


class HealthReporter:
    def __init__(
        self, outfit: Deployment, outbox: Outbox, watch: DiagnosisRecorder, lookout: CaptureLoop, clock: Clock
    ) -> None:
        self._outfit, self._outbox, self._watch, self._lookout, self._clock = outfit, outbox, watch, lookout, clock
        self._health: dict[str, Any] = {}
        self._health_at = -math.inf

    def retained(self, refused: dict[str, str]) -> dict[str, bytes]:
        """By kind. Health is among them when it has changed, or a heartbeat is due."""
        outfit, standing = self._outfit, self._outbox.notes.standing
        now, elapsed = self._clock.time(), self._clock.monotonic()
        health: dict[str, Any] = self._read_health() | {"refused": refused}
        failure: Failure | None = "camera_failed" if self._lookout.camera.health().error else None
        failure = failure if outfit.engine else "model_failed"
        status = {
            "state": standing.state(now, outfit.rules, failed=bool(failure)).encode(),
            "summary": outfit.sentences.summary(standing, now, outfit.rules, failure).encode(),
        }
        if elapsed - self._health_at >= (HEARTBEAT if health == self._health else _HEALTH_REST):
            for part, fault in health["faults"].items() - self._health.get("faults", {}).items():
                log.warning("%s: %s", part, fault)
            self._health, self._health_at = health, elapsed
            readings = asdict(read_board(outfit.config.state_dir))
            status["health"] = msgspec.json.encode(health | readings | {"time": timestamp(now)})
        return status | outfit.retained

    def _read_health(self) -> dict[str, Any]:
        outfit, outbox, notes, lookout = self._outfit, self._outbox, self._outbox.notes, self._lookout
        config, engine, newest = outfit.config, outfit.engine, outbox.newest
        card = engine and engine.diagnoser.card
        heat = f"the board is over {config.hot:g} °C, so it takes pictures less often; shade it" * lookout.schedule.hot
        faults = outfit.faults | self._watch.faults | {"outbox": outbox.fault, "heat": heat}
        return {
            "schema": SCHEMA,
            "version": __version__,
            "name": config.name,
            "language": outfit.sentences.language.code,
            "interval": lookout.schedule.interval(config),
            "paused": "night" if lookout.night else None,
            "simulated": outfit.simulated,
            "diseases": notes.standing.diseases,
            "suspected": list(notes.standing.suspected),
            "blind": notes.standing.blind,
            "camera": lookout.camera.health(),
            "ignored": notes.ignored,
            "collect": config.collect,
            "delegate": engine and engine.kernels,
            "model": card and card.name,
            "crop": card and card.crop,
            "labels": card.task.labels if card else (),
            "healthy_labels": card.task.healthy if card else (),
            "multi_label": bool(card and card.task.multi_label),
            "update": outfit.updates.health,
            "newest": {"diagnosis": newest and newest.id, "alert": notes.id(notes.alerts) if notes.alerts else None},
            "queue": outbox.queued,
            "dropped": notes.dropped_photos,
            "dropped_diagnoses": notes.dropped_diagnoses,
            "outbox_full": outbox.full,
            "faults": {part: fault for part, fault in faults.items() if fault},
        }
