"""Stratified, seeded splits that keep copies, bursts and named groups on one side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from edge.errors import DataError
from trainer.data.dataset import Dataset
from trainer.data.duplicates import Pair, matches, survey
from trainer.data.notes import counted

LONGEST_BURST = 50


def linked(rows: Iterable[int], firm: Iterable[Pair], reshots: Iterable[Pair] = ()) -> list[list[int]]:
    """The rows in groups. A `firm` pair always shares one.

    Re-shots join only up to the size of a burst, and a quarter of the set. Otherwise a time lapse, or leaves
    that all look alike, would chain into one group that no split can divide.
    """
    sets = DisjointSet(rows)
    most = max(2, min(LONGEST_BURST, len(sets) // 4))
    for one, other in firm:
        sets.merge(one, other)
    for one, other in reshots:
        if sets.subset_size(one) + sets.subset_size(other) <= most:
            sets.merge(one, other)
    return sorted(sorted(group) for group in sets.subsets())


def named_together(rows: Iterable[int], groups: Sequence[str]) -> list[Pair]:
    """Pairs that join the rows of each group in a set's group column."""
    members = defaultdict(list)
    for row in rows if groups else ():
        members[groups[row]].append(row)
    return [pair for name, rows in members.items() if name for pair in pairwise(rows)]


_Counts = NDArray[np.integer]


def hold_out(dataset: Dataset, share: float, *, seed: int) -> tuple[Dataset, Dataset]:
    """The photos to train on, and about `share` of every label's photos to validate on.

    A label is on both sides if it has two groups. Unreadable photos stay with the training photos, where
    they are listed. The second set is empty if nothing can be spared.
    """
    groups, counts = _groups(dataset)
    totals = counts.sum(axis=0)
    wanted = np.clip(share * totals, np.minimum(1, totals / 2), np.maximum(totals - 1, totals / 2))
    held = _deal(counts, np.array([totals - wanted, wanted]), seed) == 1
    for label in np.argsort(totals, kind="stable"):
        # Large groups can leave a label on one side only. Move the smallest that the other side can spare.
        for side in (False, True):
            if not counts[held == side, label].any():
                spare = (held != side) & (counts[:, label] > 0)
                spare &= ((counts < counts[held != side].sum(axis=0)) | (counts == 0)).all(axis=1)
                if not side and not spare.any():
                    spare = counts[:, label] > 0
                if spare.any():
                    held[np.flatnonzero(spare)[counts[spare, -1].argmin()]] = side
    return _divided(dataset, groups, held)


def make_folds(dataset: Dataset, count: int, *, seed: int) -> list[tuple[Dataset, Dataset]]:
    """`count` pairs of training and validation photos. Every readable photo is validated on once."""
    groups, counts = _groups(dataset)
    if not 2 <= count <= len(groups):
        raise DataError(
            f"cannot make {count} folds of {counted(len(groups), 'independent photo')}; "
            "ask for at least two, and no more than that"
        )
    fold = _deal(counts, np.tile(counts.sum(axis=0) / count, (count, 1)), seed)
    return [_divided(dataset, groups, fold == number) for number in range(count)]


def _groups(dataset: Dataset) -> tuple[list[list[int]], _Counts]:
    """The groups, and how many photos each has of every label, with no label, and in all."""
    prints, faults = survey(dataset.photos)
    if not prints:
        raise DataError(f"none of the photos can be read; the first is {faults[0]}")
    found = matches(prints)
    groups = linked(prints, [*found.copies, *named_together(prints, dataset.groups)], found.reshots)
    strata = np.column_stack([dataset.targets, ~dataset.targets.any(axis=1), np.ones(len(dataset), bool)])
    strata = strata[:, strata[list(prints)].any(axis=0)]
    return groups, np.array([strata[group].sum(axis=0) for group in groups])


def _deal(counts: _Counts, wanted: NDArray[np.floating], seed: int) -> NDArray[np.intp]:
    """A part for each group, so that part `p` gets about `wanted[p, label]` photos of each label.

    scikit-learn's splitters take groups or several labels a photo, but not both. Here, groups with rare
    labels go first, each to the part where it adds least to the squared error of its own labels.
    """
    totals = counts.sum(axis=0)
    chance = np.random.default_rng(seed).permutation(len(counts))
    rarest = np.where(counts > 0, totals, totals.max()).min(axis=1)
    weight = 1 / (wanted * totals.astype(float) ** 2)
    dealt, parts = np.zeros(wanted.shape), np.zeros(len(counts), np.intp)
    for group in np.lexsort((chance, -counts[:, -1], rarest)):
        cost = (counts[group] * (2 * dealt + counts[group]) * weight).sum(axis=1)
        parts[group] = cost.argmin()
        dealt[parts[group]] += counts[group]
    return parts


def _divided(dataset: Dataset, groups: Sequence[list[int]], held: NDArray[np.bool_]) -> tuple[Dataset, Dataset]:
    val = np.zeros(len(dataset), bool)
    val[[row for group in compress(groups, held) for row in group]] = True
    return dataset.take(np.flatnonzero(~val)), dataset.take(np.flatnonzero(val))
