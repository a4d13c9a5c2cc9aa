"""Measures what the bundled models decline, where their heat maps point, and how well a scan finds a disease.

DATA holds the sets beans, coffee, apple and not-leaves.
"""

import argparse
from collections import defaultdict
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
from trainer.evaluation.metrics import Proportion

MOSAIC_WIDTH = 1440
MOSAIC_HEIGHT = 1080
MOSAIC_COLUMNS = 4
MOSAIC_ROWS = 3


def count_true(values: Iterable[bool]) -> Proportion:
    listed = list(values)
    return Proportion(sum(listed), len(listed))


def is_answered(diagnosis: Diagnosis) -> bool:
    return diagnosis.status in ("healthy", "diseased")


def at_most(name: str, count: Proportion, limit: float) -> Target:
    return f"{name}: at most {limit:.1%}", count, count.share <= limit


def at_least(name: str, count: Proportion, limit: float) -> Target:
    return f"{name}: at least {limit:.0%}", count, count.share >= limit


def measure_out_of_distribution(beans: Diagnoser, coffee: Diagnoser, data: Path, part: str, half: int) -> list[Target]:
    """Count the answers to pictures that should be declined: objects, blank frames and other crops."""
    rng = np.random.default_rng(0)
    blanks = [np.full((480, 640, 3), level, np.uint8) for level in (0, 128, 255)]
    blanks += [rng.integers(0, 256, (side, side, 3), np.uint8) for side in (224, 300, 480, 1080)]
    objects = list(find_photos(data / "not-leaves"))[half::2]
    targets = []
    for diagnoser in (beans, coffee):
        for name, pictures, limit in (("Not leaves", objects, 0.02), ("Blank and noise frames", blanks, 0)):
            answered = count_true(is_answered(diagnoser.diagnose(picture)) for picture in pictures)
            targets.append(at_most(f"{name}, answered by {diagnoser.card.crop}", answered, limit))
    for crop in ("apple", "coffee"):
        declined = count_true(not is_answered(beans.diagnose(photo)) for photo in read_part(data / crop, part).photos)
        targets.append(at_least(f"{crop.title()} leaves declined by beans", declined, 0.9))
    return targets


def count_answered_and_wrong(diagnoses: list[Diagnosis], truth: list[str]) -> tuple[Proportion, Proportion]:
    """Count the pictures that were answered, and the wrong answers among those."""
    wrong = count_true(
        (diagnosis.labels or ["healthy"]) != [label]
        for diagnosis, label in zip(diagnoses, truth, strict=True)
        if is_answered(diagnosis)
    )
    return count_true(map(is_answered, diagnoses)), wrong


def measure_camera_changes(beans: Diagnoser, leaves: list[Pixels], truth: list[str]) -> list[Target]:
    """Diagnose the bean photos as they were taken, and as other cameras would have taken them."""
    rng = np.random.default_rng(0)
    answered, wrong = count_answered_and_wrong([beans.diagnose(leaf) for leaf in leaves], truth)
    rows = [("as taken", answered, wrong)]
    all_changed = []
    for name, change in CAMERA_CHANGES.items():
        diagnoses = [beans.diagnose(change(leaf, rng)) for leaf in leaves]
        rows.append((name, *count_answered_and_wrong(diagnoses, truth)))
        all_changed += diagnoses
    changed_answered, changed_wrong = count_answered_and_wrong(all_changed, truth * len(CAMERA_CHANGES))
    print_table(("Bean photos", "Answered", "Wrong, of those"), rows)
    return [
        at_least("Bean photos answered", answered, 0.95),
        at_most("Of those, wrong", wrong, 0.015),
        at_least("Under camera changes, answered", changed_answered, 0.9),
        at_most("Of those, wrong", changed_wrong, 0.03),
    ]


