"""Dividing photos between training and validation.

Hold-outs and folds are stratified and seeded, and keep copies, bursts, named groups and each day of a fixed
camera on one side.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from edge.errors import DataError
from trainer.data.dataset import Dataset, Splits, concatenate_datasets, format_count, format_names, print_note
from trainer.data.duplicates import DuplicatePairs, Fingerprint, drop_copies, find_duplicates, fingerprint_photos
from trainer.data.file_names import RowPair, pair_by_camera_day, pair_by_key, pair_by_stem
from trainer.data.healthy import means_healthy

MAX_BURST_PHOTOS = 50
_MAX_LEAKED_SHARE = 0.1
"""Up to this share of a set's training photos is left out as augmented copies, in order to keep its own parts."""

_StratumCounts = NDArray[np.integer]
"""Photos by group and stratum. The strata are the labels, then "no label", and last of all "any photo"."""


def split_train_val(sets: Sequence[Splits], val: Dataset | None, *, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Join one or more sets into the photos that a run trains on and those that it validates on.

    Validation uses `val` if it is given, or else each set's own validation part, or else `share` of its photos.
    """
    train_parts = []
    val_parts = [val] if val else []
    for splits in sets:
        if val:
            train_parts.append(splits.train)
        else:
            kept, held_out = _divide_set(splits, share, seed)
            train_parts.append(kept)
            if held_out:
                val_parts.append(held_out)
    may_leak = bool(val or len(sets) > 1 or sets[0].val)  # A hold-out from a single set has no leaks.
    return join_parts(train_parts, val_parts, drop_leaks=may_leak)


def join_parts(
    train_parts: Sequence[Dataset], val_parts: Sequence[Dataset], *, drop_leaks: bool = False
) -> tuple[Dataset, Dataset]:
    """Join the parts of each side. `drop_leaks` leaves out the training photos that have a copy in validation."""
    if not any(val_parts):
        raise DataError(
            "no photos can be spared for validation, as each label has only one photo, burst or group; "
            "add more photos, or give others with --val"
        )
    # Joined sets must mark healthy photos in one way, or the network would learn which set a photo is from.
    if any(map(_marks_healthy_by_zeros, train_parts)):
        train_parts = [_drop_healthy_labels(part) for part in train_parts]
        val_parts = [_drop_healthy_labels(part) for part in val_parts]

    train = concatenate_datasets(train_parts)
    # The empty first part gives the validation photos the training labels, in the same order.
    validation = concatenate_datasets([train.take([]), *val_parts])
    if drop_leaks:
        train = _drop_leaks(train, validation)
    if empty := [label for label, count in train.counts().items() if not count]:
        print_note(f"No training photo has the label {format_names(empty)}; add some, or choose labels with --labels")
    return train, validation


def hold_out(dataset: Dataset, share: float, *, seed: int) -> tuple[Dataset, Dataset]:
    """Split a set into photos to train on, and about `share` of every label's photos to validate on.

    A label is on both sides if it has two groups. Unreadable photos stay with the training photos, where
    they are listed later. The second set is empty if nothing can be spared.
    """
    groups, counts = _group_and_count(dataset)
    totals = counts.sum(axis=0)
    val_quota = np.clip(share * totals, np.minimum(1, totals / 2), np.maximum(totals - 1, totals / 2))
    in_val = _assign_groups(counts, np.array([totals - val_quota, val_quota]), seed) == 1
    # Large groups can leave a label on one side only.
    for stratum in np.argsort(totals, kind="stable"):
        for to_val in (False, True):
            if not counts[in_val == to_val, stratum].any():
                group = _choose_group_to_move(counts, in_val, stratum, to_val=to_val)
                if group is not None:
                    in_val[group] = to_val
    return _split_by_group(dataset, groups, in_val)


def make_folds(dataset: Dataset, count: int, *, seed: int) -> list[tuple[Dataset, Dataset]]:
    """Make `count` pairs of training and validation photos. Every readable photo is validated on once."""
    groups, counts = _group_and_count(dataset)
    if not 2 <= count <= len(groups):
        raise DataError(
            f"cannot make {count} folds of {format_count(len(groups), 'independent photo')}; "
            "ask for at least two, and no more than that"
        )
    folds = _assign_groups(counts, np.tile(counts.sum(axis=0) / count, (count, 1)), seed)
    return [_split_by_group(dataset, groups, folds == fold) for fold in range(count)]


def group_rows(rows: Iterable[int], pairs: Iterable[RowPair], reshots: Iterable[RowPair] = ()) -> list[list[int]]:
    """Gather rows into connected groups. The rows of each of `pairs` always share a group.

    Re-shots join groups only up to `MAX_BURST_PHOTOS` or a quarter of the set. Otherwise a time lapse, or leaves
    that all look alike, would chain into one group that no split can divide.
    """
    groups = DisjointSet(rows)
    max_size = max(2, min(MAX_BURST_PHOTOS, len(groups) // 4))
    for first, second in pairs:
        groups.merge(first, second)
    for first, second in reshots:
        if groups.subset_size(first) + groups.subset_size(second) <= max_size:
            groups.merge(first, second)
    return sorted(sorted(group) for group in groups.subsets())


def pair_by_group_name(rows: Iterable[int], group_names: Sequence[str]) -> list[RowPair]:
    """Return pairs that connect the rows with the same name in a set's `--group` column."""
    return pair_by_key((group_names[row], row) for row in rows if group_names[row]) if group_names else []


def find_groups(
    dataset: Dataset, fingerprints: Mapping[int, Fingerprint], duplicates: DuplicatePairs | None = None
) -> list[list[int]]:
    """Gather the rows that have a fingerprint into the groups that a split keeps on one side."""
    rows = list(fingerprints)
    duplicates = duplicates or find_duplicates(fingerprints)
    pairs = [
        *duplicates.copies,
        *duplicates.same_day,
        *pair_by_stem(dataset, rows),
        *pair_by_camera_day(dataset, rows),
        *pair_by_group_name(rows, dataset.groups),
    ]
    return group_rows(rows, pairs, duplicates.reshots)


def _divide_set(splits: Splits, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Return a set's own two parts, or else a hold-out.

    A set that was augmented before it was divided is divided afresh, as it would lose many of its training photos.
    """
    if not splits.val:
        return hold_out(splits.train, share, seed=seed)
    leak_count = len(_find_augmented_leaks(splits.train, splits.val))
    if leak_count <= len(splits.train) * _MAX_LEAKED_SHARE:
        return splits.train, splits.val
    print_note(
        f"By their names, {format_count(leak_count, 'training photo')} are augmented copies of validation photos, "
        "so those two parts are joined and divided again"
    )
    return hold_out(concatenate_datasets([splits.train, splits.val]), share, seed=seed)


def _find_augmented_leaks(train: Dataset, val: Dataset) -> set[int]:
    """Return the rows of the training photos that share a name stem with a validation photo."""
    both = concatenate_datasets([train, val])
    groups = group_rows(range(len(both)), pair_by_stem(both, range(len(both))))
    return {row for group in groups if group[-1] >= len(train) for row in group if row < len(train)}


def _group_and_count(dataset: Dataset) -> tuple[list[list[int]], _StratumCounts]:
    """Group the readable photos, and count each group's photos in every stratum that has any."""
    fingerprints, errors = fingerprint_photos(dataset.photos)
    if not fingerprints:
        raise DataError(f"none of the photos can be read; the first is {errors[0]}")
    rows = list(fingerprints)
    groups = find_groups(dataset, fingerprints)
    strata = np.column_stack([dataset.targets, ~dataset.targets.any(axis=1), np.ones(len(dataset), bool)])
    strata = strata[:, strata[rows].any(axis=0)]
    return groups, np.array([strata[group].sum(axis=0) for group in groups])


def _assign_groups(counts: _StratumCounts, quotas: NDArray[np.floating], seed: int) -> NDArray[np.intp]:
    """Assign each group to a part, so that part `p` gets about `quotas[p, stratum]` photos of each stratum.

    This is greedy iterative stratification: groups with rare labels go first, each to the part where it adds
    least to the squared error. scikit-learn's splitters handle groups or multi-label photos, but not both.
    """
    totals = counts.sum(axis=0)
    rarest_total = np.where(counts > 0, totals, totals.max()).min(axis=1)
    group_sizes = counts[:, -1]
    tie_breaker = np.random.default_rng(seed).permutation(len(counts))
    weights = 1 / (quotas * totals.astype(float) ** 2)
    assigned = np.zeros(quotas.shape)
    parts = np.zeros(len(counts), np.intp)
    for group in np.lexsort((tie_breaker, -group_sizes, rarest_total)):
        costs = (counts[group] * (2 * assigned + counts[group]) * weights).sum(axis=1)
        parts[group] = costs.argmin()
        assigned[parts[group]] += counts[group]
    return parts


def _choose_group_to_move(
    counts: _StratumCounts, in_val: NDArray[np.bool_], stratum: int, *, to_val: bool
) -> int | None:
    """Choose the smallest group of this stratum that the other side can spare without losing a stratum.

    Training must have every label, so it takes a group even if validation cannot spare one.
    """
    on_other_side = in_val != to_val
    has_stratum = counts[:, stratum] > 0
    can_be_spared = ((counts < counts[on_other_side].sum(axis=0)) | (counts == 0)).all(axis=1)
    candidates = on_other_side & has_stratum & can_be_spared
    if not candidates.any():
        if to_val:
            return None
        candidates = has_stratum
    return int(np.flatnonzero(candidates)[counts[candidates, -1].argmin()])


def _split_by_group(
    dataset: Dataset, groups: Sequence[list[int]], in_val: NDArray[np.bool_]
) -> tuple[Dataset, Dataset]:
    is_val_row = np.zeros(len(dataset), bool)
    for group in compress(groups, in_val):
        is_val_row[group] = True
    return dataset.take(np.flatnonzero(~is_val_row)), dataset.take(np.flatnonzero(is_val_row))


def _marks_healthy_by_zeros(dataset: Dataset) -> bool:
    return not dataset.targets.any(axis=1).all() and not any(map(means_healthy, dataset.labels))


def _drop_healthy_labels(dataset: Dataset) -> Dataset:
    columns = [column for column, label in enumerate(dataset.labels) if not means_healthy(label)]
    labels = tuple(dataset.labels[column] for column in columns)
    return replace(dataset, labels=labels, targets=dataset.targets[:, columns], multi_label=True)


def _drop_leaks(train: Dataset, val: Dataset) -> Dataset:
    """Leave out the training photos that have a copy in validation, and say so."""
    augmented = _find_augmented_leaks(train, val)
    kept = drop_copies(train.take([row for row in range(len(train)) if row not in augmented]), [val])
    if not kept:
        raise DataError("every training photo is also a validation photo; validate on other photos")
    if dropped := sorted(set(train.photos) - set(kept.photos)):
        names = format_names((photo.name for photo in dropped), 3)
        print_note(f"Left out {format_count(len(dropped), 'training photo')} with a copy in validation: {names}")
    return kept
