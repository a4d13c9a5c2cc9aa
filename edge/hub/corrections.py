"""Tells each device which of its diagnoses the farmer has called wrong, so that they stop counting towards alerts."""

import logging
from contextlib import suppress

from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, SendCommand, TrackedDevice
from edge.hub.storage.labels import FarmerLabel
from edge.hub.storage.stores import Stores
from edge.mqtt.commands import Restore, Withdraw
from edge.mqtt.messages import DiagnosisMessage
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
FIRST_RETRY_SECONDS = 2.0
MAX_RETRY_SECONDS = 300.0
_PASSING_ERRORS = ("offline", "asleep", "no_answer", "busy", "too_often")


class CorrectionSender:
    """Sends `withdraw` and `restore` commands. A correction waits, across restarts, until its device is in contact."""

    def __init__(self, fleet: Fleet, stores: Stores, send_command: SendCommand) -> None:
        self._fleet = fleet
        self._stores = stores
        self._send_command = send_command
        self._backoffs: dict[str, Backoff] = {}
        self._unsent: dict[tuple[str, str], object] = {}
        """For each device and diagnosis, a token that is replaced whenever the label changes."""
        with suppress(StorageError):
            self._unsent = dict.fromkeys(stores.history.list_unsent_corrections(), object())

    def note_change(
        self, device: TrackedDevice, diagnosis: DiagnosisMessage, before: FarmerLabel | None, after: FarmerLabel | None
    ) -> None:
        """Note that a diagnosis's label has changed. The device is told if either label rejects a disease."""
        can_withdraw = "withdraw" in device.commands or device.is_asleep
        if can_withdraw and (_list_rejected(diagnosis, before) or _list_rejected(diagnosis, after)):
            self._unsent[device.name, diagnosis.id] = object()
            with suppress(StorageError):
                self._stores.history.set_correction_unsent(device.name, diagnosis.id, unsent=True)

    async def run(self) -> None:
        while True:
            for (name, diagnosis_id), token in list(self._unsent.items()):
                device = self._fleet.devices.get(name)
                backoff = self._backoffs.setdefault(name, Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS))
                if not (device and device.connection == "online" and backoff.due):
                    continue
                if not await self._try_sending(device, diagnosis_id):
                    backoff.fail()
                    continue
                backoff.reset()
                if self._unsent[name, diagnosis_id] is token:
                    del self._unsent[name, diagnosis_id]
                    with suppress(StorageError):
                        self._stores.history.set_correction_unsent(name, diagnosis_id, unsent=False)
            await self._fleet.wait_for_change(POLL_SECONDS)

    async def _try_sending(self, device: TrackedDevice, diagnosis_id: str) -> bool:
        """Make one attempt, and return whether the correction is finished with: accepted, or refused for good."""
        refusal = None
        try:
            await self._send(device, diagnosis_id)
        except StorageError:
            return False
        except RequestError as error:
            if error.reason in _PASSING_ERRORS:
                return False
            log.warning("%s did not take the correction of %s: %.200r", device.name, diagnosis_id, str(error))
            refusal = error.reason
        device.correction_error = refusal
        self._fleet.notify_change(device)
        return True

    async def _send(self, device: TrackedDevice, diagnosis_id: str) -> None:
        """Bring the device into line with the label as it is now. Both commands are safe to repeat."""
        diagnosis = self._stores.history.get_diagnosis(device.name, diagnosis_id)
        if not diagnosis:
            return
        label = self._stores.labels.get_label(device.name, diagnosis_id)
        rejected = _list_rejected(diagnosis, label)
        if label and rejected:
            healthy = label.answer == "healthy"
            await self._send_command(device, Withdraw(diagnoses=(diagnosis_id,), labels=rejected, healthy=healthy))
        if accepted := tuple(disease for disease in diagnosis.labels if disease not in rejected):
            await self._send_command(device, Restore(diagnoses=(diagnosis_id,), labels=accepted))


def _list_rejected(diagnosis: DiagnosisMessage, label: FarmerLabel | None) -> tuple[str, ...]:
    """Return the diseases that the model found and the farmer did not."""
    return tuple(disease for disease in diagnosis.labels if label and disease not in label.labels)
