"""Measures the default `diagnose` on frames of many leaves: mosaics of close-ups, and real orchard canopies.

DATA holds the sets apple, apple-field, beans, blackgram and orchard. The apple model is trained and converted with
default settings into WORK, unless it is there already.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.measuring import Target, at_least, at_most, count_true, print_table, print_targets
from benchmarks.reliability import build_model
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels, find_photos, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser
from trainer.data.readers.layout import read_part

TIMING_SCRIPT = """
import json, sys, time, cv2, numpy
from leafedge import Diagnoser, Scan
cv2.setNumThreads(1)
diagnoser, frames, times = Diagnoser("beans"), numpy.load(sys.argv[1]), []
for frame in [frames[0], *frames]:
    started = time.process_time()
    diagnoser.diagnose(frame, scan=Scan())
    times.append(time.process_time() - started)
print(json.dumps(times[1:]))
"""
LEAVES_PER_MOSAIC = 12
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


def read_leaves(data: Path, part: str) -> tuple[list[Pixels], list[Pixels]]:
    """Return a set's healthy photos and its diseased ones."""
    photos = read_part(data, part)
    leaves = [(read_photo(photo), "healthy" in photos.labels_of(row)) for row, photo in enumerate(photos.photos)]
    return [leaf for leaf, healthy in leaves if healthy], [leaf for leaf, healthy in leaves if not healthy]


def draw_mosaic(pool: list[Pixels], added: list[Pixels], rng: np.random.Generator) -> Pixels:
    leaves = added + [pool[index] for index in rng.choice(len(pool), LEAVES_PER_MOSAIC - len(added), replace=False)]
    return make_test_mosaic([leaves[index] for index in rng.permutation(len(leaves))], rng)


def count_answers(diagnoses: Iterable[Diagnosis]) -> dict[str, int]:
    return dict(Counter(each.reason or each.status for each in diagnoses).most_common())


def measure_mosaics(crop: str, data: Path, part: str, count: int) -> list[Target]:
    """Diagnose `count` mosaics with one diseased leaf, as many with none, and some of another crop."""
    diagnoser = Diagnoser(crop)
    healthy, diseased = read_leaves(data / crop, part)
    apple_healthy, apple_diseased = read_leaves(data / f"apple-field/{part}.csv", part)
    rng = np.random.default_rng(0)
    kinds = {
        "One diseased leaf": (draw_mosaic(healthy, [diseased[row % len(diseased)]], rng) for row in range(count)),
        "All healthy": (draw_mosaic(healthy, [], rng) for _ in range(count)),
        "All diseased": (draw_mosaic(diseased, [], rng) for _ in range(count // 5)),
        "Apple leaves": (draw_mosaic(apple_healthy + apple_diseased, [], rng) for _ in range(count // 5)),
    }
    diagnoses = {kind: [diagnoser.diagnose(frame) for frame in frames] for kind, frames in kinds.items()}
    print_table((f"Mosaics, by {crop}", "Said"), [(kind, count_answers(each)) for kind, each in diagnoses.items()])
    found = {kind: count_true(each.status == "diseased" for each in results) for kind, results in diagnoses.items()}
    return [
        at_least(f"{crop}: one diseased leaf found", found["One diseased leaf"], 0.93),
        at_most(f"{crop}: all healthy called diseased", found["All healthy"], 0.03),
    ]


def measure_orchard(model: Path, folder: Path) -> list[Target]:
    diagnoser = Diagnoser(model)
    settings = {"default": {}, "--scan": {"scan": True}, "--no-scan": {"scan": False}}
    photos = list(find_photos(folder))
    diagnoses = {name: [diagnoser.diagnose(photo, **scan) for photo in photos] for name, scan in settings.items()}
    print_table(("Orchard", "Said"), [(name, count_answers(each)) for name, each in diagnoses.items()])
    return [
        at_most(f"Orchard called diseased, {name}", count_true(each.status == "diseased" for each in results), 0.03)
        for name, results in diagnoses.items()
    ]


def compare_speed(old: Path, data: Path, part: str) -> Target:
    """Time a 1080p scan here and in the checkout `old`, in turns. Half the frames have a diseased leaf."""
    healthy, diseased = read_leaves(data / "beans", part)
    rng = np.random.default_rng(0)
    frames = [resize(draw_mosaic(healthy, diseased[row : row + row % 2], rng), (1920, 1080)) for row in range(16)]
    times: dict[Path, list[list[float]]] = {old: [], Path(__file__).parents[1]: []}
    with tempfile.TemporaryDirectory() as scratch:
        np.save(f"{scratch}/frames.npy", frames)
        for checkout in [*times] * 3:
            command = [sys.executable, "-c", TIMING_SCRIPT, f"{scratch}/frames.npy"]
            times[checkout].append(json.loads(subprocess.check_output(command, cwd=checkout)))
    before, now = (1000 * np.min(rounds, axis=0).mean() for rounds in times.values())
    measured = f"{before / now:.1f}x ({now:.1f} ms, {before:.1f} ms)"
    return "A scan of 12 leaves: 4 times the old code's speed", measured, before >= 4 * now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    parser.add_argument("--mosaics", type=int, default=200, help="of each kind")
    parser.add_argument("--old", type=Path, help="a checkout of an earlier release, to time beside this one")
    arguments = parser.parse_args()
    data, part = arguments.data, arguments.part
    targets = [
        *measure_mosaics("beans", data, part, arguments.mosaics),
        *measure_mosaics("blackgram", data, part, arguments.mosaics),
        *measure_orchard(build_model("apple-close", data, arguments.work), data / "orchard" / part),
    ]
    print_targets([*targets, compare_speed(arguments.old, data, part)] if arguments.old else targets)


if __name__ == "__main__":
    main()
