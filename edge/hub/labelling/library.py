"""All the pictures that can be labelled, wherever each is kept, and the one way in which a label is changed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from edge.hub.corrections import CorrectionSender
from edge.hub.errors import RequestError
from edge.hub.fleet import Fleet, TrackedDevice
from edge.hub.labelling.answers import simplify_name
from edge.hub.storage.labels import FarmerLabel, LabelChange, LabelledPhoto, ModelAnswer
from edge.hub.storage.pool import Picture
from edge.hub.storage.stores import Stores
from edge.hub.storage.subjects import COLLECTED_PREFIX, UPLOADED_PREFIX, find_diagnosis_id
from edge.hub.uploads import CachedPhoto, PhotoCache
from edge.mqtt.messages import DiagnosisMessage


class Relabelling(NamedTuple):
    """A picture with its new label, or with none to remove the one that it has."""

    picture: Picture
    label: FarmerLabel | None
    jpeg: bytes
    model_answer: ModelAnswer | None = None
    """What a model has said of it, if the picture has no diagnosis that tells."""


class PictureLibrary:
    """Finds a picture by its key among the labelled photos, the pool, and the checked leaves that are in memory."""

    def __init__(self, fleet: Fleet, stores: Stores, corrections: CorrectionSender) -> None:
        self.checked_leaves = PhotoCache()
        self._fleet = fleet
        self._stores = stores
        self._corrections = corrections

    def find(self, key: str) -> Picture:
        """Raises `RequestError` if the hub no longer has the picture."""
        if photo := self._stores.labels.find(key):
            return _to_picture(photo)
        if picture := self._stores.pool.find(key):
            return picture
        if cached := self.checked_leaves.get(key):
            return cached.picture
        raise RequestError("gone", 404)

    def read_photo(self, key: str) -> bytes | None:
        labels = self._stores.labels
        if (photo := labels.find(key)) and (jpeg := labels.read_photo(photo)):
            return jpeg
        cached = self.checked_leaves.get(key)
        return cached.jpeg if cached else self._stores.pool.read_photo(key)

    def list_pictures(self, crop: str, labelled: Mapping[str, LabelledPhoto]) -> dict[str, Picture]:
        """Return a crop's pictures by their keys. A picture that has a label belongs to that label's crop."""
        held = [*(cached.picture for cached in self.checked_leaves), *self._stores.pool.list_pictures(crop)]
        pictures = {picture.key: picture for picture in held} | {key: _to_picture(labelled[key]) for key in labelled}
        return {key: picture for key, picture in pictures.items() if picture.crop == crop}

    def list_diseases(self, device: TrackedDevice) -> list[str]:
        """Return the diseases of the device's model, and then those that the farmer has named for its crop."""
        health = device.health
        if not health:
            return []
        diseases = [label for label in health.labels if label not in health.healthy_labels]
        named = {simplify_name(name): name for name in self._stores.labels.list_new_diseases(device.crop)}
        known = set(map(simplify_name, health.labels))
        return diseases + [name for letters, name in named.items() if letters not in known]

    def find_diagnosis(self, picture: Picture) -> DiagnosisMessage | None:
        """Return the diagnosis whose whole picture this is, if the hub still has it."""
        diagnosis_id = find_diagnosis_id(picture.subject)
        device = self._fleet.tracked.get(picture.device)
        if device and device.latest and device.latest.id == diagnosis_id:
            return device.latest
        return self._stores.history.get_diagnosis(picture.device, diagnosis_id) if diagnosis_id else None

    def relabel(self, changes: Sequence[Relabelling]) -> None:
        """Save all the changes or none, and tell the devices and the open pages. Raises `RequestError`."""
        labels = self._stores.labels
        before = [labels.get_label(change.picture.device, change.picture.subject) for change in changes]
        saved = [self._prepare(change, old) for change, old in zip(changes, before, strict=True)]
        labels.save(saved, budget_bytes=self._stores.budget_bytes)
        for change, old in zip(changes, before, strict=True):
            if old and not change.label and change.jpeg:
                self._keep_unlabelled(change, old)
            if device := self._fleet.devices.get(change.picture.device):
                if diagnosis := self.find_diagnosis(change.picture):
                    self._corrections.note_change(device, diagnosis, old, change.label)
                self._fleet.notify_change(device)

    def _prepare(self, change: Relabelling, old: FarmerLabel | None) -> LabelChange:
        """Check that the label is for the picture's crop, and add what is known of the picture to it."""
        picture, label = change.picture, change.label
        if not label:
            return LabelChange(picture.device, picture.subject, None)
        if label.crop != picture.crop and not picture.subject.startswith(UPLOADED_PREFIX):
            raise RequestError("other_model", 409)
        if not change.jpeg:
            raise RequestError("gone", 404)
        if diagnosis := self.find_diagnosis(picture):
            taken = int((diagnosis.taken or diagnosis.time).timestamp())
            label = replace(label, model_answer=ModelAnswer.from_diagnosis(diagnosis), taken=taken)
        elif old and old.crop == label.crop:
            label = replace(label, model_answer=old.model_answer, taken=old.taken)
        else:
            label = replace(label, model_answer=change.model_answer)
        return LabelChange(picture.device, picture.subject, label, change.jpeg)

    def _keep_unlabelled(self, change: Relabelling, old: FarmerLabel) -> None:
        """Keep a picture whose label was removed, so that it can be labelled again. A checked leaf leaves the disk."""
        picture = change.picture
        if self._stores.pool.find(picture.key):
            return
        if picture.subject.startswith(COLLECTED_PREFIX):
            self._stores.pool.add(picture, change.jpeg)
        else:
            self.checked_leaves.add(CachedPhoto(picture, change.jpeg, old.model_answer))


def _to_picture(photo: LabelledPhoto) -> Picture:
    return Picture(photo.device, photo.subject, photo.label.crop, photo.label.taken or photo.label.time)
