"""The photos that a split must keep on one side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from trainer.data.overlap import Pair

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
