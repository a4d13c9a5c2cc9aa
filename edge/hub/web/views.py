"""Builds the JSON that the page gets about a device, in the page's language.

Ages are in seconds. Times are in seconds since 1970, by the device's clock. A page that was left open keeps running
across an upgrade of the hub, so renaming a field breaks it until it is loaded again.
"""

import time
from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from edge.advice import Advice, Adviser
from edge.advice.spelling import STATUS_BY_REASON, choose_retake_label
from edge.hub.alerts import DISEASE_EVENTS, MarkedAlert, is_urgent, name_event
from edge.hub.fleet import TrackedDevice
from edge.hub.status import DeviceStatus, list_faults
from edge.hub.storage.labels import FarmerLabel
from edge.mqtt.commands import LeafVerdict
from edge.mqtt.health import DiseaseReport
from edge.mqtt.messages import DiagnosisMessage

MAX_CARD_DISEASES = 10
MAX_TEXT_CHARACTERS = 300
_FORCED_ALARM = ("unsure", "only_alarms")
"""The status and reason that the page shows for a disease named by a model that can only alarm."""

Json = dict[str, Any]


class DeviceView:
    """Describes one device, and its diagnoses, alerts and labels, for the page."""

    def __init__(self, device: TrackedDevice, adviser: Adviser) -> None:
        self._device = device
        self._adviser = adviser
        self._crop = device.crop

    def describe_card(self) -> Json:
        """Describe the device's card on the overview.

        `standing` is its `CardStatus`, and `link` its `ConnectionState`. `heard` is the age of its last message.
        `pictured` says whether the image of its latest diagnosis has arrived. `alerts` are those that are still true,
        and are either new or treated. `awaited` are the photos that it has been asked for, and `fetched` rises as
        they come.
        """
        device = self._device
        health = device.health
        latest = device.latest
        return {
            "device": device.name,
            "title": device.title,
            "standing": device.card_status,
            "link": device.connection,
            "crop": self._adviser.crop_name(self._crop),
            "diseases": self._translate_labels(self._list_card_diseases()),
            "simulated": any(message.simulated for message in (latest, health) if message),
            "paused": bool(health and health.paused) and not device.is_asleep,
            "forgot": bool(set(device.forgotten) & set(device.suspected)),
            "saves_data": device.saves_data,
            "awaited": device.awaited_photos,
            "fetched": device.fetched_photos,
            "problems": device.problems,
            "view_fault": health.fault_codes.get("view") if health else None,
            "evidence": self._describe_evidence(),
            "withdrawn": self._describe_withdrawals(),
            "correction_error": device.correction_error,
            "commands": device.commands,
            "collecting": bool(health and health.collect),
            "spots": health.ignored if health else (),
            "heard": self._seconds_since_contact(),
            "latest": self.describe_entry(latest) if latest else None,
            "pictured": bool(latest and latest.id == device.image_id),
            "alerts": [self.describe_alert(alert) for alert in device.current_alerts],
        }

    def describe_entry(self, diagnosis: DiagnosisMessage, label: FarmerLabel | None = None) -> Json:
        """Describe an entry of the history: a diagnosis with its time, and the farmer's label if it has one."""
        device = self._device
        return self.describe_verdict(diagnosis, diagnosis.crop) | {
            "id": diagnosis.id,
            "time": int(diagnosis.time.timestamp()),
            "taken": diagnosis.taken and int(diagnosis.taken.timestamp()),
            "age": round(device.now - diagnosis.time.timestamp()),
            "clock_wrong": diagnosis.clock != "synchronized" and device.clock_skew != 0,
            "affected": diagnosis.affected,
            "closer": diagnosis.closer,
            # The message holds only the likeliest disease's heat map, and the device's image may mark the others.
            "has_marks": diagnosis.status == "diseased" and (bool(diagnosis.heatmap) or len(diagnosis.labels) > 1),
            "can_label": bool(device.health and device.health.labels) and diagnosis.crop == self._crop,
            "label": self.describe_label(label),
        }

    def describe_verdict(self, verdict: DiagnosisMessage | LeafVerdict, crop: str | None = None) -> Json:
        """Describe what the model found in one picture.

        A declined picture has a `remedy`, which is the key of a phrase, and may have the name of its `reason`.
        """
        status, reason = _FORCED_ALARM if self._is_forced_alarm(verdict) else (verdict.status, verdict.reason)
        cause = None if status in ("healthy", "diseased") else choose_retake_label(status, reason)
        return {
            "status": status,
            "labels": verdict.labels,
            "names": self._translate_labels(verdict.labels, crop),
            "confidence": verdict.confidence,
            "reason": self._adviser.retake(status, reason).name if cause in STATUS_BY_REASON else None,
            "remedy": f"remedy_{cause}" if cause else None,
        }

    def describe_label(self, label: FarmerLabel | None) -> Json | None:
        return self.describe_answer(label.answer, label.labels, label.crop) if label else None

    def describe_answer(self, answer: str, labels: Sequence[str], crop: str | None = None) -> Json:
        """Describe a label or a guess. `answer` and `diseases` are what the page sends to give a picture that label."""
        diseases = labels if answer == "diseased" else ()
        return {"answer": answer, "diseases": diseases, "names": self._translate_labels(diseases, crop)}

    def describe_label_with_advice(self, label: FarmerLabel | None) -> Json | None:
        described = self.describe_label(label)
        return described | {"advice": self.advise_on_label(label)} if label and described else None

    def describe_alert(self, marked: MarkedAlert) -> Json:
        """Describe an alert. `marked` is the age of its mark, and `message` is for an event that has no phrase."""
        alert, mark, marked_at = marked
        return {
            "id": alert.id,
            "event": name_event(alert),
            "message": alert.message[:MAX_TEXT_CHARACTERS],
            "urgent": is_urgent(alert),
            "names": self._translate_labels(alert.labels),
            "age": round(self._device.now - alert.time.timestamp()),
            "diagnosis": alert.diagnosis,
            "treatable": alert.event_type in DISEASE_EVENTS,
            "mark": mark,
            "marked": round(time.time() - marked_at) if mark and marked_at else None,
        }

    def describe_label_choices(self, diseases: Sequence[str]) -> Json:
        """Describe the diseases that a picture can be labelled with, and whether it can have `several`."""
        health = self._device.health
        names = self._translate_labels(diseases)
        return {"several": bool(health and health.multi_label), "diseases": list(zip(diseases, names, strict=True))}

    def describe_details(self) -> Json:
        """Describe the device itself: its model, camera, board and faults."""
        health = self._device.health
        if not health:
            return {"faults": []}
        view_fault = health.faults.get("view")  # The card shows this one.
        return {
            "model": health.model,
            "camera": health.camera.type,
            "version": health.version,
            "interval": health.interval,
            "temperature": health.temperature,
            "disk_free_mb": health.disk_free_mb,
            "unreadable": health.camera.unreadable,
            "faults": [fault for fault in list_faults(self._device) if fault.text != view_fault],
        }

    def describe_status(self, status: DeviceStatus) -> Json:
        """Add what the page needs to the device's status: the age of its last message, and names for its trial."""
        kinds = status.trial.disagreements if status.trial else ()
        labels = [label for kind in kinds for label in f"{kind.current}+{kind.trial}".split("+")]
        names = dict(zip(labels, self._translate_labels(labels), strict=True))
        return asdict(status) | {"heard": self._seconds_since_contact(), "names": names}

    def advise_on_verdict(self, verdict: DiagnosisMessage | LeafVerdict, crop: str | None = None) -> list[Advice]:
        """Return the advice on one picture, which for a declined one is how to take a better picture."""
        if verdict.status == "diseased":
            caution = [self._adviser.retake(*_FORCED_ALARM)] if self._is_forced_alarm(verdict) else []
            return caution + [self._find_advice(label, crop) for label in verdict.labels]
        if verdict.status == "healthy":
            return [self._find_advice("healthy", crop)]
        return [self._adviser.retake(verdict.status, verdict.reason)]

    def advise_on_label(self, label: FarmerLabel) -> list[Advice]:
        """Return the advice on what the farmer says that a picture shows."""
        if label.answer in ("other", "no_leaf"):
            language = self._adviser.language
            return [Advice(name=language.page[f"answer_{label.answer}"].lower(), language=language.code)]
        labels = label.labels if label.answer == "diseased" else ("healthy",)
        return [self._find_advice(name, label.crop) for name in labels]

    def advise_on_crop(self, label: FarmerLabel | None) -> list[Advice]:
        """Return the advice on the card's diseases, or else on the latest picture, whose label `label` is.

        A correction comes first, and replaces the advice on a disease that the picture only made possible.
        """
        device = self._device
        if label and device.latest and not label.agrees_with(device.latest):
            rejected = () if device.card_status == "diseased" else device.latest.labels
            others = [name for name in self._list_card_diseases() if name not in (*rejected, *label.labels)]
            correction = [] if others and label.answer == "healthy" else self.advise_on_label(label)
            return correction + [self._find_advice(name) for name in others]
        if diseases := self._list_card_diseases():
            return [self._find_advice(label) for label in diseases]
        if device.card_status == "only_alarms":
            return [self._adviser.retake(*_FORCED_ALARM)]
        if not device.latest or not device.is_in_contact:
            return []
        if device.latest.status == "healthy" and device.card_status != "healthy":
            return []  # One healthy picture is no reason to reassure the farmer when the card does not.
        return self.advise_on_verdict(device.latest, device.latest.crop)

    def _is_forced_alarm(self, verdict: DiagnosisMessage | LeafVerdict) -> bool:
        """Return whether a disease was found by the device's present model, and that model has no other answer."""
        health = self._device.health
        if not health or not self._device.can_only_alarm or verdict.status != "diseased":
            return False
        return isinstance(verdict, LeafVerdict) or verdict.model == health.model

    def _list_card_diseases(self) -> tuple[str, ...]:
        """Return the confirmed or suspected diseases that the card's top line is about."""
        device = self._device
        diseases: tuple[str, ...] = ()
        if device.card_status == "possible":
            diseases = device.suspected
        elif device.card_status == "diseased":
            diseases = (device.health and device.health.diseases) or (device.latest and device.latest.labels) or ()
        return diseases[:MAX_CARD_DISEASES]

    def _describe_evidence(self) -> list[Json]:
        """Describe each confirmed or suspected disease, with the newest picture of it. Older devices name none."""
        device = self._device
        reports = device.health.evidence if device.health else ()
        if not reports:
            confirmed = device.health.diseases if device.health else ()
            latest = device.latest
            reports = tuple(
                DiseaseReport(label=label, pictures=(latest.id,) if latest and label in latest.labels else ())
                for label in device.suspected
                if label not in confirmed
            )
        return [
            {
                "name": self._adviser.name(self._crop, report.label),
                "confirmed": report.confirmed,
                "clearing": report.progress if report.confirmed else None,
                "picture": next(iter(report.pictures), None),
            }
            for report in reports[:MAX_CARD_DISEASES]
        ]

    def _describe_withdrawals(self) -> list[Json]:
        """Describe the diseases that the farmer has called wrong, each with a picture on which that can be undone."""
        reports = self._device.health.withdrawn if self._device.health else ()
        return [
            {
                "name": self._adviser.name(self._crop, report.label),
                "until": int(report.until.timestamp()),
                "picture": next(reversed(report.diagnoses), None),
            }
            for report in reports[:MAX_CARD_DISEASES]
        ]

    def _translate_labels(self, labels: Sequence[str], crop: str | None = None) -> list[str]:
        return [self._adviser.name(crop or self._crop, label) for label in labels]

    def _find_advice(self, label: str, crop: str | None = None) -> Advice:
        """Return the advice on a label. If nobody has written any, it holds only the label's name."""
        crop = crop or self._crop
        if advice := self._adviser.advice(crop, label):
            return advice
        return Advice(name=self._adviser.name(crop, label), language=self._adviser.language.code)

    def _seconds_since_contact(self) -> int | None:
        last_contact = self._device.last_contact
        return None if last_contact is None else round(time.time() - last_contact)
