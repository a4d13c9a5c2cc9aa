"""Declining, heat maps and scanning, against their targets. DATA holds beans, coffee, apple and not-leaves."""

import argparse
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.lesions import masked_photos
from benchmarks.measuring import Target, print_table, print_targets
from converter.checks.ood import CAMERA_CHANGES
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels, find_photos, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser, Scan
from trainer.data.readers.layout import read_part
from trainer.evaluation.metrics import Count


def counted(hits: Iterable[bool]) -> Count:
    listed = list(hits)
    return Count(sum(listed), len(listed))


def answered(diagnosis: Diagnosis) -> bool:
    return diagnosis.status in ("healthy", "diseased")


def at_most(name: str, count: Count, limit: float) -> Target:
    return f"{name}: at most {limit:.1%}", count, count.share <= limit


def at_least(name: str, count: Count, limit: float) -> Target:
    return f"{name}: at least {limit:.0%}", count, count.share >= limit


def strangers(beans: Diagnoser, coffee: Diagnoser, data: Path, part: str, half: int) -> list[Target]:
    rng, shape = np.random.default_rng(0), (480, 640, 3)
    blanks = [np.full(shape, level, np.uint8) for level in (0, 128, 255)]
    blanks += [rng.integers(0, 256, (side, side, 3), np.uint8) for side in (224, 300, 480, 1080)]
    objects, targets = list(find_photos(data / "not-leaves"))[half::2], []
    for model in (beans, coffee):
        crop = model.card.crop
        targets.append(
            at_most(f"Not leaves, answered by {crop}", counted(answered(model.diagnose(it)) for it in objects), 0.02)
        )
        targets.append(
            at_most(
                f"Blank and noise frames, answered by {crop}", counted(answered(model.diagnose(it)) for it in blanks), 0
            )
        )
    for crop in ("apple", "coffee"):
        photos = read_part(data / crop, part).photos
        targets.append(
            at_least(
                f"{crop.title()} leaves declined by beans",
                counted(not answered(beans.diagnose(it)) for it in photos),
                0.9,
            )
        )
    return targets


def answers(beans: Diagnoser, leaves: list[Pixels], truth: list[str]) -> list[Target]:
    rng, rows = np.random.default_rng(0), []

    def measure(name: str, pictures: Iterable[Pixels]) -> list[tuple[bool, bool]]:
        said = [beans.diagnose(picture) for picture in pictures]
        results = [
            (answered(one), (one.labels or ["healthy"]) != [label]) for one, label in zip(said, truth, strict=True)
        ]
        rows.append((name, *shares(results)))
        return results

    def shares(results: list[tuple[bool, bool]]) -> tuple[Count, Count]:
        return counted(given for given, _ in results), counted(wrong for given, wrong in results if given)

    plain = shares(measure("as taken", leaves))
    changed = shares(
        [
            one
            for name, change in CAMERA_CHANGES.items()
            for one in measure(name, (change(leaf, rng) for leaf in leaves))
        ]
    )
    print_table(("Bean photos", "Answered", "Wrong, of those"), rows)
    return [
        at_least("Bean photos answered", plain[0], 0.95),
        at_most("Of those, wrong", plain[1], 0.015),
        at_least("Under camera changes, answered", changed[0], 0.9),
        at_most("Of those, wrong", changed[1], 0.03),
    ]


def mosaic(leaves: list[Pixels], rng: np.random.Generator) -> Pixels:
    """Three rows of four, each row and photo of its own size, on a plain ground with uneven margins."""
    frame = np.empty((1080, 1440, 3), np.uint8)
    frame[:] = rng.integers(40, 120) * np.array([1.2, 1.0, 0.7])

    def cuts(parts: int, length: int) -> list[int]:
        start, end = rng.integers(0, length // 16), length - rng.integers(0, length // 16)
        shares = np.cumsum([0, *rng.uniform(0.75, 1.25, parts)])
        return (start + (end - start) * shares / shares[-1]).astype(int).tolist()

    rows, waiting = cuts(3, 1080), iter(leaves)
    for top, bottom in pairwise(rows):
        for left, right in pairwise(cuts(4, 1440)):
            frame[top:bottom, left:right] = resize(next(waiting), (right - left, bottom - top))
    return frame


def mosaics(beans: Diagnoser, leaves: list[Pixels], truth: list[str], count: int) -> list[Target]:
    rng, is_well = np.random.default_rng(0), np.array(truth) == "healthy"
    well, ill = np.flatnonzero(is_well), np.flatnonzero(~is_well)
    said: dict[tuple[str, int], list[Diagnosis]] = {}
    for sick in (1, 0):
        for _ in range(count):
            chosen = rng.permutation([*rng.choice(well, 12 - sick, replace=False), *rng.choice(ill, sick)])
            frame = mosaic([leaves[at] for at in chosen], rng)
            for name, scan in {"Scan": Scan(), "Whole frame": None}.items():
                said.setdefault((name, sick), []).append(beans.diagnose(frame, scan=scan))
    found = {key: counted(one.status == "diseased" for one in results) for key, results in said.items()}
    print_table(
        ("Mosaics", "One diseased leaf: found", "All healthy: called diseased", "Declined"),
        (
            (
                name,
                found[name, 1],
                found[name, 0],
                counted(not answered(one) for sick in (0, 1) for one in said[name, sick]),
            )
            for name in ("Scan", "Whole frame")
        ),
    )
    return [
        at_least("Scan finds one diseased leaf", found["Scan", 1], 0.9),
        at_most("Scan's false alarms", found["Scan", 0], 0.05),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    parser.add_argument("--beans", default="beans")
    parser.add_argument("--coffee", default="coffee")
    parser.add_argument("--mosaics", type=int, default=200, help="of each kind")
    arguments = parser.parse_args()
    data, half = arguments.data, int(arguments.part == "test")
    beans, coffee = Diagnoser(arguments.beans), Diagnoser(arguments.coffee)
    photos = read_part(data / "beans", arguments.part)
    leaves, truth = (
        [read_photo(photo) for photo in photos.photos],
        [photos.labels[at] for at in photos.targets.argmax(axis=1)],
    )
    masks = masked_photos(data / "coffee/lesions", half=half)
    hits = counted(masked.hit(coffee.diagnose(masked.photo).hotspot) for masked in masks)
    print_targets(
        [
            *strangers(beans, coffee, data, arguments.part, half),
            *answers(beans, leaves, truth),
            at_least("Coffee hotspot within 8 px of a lesion", hits, 0.85),
            *mosaics(beans, leaves, truth, arguments.mosaics),
        ]
    )


if __name__ == "__main__":
    main()
