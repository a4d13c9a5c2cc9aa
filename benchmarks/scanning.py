"""Measures how well a scan finds a disease in mosaics of twelve photos. DATA is a set such as beans."""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.measuring import Target, at_least, at_most, count_true, print_table, print_targets
from benchmarks.reliability import is_answered
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser, Scan
from trainer.data.readers.layout import read_part

MOSAIC_WIDTH = 1440
MOSAIC_HEIGHT = 1080
MOSAIC_COLUMNS = 4
MOSAIC_ROWS = 3


def make_test_mosaic(leaves: list[Pixels], rng: np.random.Generator) -> Pixels:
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


def measure_scanning(diagnoser: Diagnoser, leaves: list[Pixels], truth: list[str], count: int) -> list[Target]:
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
            frame = make_test_mosaic([leaves[index] for index in rng.permutation([*healthy, *diseased])], rng)
            for method, scan in methods.items():
                diagnoses[method, diseased_leaves].append(diagnoser.diagnose(frame, scan=scan))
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    parser.add_argument("--model", default="beans")
    parser.add_argument("--mosaics", type=int, default=200, help="of each kind")
    arguments = parser.parse_args()
    photos = read_part(arguments.data, arguments.part)
    leaves = [read_photo(photo) for photo in photos.photos]
    truth = [photos.labels[index] for index in photos.targets.argmax(axis=1)]
    print_targets(measure_scanning(Diagnoser(arguments.model), leaves, truth, arguments.mosaics))


if __name__ == "__main__":
    main()
