"""Sorts a crop's pictures into the three lists of the labelling grid, with the most useful first."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, cast

import numpy as np

from edge.hub.storage.labels import FarmerLabel, LabelledPhoto, inherit_label
from edge.hub.storage.pool import Picture, StoredGuess
from edge.vision.diagnosis import Status
from edge.vision.selection import LabelCandidate, order_candidates

GridList = Literal["leaves", "frames", "labelled"]
"""The unlabelled tiles and close-ups, the unlabelled frames that were cut into tiles, and all that have a label."""


class GridItem(NamedTuple):
    key: str
    picture: Picture
    guess: StoredGuess | None
    label: FarmerLabel | None
    is_inherited: bool
    """Whether it is a tile that has its label only because its frame is healthy."""
    is_canopy: bool
    """Whether it is a frame that was cut into tiles."""

    @property
    def list_name(self) -> GridList:
        return "labelled" if self.label else "frames" if self.is_canopy else "leaves"


def make_items(
    pictures: Mapping[str, Picture], labelled: Mapping[str, LabelledPhoto], guesses: Mapping[str, StoredGuess]
) -> list[GridItem]:
    frame_keys = {key: picture.frame_key for key, picture in pictures.items()}
    canopies = {frame_key for key, frame_key in frame_keys.items() if frame_key != key}
    items = []
    for key, picture in pictures.items():
        label = labelled[key].label if key in labelled else inherit_label(labelled.get(frame_keys[key]))
        is_inherited = label is not None and key not in labelled
        items.append(GridItem(key, picture, guesses.get(key), label, is_inherited, key in canopies))
    return items


def order_items(items: Sequence[GridItem], list_name: GridList) -> list[GridItem]:
    """Return one list's items. Labels come newest first, and unlabelled pictures with no guess yet come last."""
    listed = [item for item in items if item.list_name == list_name]
    if list_name == "labelled":
        return sorted(listed, key=lambda item: (item.is_inherited, -(item.label.time if item.label else 0), item.key))
    # A tile that is only healthy with its frame was never looked at, so it does not stand for others like it.
    peers = [item for item in items if item.is_canopy == (list_name == "frames") and not item.is_inherited]
    guessed = [(item, item.guess) for item in sorted(peers, key=lambda item: item.key) if item.guess]
    lengths = Counter(len(guess.features) for _, guess in guessed if guess.features)
    length = max(lengths, key=lengths.__getitem__, default=None)
    guessed = [(item, guess) for item, guess in guessed if len(guess.features) == length]
    labelled = [index for index, (item, _) in enumerate(guessed) if item.label]
    order = order_candidates([_to_candidate(guess) for _, guess in guessed], labelled)
    ordered = {guessed[index][0].key: guessed[index][0] for index in order}
    rest = sorted((item for item in listed if item.key not in ordered), key=lambda item: (-item.picture.time, item.key))
    return [*ordered.values(), *rest]


def _to_candidate(guess: StoredGuess) -> LabelCandidate:
    features = np.frombuffer(guess.features, "<f2", len(guess.features) // 2)
    if not np.isfinite(features).all():  # One such picture would spoil the order of all.
        features = np.zeros_like(features)
    return LabelCandidate(features, cast(Status, guess.said.status), guess.confidence)
