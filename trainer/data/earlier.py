"""Joining new photos with those of the run that `train --from` continues.

A fixed camera's frames all look alike, so no photo is replaced or left out for its looks: only the very same photo is.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import PhotoError
from edge.system.parallel import prefetch_map
from edge.vision.framing import Framing
from trainer.data.cache import list_possible_copies
from trainer.data.dataset import (
    Dataset,
    Splits,
    compact_label,
    concatenate_datasets,
    format_count,
    format_names,
    print_note,
)
from trainer.data.duplicates import fingerprint_photos, read_day
from trainer.data.healthy import means_healthy
from trainer.data.split import find_groups, hold_out, join_parts
from trainer.progress import track_progress


@dataclass(frozen=True)
class EarlierPhotos:
    """The small copies of a run's photos."""

    train: Dataset
    val: Dataset
    framing: Framing
    """The framing for which the copies were made."""
    sources: Mapping[Path, str]
    """The path of each copy's original, whose name may tell its camera and its day."""


def continue_split(
    earlier: EarlierPhotos, sets: Sequence[Splits], val: Dataset | None, *, share: float, seed: int
) -> tuple[Dataset, Dataset]:
    """Return the photos to train on and to validate on, with the earlier run's labels first.

    An earlier photo stays on its side. If it is given again, the given file and labels take the place of its copy.
    New photos are divided as `split_train_val` divides them, but held-out ones follow their earlier relatives.
    """
    given = [(splits.train, "train" if val or splits.val else "undivided") for splits in sets]
    given += [(part, "val") for part in ([val] if val else [splits.val for splits in sets]) if part]
    old = concatenate_datasets([earlier.train, earlier.val])
    old_in_val = np.arange(len(old)) >= len(earlier.train)
    old_rows_by_digest = _index_copies(old)

    parts = [old]
    in_val = [old_in_val]
    is_movable = [np.zeros(len(old), bool)]
    replaced: set[int] = set()

    def add(part: Dataset, to_val: bool | NDArray[np.bool_], *, movable: bool = False) -> None:
        parts.append(part)
        in_val.append(np.broadcast_to(to_val, len(part)))
        is_movable.append(np.full(len(part), movable))

    for dataset, side in given:
        matches = _match_identical(dataset, old_rows_by_digest, earlier.framing)
        again = [row for row, old_rows in matches.items() if old_rows]
        _report_given_again(dataset, old, {row: matches[row] for row in again})
        replaced.update(old_row for row in again for old_row in matches[row])
        add(dataset.take(again), np.array([old_in_val[matches[row]].all() for row in again], bool))
        new = dataset.take([row for row, old_rows in matches.items() if not old_rows])
        if side == "undivided" and new:
            for part, to_val in zip(hold_out(new, share, seed=seed), (False, True), strict=True):
                add(part, to_val, movable=True)
        else:
            add(new, side == "val")

    is_kept = np.ones(sum(map(len, parts)), bool)
    is_kept[list(replaced)] = False
    sides = _follow_relatives(
        concatenate_datasets(parts), np.concatenate(in_val), np.concatenate(is_movable), is_kept, earlier.sources
    )
    # The parts stay apart until the end, because each has its own way of marking healthy photos.
    train_parts, val_parts = [], []
    starts = np.cumsum([0, *map(len, parts)])
    for part, start in zip(parts, starts, strict=False):
        rows = slice(start, start + len(part))
        train_parts.append(part.take(np.flatnonzero(is_kept[rows] & ~sides[rows])))
        val_parts.append(part.take(np.flatnonzero(is_kept[rows] & sides[rows])))
    return join_parts(train_parts, val_parts)


def _index_copies(old: Dataset) -> dict[bytes, list[int]]:
    rows_by_digest: dict[bytes, list[int]] = {}
    for row, copy in enumerate(old.photos):
        if copy.is_file():  # A copy that is gone is named when training reads it.
            rows_by_digest.setdefault(hashlib.sha256(copy.read_bytes()).digest(), []).append(row)
    return rows_by_digest


def _match_identical(dataset: Dataset, old_rows: Mapping[bytes, list[int]], framing: Framing) -> dict[int, list[int]]:
    """Return, for each readable photo, the rows of the earlier copies that were made from it. Name the other photos.

    The copies are made again and compared byte for byte, so this works even if the originals have moved or are gone.
    """
    results = prefetch_map(partial(_digest_copies, framing=framing), dataset.photos, chunk=8)
    matches = {}
    for row, digests in enumerate(track_progress(results, len(dataset), "Matching photos")):
        if isinstance(digests, PhotoError):
            print_note(f"Left out {digests}")
        else:
            matches[row] = [old_row for digest in digests for old_row in old_rows.get(digest, ())]
    return matches


def _digest_copies(photo: Path, framing: Framing) -> list[bytes] | PhotoError:
    try:
        return [hashlib.sha256(content).digest() for content in list_possible_copies(photo, framing)]
    except PhotoError as error:
        return error


def _report_given_again(dataset: Dataset, old: Dataset, matches: Mapping[int, Sequence[int]]) -> None:
    corrected = [
        row
        for row, old_rows in matches.items()
        if any(_list_diseases(old, old_row) != _list_diseases(dataset, row) for old_row in old_rows)
    ]
    if same_count := len(matches) - len(corrected):
        print_note(f"The earlier run already has {same_count:,} of these photos; each is used once, on the same side")
    if corrected:
        names = format_names(dataset.photos[row].name for row in corrected)
        print_note(f"New labels replace the earlier run's for {format_count(len(corrected))}: {names}")


def _follow_relatives(
    dataset: Dataset,
    in_val: NDArray[np.bool_],
    is_movable: NDArray[np.bool_],
    is_kept: NDArray[np.bool_],
    sources: Mapping[Path, str],
) -> NDArray[np.bool_]:
    """Move held-out photos to the side of the earlier photos of their group, and return which photos validate.

    A group goes to validation only if training loses little by it: it has no training photo, no new label, and no more
    new photos than earlier ones. Any group that is left on both sides is reported.
    """
    originals = replace(dataset, photos=tuple(Path(sources.get(photo, photo)) for photo in dataset.photos))
    fingerprints, _ = fingerprint_photos(dataset.photos)
    for row, fingerprint in fingerprints.items():
        if dataset.photos[row] in sources:
            fingerprints[row] = replace(fingerprint, day=read_day(originals.photos[row]) or fingerprint.day)

    in_val = in_val.copy()
    look_alikes = []
    for group in find_groups(originals, {row: value for row, value in fingerprints.items() if is_kept[row]}):
        movable = [row for row in group if is_movable[row]]
        fixed = [row for row in group if not is_movable[row]]
        if movable and fixed:
            has_new_label = {_list_diseases(dataset, row) for row in movable} - {
                _list_diseases(dataset, row) for row in fixed
            }
            in_val[movable] = in_val[fixed].all() and len(movable) <= len(fixed) and not has_new_label
        if not in_val[group].all() and any(dataset.photos[row] not in sources for row in group):
            look_alikes += [originals.photos[row].name for row in group if in_val[row]]
    if look_alikes:
        print_note(
            f"Validation may flatter, as training has photos that look like {format_count(len(look_alikes))} of it "
            f"({format_names(look_alikes, 3)}). All are kept"
        )
    return in_val


def _list_diseases(dataset: Dataset, row: int) -> frozenset[str]:
    return frozenset(compact_label(label) for label in dataset.labels_of(row) if not means_healthy(label))
