"""From one or more sets to the photos that a run trains and validates on."""

from collections.abc import Sequence
from dataclasses import replace

from edge.errors import DataError
from trainer.data.dataset import Dataset, Splits, concatenate_datasets
from trainer.data.duplicates import without_copies
from trainer.data.healthy import means_healthy
from trainer.data.notes import counted, listed, tell
from trainer.data.split import hold_out


def train_and_val(
    sets: Sequence[Splits],
    val: Dataset | None,
    *,
    share: float,
    seed: int,
    earlier: tuple[Dataset, Dataset] | None = None,
) -> tuple[Dataset, Dataset]:
    sides = [(one.train, one.val) if val or one.val else hold_out(one.train, share, seed=seed) for one in sets]
    trained = [train for train, _ in sides]
    held = [val] if val else [own for _, own in sides if own]
    if earlier:
        trained, held = _after(*earlier, trained, held)
    if not held:
        raise DataError(
            "no photos can be spared for validation, as each label has only one photo, burst or group; "
            "add more photos, or give others with --val"
        )
    if any(_healthy_by_zeros(part) for part in trained):
        trained, held = ([_without_healthy(part) for part in parts] for parts in (trained, held))
    train = concatenate_datasets(trained)
    validation = concatenate_datasets([train.take([]), *held])  # With the training labels, in their order.
    if val or len(sets) > 1 or sets[0].val:
        train = _without_leaks(train, validation)
    if empty := [label for label, count in train.counts().items() if not count]:
        tell(f"No training photo has the label {listed(empty)}; add some, or choose labels with --labels")
    return train, validation


def _after(
    old_train: Dataset, old_val: Dataset, trained: list[Dataset], held: list[Dataset]
) -> tuple[list[Dataset], list[Dataset]]:
    """An earlier run's photos first, each on the side it has always been on. Given again, a photo's new labels win."""
    fresh = [without_copies(part, [old_train, old_val]) for part in held]
    unseen = {photo for part in fresh if part for photo in part.photos}
    seen = [part.take([row for row, photo in enumerate(part.photos) if photo not in unseen]) for part in held]
    new = [kept for part in (*trained, *seen) if part and (kept := without_copies(part, [old_val]))]
    still = without_copies(old_train, new) if new else old_train
    return [still or old_train.take([]), *new], [old_val, *filter(None, fresh)]


def _healthy_by_zeros(part: Dataset) -> bool:
    return not part.targets.any(axis=1).all() and not any(map(means_healthy, part.labels))


def _without_healthy(part: Dataset) -> Dataset:
    """Joined sets must say `healthy` in one way, or the network would learn which set a photo is from."""
    kept = [column for column, label in enumerate(part.labels) if not means_healthy(label)]
    labels = tuple(part.labels[column] for column in kept)
    return replace(part, labels=labels, targets=part.targets[:, kept], multi_label=True)


def _without_leaks(train: Dataset, val: Dataset) -> Dataset:
    kept = without_copies(train, [val])
    if kept is None:
        raise DataError("every training photo is also a validation photo; validate on other photos")
    if dropped := sorted(set(train.photos) - set(kept.photos)):
        names = listed((photo.name for photo in dropped), 3)
        tell(f"Left out {counted(len(dropped), 'training photo')} with a copy in validation: {names}")
    return kept