def mosaic(leaves: list[Pixels], rng: np.random.Generator) -> Pixels:
    """Lay out three rows of four leaves, each row and photo of its own size, on a plain ground with uneven margins."""
    frame = np.empty((MOSAIC_HEIGHT, MOSAIC_WIDTH, 3), np.uint8)
    frame[:] = rng.integers(40, 120) * np.array([1.2, 1.0, 0.7])

    def choose_edges(parts: int, length: int) -> list[int]:
        start = rng.integers(0, length // 16)
        end = length - rng.integers(0, length // 16)
        shares = np.cumsum([0, *rng.uniform(0.75, 1.25, parts)])
        return (start + (end - start) * shares / shares[-1]).astype(int).tolist()

    remaining = iter(leaves)
    for top, bottom in pairwise(choose_edges(MOSAIC_ROWS, MOSAIC_HEIGHT)):
        for left, right in pairwise(choose_edges(MOSAIC_COLUMNS, MOSAIC_WIDTH)):
            frame[top:bottom, left:right] = resize(next(remaining), (right - left, bottom - top))
    return frame


def measure_scanning(beans: Diagnoser, leaves: list[Pixels], truth: list[str], count: int) -> list[Target]:
    """Diagnose `count` mosaics with one diseased leaf and as many with none, by a scan and as a whole frame."""
    rng = np.random.default_rng(0)
    is_healthy = np.array(truth) == "healthy"
    methods = {"Scan": Scan(), "Whole frame": None}
    diagnoses: dict[tuple[str, int], list[Diagnosis]] = defaultdict(list)
    for diseased_leaves in (1, 0):
        healthy_leaves = MOSAIC_COLUMNS * MOSAIC_ROWS - diseased_leaves
        for _ in range(count):
            healthy = rng.choice(np.flatnonzero(is_healthy), healthy_leaves, replace=False)
            diseased = rng.choice(np.flatnonzero(~is_healthy), diseased_leaves)
            frame = mosaic([leaves[index] for index in rng.permutation([*healthy, *diseased])], rng)
            for method, scan in methods.items():
                diagnoses[method, diseased_leaves].append(beans.diagnose(frame, scan=scan))
    found = {key: count_true(each.status == "diseased" for each in results) for key, results in diagnoses.items()}
    rows = []
    for method in methods:
        declined = count_true(not is_answered(each) for each in diagnoses[method, 0] + diagnoses[method, 1])
        rows.append((method, found[method, 1], found[method, 0], declined))
    print_table(("Mosaics", "One diseased leaf: found", "All healthy: called diseased", "Declined"), rows)
    return [
        at_least("Scan finds one diseased leaf", found["Scan", 1], 0.9),
        at_most("Scan's false alarms", found["Scan", 0], 0.05),
    ]


def measure_hotspots(coffee: Diagnoser, data: Path, half: int) -> Target:
    photos = masked_photos(data / "coffee/lesions", half=half)
    hits = count_true(masked.hit(coffee.diagnose(masked.photo).hotspot) for masked in photos)
    return at_least("Coffee hotspot within 8 px of a lesion", hits, 0.85)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    parser.add_argument("--beans", default="beans")
    parser.add_argument("--coffee", default="coffee")
    parser.add_argument("--mosaics", type=int, default=200, help="of each kind")
    arguments = parser.parse_args()
    half = 1 if arguments.part == "test" else 0  # The sets without parts are split into alternate photos.
    beans = Diagnoser(arguments.beans)
    coffee = Diagnoser(arguments.coffee)
    photos = read_part(arguments.data / "beans", arguments.part)
    leaves = [read_photo(photo) for photo in photos.photos]
    truth = [photos.labels[index] for index in photos.targets.argmax(axis=1)]
    print_targets(
        [
            *measure_out_of_distribution(beans, coffee, arguments.data, arguments.part, half),
            *measure_camera_changes(beans, leaves, truth),
            measure_hotspots(coffee, arguments.data, half),
            *measure_scanning(beans, leaves, truth, arguments.mosaics),
        ]
    )


if __name__ == "__main__":
    main()
