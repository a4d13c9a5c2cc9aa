"""What the page is told about devices, in its language. The page only ever sets any of it as text."""

import math
import time
from typing import Any

from edge.advice import Advice, Adviser
from edge.hub.fleet import Device
from edge.hub.storage.history import Mark
from edge.hub.storage.labels import Label
from edge.mqtt.messages import Alert, DiagnosisMessage, Leaf

Json = dict[str, Any]


class Views:
    """Of one device. Ages are in seconds, and times in seconds since 1970 by the device's clock."""

    def __init__(self, device: Device, adviser: Adviser) -> None:
        self._device, self._adviser = device, adviser
        self._crop = (device.health and device.health.crop) or (device.latest and device.latest.crop) or ""

    def card(self) -> Json:
        device, health, latest = self._device, self._device.health, self._device.latest
        return {
            "device": device.name,
            "title": device.title,
            "standing": device.standing,
            "link": device.link,
            "crop": self._adviser.crop_name(self._crop),
            "diseases": self._names(self._diseases()),
            "simulated": any(part and part.simulated for part in (latest, health)),
            "paused": bool(health and health.paused),
            "camera_failed": bool(health and health.camera.error),
            "heard": self._heard(),
            "latest": latest and self.entry(latest),
            "pictured": bool(latest and latest.id == device.image[0]),
            "alert": device.alert and self.alert(device.alert, None),
        }

    def entry(self, reading: DiagnosisMessage, label: Label | None = None) -> Json:
        return self.finding(reading, reading.crop) | {
            "id": reading.id,
            "time": int(reading.time.timestamp()),
            "age": round(self._device.now - reading.time.timestamp()),
            "clock_wrong": reading.clock != "synchronized" and self._device.skew != 0,
            "affected": reading.affected,
            "can_label": bool(self._device.health and self._device.health.labels) and reading.crop == self._crop,
            "label": self.label(label),
        }

    def finding(self, found: DiagnosisMessage | Leaf, crop: str | None = None) -> Json:
        return {
            "status": found.status,
            "labels": found.labels,
            "names": self._names(found.labels, crop),
            "confidence": found.confidence,
            "reason": found.reason and self._adviser.retake(found.status, found.reason).name,
        }

    def label(self, label: Label | None) -> Json | None:
        if not label:
            return None
        return {"answer": label.answer, "names": self._names(label.labels, label.crop)}

    def alert(self, alert: Alert, mark: Mark | None) -> Json:
        return {
            "id": alert.id,
            "event": alert.event_type,
            "names": self._names(alert.labels),
            "age": round(self._device.now - alert.time.timestamp()),
            "diagnosis": alert.diagnosis,
            "mark": mark,
        }

    def advice_on(self, found: DiagnosisMessage | Leaf, crop: str | None = None) -> list[Advice]:
        if found.status == "diseased":
            return [self._advice(label, crop) for label in found.labels]
        if found.status == "healthy":
            return [self._advice("healthy", crop)]
        return [self._adviser.retake(found.status, found.reason)]

    def advice(self) -> list[Advice]:
        """On the crop as it stands. A device that is out of touch gives no grounds for reassurance."""
        device, latest = self._device, self._device.latest
        if diseases := self._diseases():
            return [self._advice(label) for label in diseases]
        if latest and device.link == "online" and (latest.status != "healthy" or device.standing == "healthy"):
            return self.advice_on(latest, latest.crop)
        return []

    def choices(self) -> Json:
        """What a picture can be labelled as, beside healthy and something else."""
        health = self._device.health
        labels = [label for label in health.labels if label not in health.healthy_labels] if health else []
        names = self._names(tuple(labels))
        return {"several": bool(health and health.multi_label), "diseases": list(zip(labels, names, strict=True))}

    def details(self) -> Json:
        if not (health := self._device.health):
            return {"faults": [], "spots": []}
        faults = [health.camera.error, *health.faults.values()]
        return {
            "model": health.model,
            "camera": health.camera.type,
            "version": health.version,
            "interval": health.interval,
            "temperature": health.temperature,
            "disk_free_mb": health.disk_free_mb,
            "unreadable": health.camera.unreadable,
            "faults": list(dict.fromkeys(filter(None, faults))),
            "spots": health.ignored,
            "collect": health.collect,
        }

    def _diseases(self) -> tuple[str, ...]:
        """Those that the card's top line is about."""
        health, latest, standing = self._device.health, self._device.latest, self._device.standing
        shown = latest.labels if latest and latest.status == "diseased" else ()
        if standing == "diseased":
            return ((health and health.diseases) or shown)[:10]
        return ((health and health.suspected) or shown)[:10] if standing == "possible" else ()

    def _names(self, labels: tuple[str, ...], crop: str | None = None) -> list[str]:
        return [self._adviser.name(crop or self._crop, label) for label in labels]

    def _advice(self, label: str, crop: str | None = None) -> Advice:
        """A label that nobody wrote advice for gets only its name."""
        crop = crop or self._crop
        nameless = Advice(name=self._adviser.name(crop, label), language=self._adviser.language.code)
        return self._adviser.advice(crop, label) or nameless

    def _heard(self) -> int | None:
        device = self._device
        if math.isfinite(device.heard):
            return round(time.monotonic() - device.heard)
        return round(device.now - device.health.time.timestamp()) if device.health else None
