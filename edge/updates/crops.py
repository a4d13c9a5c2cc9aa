"""Whether a model suits a device: its crop, and the format of its file. Sender and device use the same rules."""

from functools import lru_cache

import msgspec

from edge.advice.spelling import humanise, is_folder_name, is_known_crop, make_advice_key, normalise_crop
from edge.vision.card import ModelCard

_MAX_LISTED_DISEASES = 3


class ModelInfo(msgspec.Struct, frozen=True, kw_only=True):
    """The part of a model's card that decides who may take it, so that a device need not download it to know."""

    name: str
    """The model's id, as in its diagnoses and in a device's health."""
    crop: str
    diseases: tuple[str, ...]
    format: int = 1
    """The format of its file."""

    @classmethod
    def from_card(cls, card: ModelCard) -> "ModelInfo":
        diseases = tuple(card.task.labels[index] for index in card.task.diseases)
        return cls(name=card.name, crop=card.crop, diseases=diseases, format=card.format)

    @property
    def normalised_diseases(self) -> set[str]:
        return {make_advice_key(self.crop, label).label for label in self.diseases}


@lru_cache(maxsize=256)  # A device asks on every turn of its loop, about each model that waits on the broker.
def is_same_crop(first: ModelInfo, second: ModelInfo) -> bool:
    """Return whether two models are of one crop. The less their crop's name proves, the more their diseases must agree.

    Equal labels alone prove nothing, since potato and tomato both have early and late blight.
    """
    if normalise_crop(first.crop) != normalise_crop(second.crop):
        return False
    fewer, more = sorted((first.normalised_diseases, second.normalised_diseases), key=len)
    if is_known_crop(first.crop):
        return bool(fewer & more)
    if is_folder_name(first.crop):
        return fewer == more
    return fewer <= more and 2 * len(fewer) >= len(more)


def find_crop_refusal(model: ModelInfo, current: ModelInfo | None, *, by_name: bool) -> str | None:
    """Return why a device that runs `current` may not take `model` without `--change-crop`, or None if it may.

    `by_name` says whether the update is addressed to this device, and not to all.
    """
    if current is None:
        return None if by_name else "the device has no model that tells its crop; ship to it by name"
    if is_same_crop(model, current):
        return None
    ours, theirs = humanise(model.crop), humanise(current.crop)
    if normalise_crop(model.crop) == normalise_crop(current.crop):
        ours += f" ({_list_diseases(model)})"
        theirs += f" ({_list_diseases(current)})"
    return f"it is for {ours}, and the device is on {theirs}; to replace that, ship to it by name with --change-crop"


def find_format_refusal(model: ModelInfo, newest_format: int) -> str | None:
    """Return why software that reads model files up to `newest_format` cannot take `model`, if it cannot."""
    if model.format <= newest_format:
        return None
    return f"it has format {model.format}, and the device reads up to {newest_format}; upgrade leafedge on the device"


def _list_diseases(model: ModelInfo) -> str:
    listed = ", ".join(model.diseases[:_MAX_LISTED_DISEASES])
    more = len(model.diseases) - _MAX_LISTED_DISEASES
    return f"{listed} and {more} more" if more > 0 else listed
