"""The updates whose manifests a device has verified, and the choice of which to take next."""

import logging

from edge.mqtt.health import UpdateOutcome
from edge.mqtt.topics import EVERY_DEVICE
from edge.updates.active_config import ActiveConfig
from edge.updates.crops import ModelInfo, find_crop_refusal, find_format_refusal
from edge.updates.protocol import Manifest, Update, UpdateSlot
from edge.updates.store import UpdateStore
from edge.vision.card import CARD_FORMAT

log = logging.getLogger(__name__)


class WaitingUpdates:
    """Verified updates that have no final outcome yet.

    A model of another crop or of a newer format is refused but stays here, and the ledger does not record it. So the
    device takes it as soon as a change of crop or an upgrade makes it suitable.
    """

    def __init__(self, store: UpdateStore, active: ActiveConfig) -> None:
        self.by_topic: dict[str, Update] = {}
        self.refusals: tuple[UpdateOutcome, ...] = ()
        self.fault: str | None = None
        self._store = store
        self._active = active

    def choose_next(self, slot: UpdateSlot) -> Update | None:
        """Return the update to take next in a slot. A trial waits for a model, which may end it or be the same file."""
        updates = [update for update in self.by_topic.values() if update.manifest.slot == slot]
        if slot == "trial" and updates and self.choose_next("model"):
            return None
        return max((update for update in updates if not self._find_refusal(update.manifest)), key=_rank, default=None)

    def update_refusals(self) -> None:
        """Bring `refusals` and `fault` up to date, and log each new refusal."""
        refusals = []
        self.fault = None
        for update in self.by_topic.values():
            manifest = update.manifest
            if reason := self._find_refusal(manifest):
                refusals.append(update.make_outcome("refused", reason))
                if refusals[-1] not in self.refusals:
                    log.info("A model that waits on the broker is not taken: %s.", reason)
                # Another crop's model for all devices is no fault, since on a mixed farm one is always waiting.
                if manifest.target != EVERY_DEVICE or not self.find_crop_refusal(manifest, manifest.model):
                    self.fault = f"A model was refused: {reason}."
        self.refusals = tuple(refusals)

    def find_crop_refusal(self, manifest: Manifest, model: ModelInfo | None) -> str | None:
        """Return why the device's crop rules out the model of a manifest, if it does."""
        shipped = self._store.ledger.find_newest("model")
        is_repair = shipped is not None and shipped.sha256 == manifest.sha256
        if manifest.change_crop or is_repair or not model:
            return None
        return find_crop_refusal(model, self._active.model_info, by_name=manifest.target != EVERY_DEVICE)

    def _find_refusal(self, manifest: Manifest) -> str | None:
        if not manifest.has_model or not manifest.model:
            return None
        if manifest.target != EVERY_DEVICE and self._store.ledger.find_skip_reason(manifest):
            return None  # It is out of date, and is skipped so that it does not stay a fault for ever.
        return self.find_crop_refusal(manifest, manifest.model) or find_format_refusal(manifest.model, CARD_FORMAT)


def _rank(update: Update) -> tuple[bool, bool, int]:
    """Put first an update that may undo the others, then a change of this device's crop, and then the newest."""
    manifest = update.manifest
    changes_crop = manifest.change_crop and manifest.target != EVERY_DEVICE
    return manifest.is_rollback or manifest.ends_trial, changes_crop, manifest.version
