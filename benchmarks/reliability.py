"""Measures how often a model is wrong, and how often it declines, on pictures unlike those that it was trained on.

DATA holds the sets apple, apple-field, apple-lab, beans, blackgram, coffee, not-leaves and tomato. The models that
are not bundled are trained and converted with default settings into WORK, unless they are there already.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

import leafedge
from benchmarks.lesions import read_masked_photos
from benchmarks.measuring import Target, at_least, at_most, count_true, print_table, print_targets
from converter.checks.conditions import FIELD_CONDITIONS, Condition
from edge.config.models import Strictness
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels, find_photos, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser
from trainer.data.readers.layout import read_part, read_unlabelled
from trainer.evaluation.metrics import Proportion

BUNDLED = ("beans", "blackgram", "coffee")
APPLE_CLOSE_UPS = 700
LEFT_OUT = {
    "blackgram-1": ("leaf_crinkle", "powdery_mildew"),
    "blackgram-2": ("anthracnose", "yellow_mosaic"),
    "tomato-1": ("Septoria", "Spider_mites", "Leaf_Mold"),
    "tomato-2": ("Bacterial_spot", "Late_blight", "Leaf_Curl"),
}
"""For each trial of untaught diseases, a part of the name of each label that is left out."""

Example = tuple[Pixels, set[str]]
"""A photo and its diseases."""


def crop_to_aspect(pixels: Pixels, aspect: float) -> Pixels:
    height, width = pixels.shape[:2]
    rows, columns = min(height, round(width / aspect)), min(width, round(height * aspect))
    return pixels[(height - rows) // 2 :, (width - columns) // 2 :][:rows, :columns]


CONDITIONS: dict[str, Condition] = {"unchanged": lambda pixels: pixels, **FIELD_CONDITIONS}
OTHER_FRAMINGS: dict[str, Condition] = {
    "cropped to 16:9": partial(crop_to_aspect, aspect=16 / 9),
    "cropped to 3:4": partial(crop_to_aspect, aspect=3 / 4),
    "squashed to 16:9": lambda pixels: resize(pixels, (pixels.shape[1], pixels.shape[1] * 9 // 16)),
}
"""These cut off lesions or distort the leaf, so they are shown but have no target."""


def read_examples(path: Path, part: str) -> list[Example]:
    photos = read_part(path, part)
    return [
        (read_photo(photo), {label for label in photos.labels_of(row) if "healthy" not in label})
        for row, photo in enumerate(photos.photos)
    ]


def is_answered(diagnosis: Diagnosis) -> bool:
    return diagnosis.status in ("healthy", "diseased")


class Outcomes:
    """What one model said about some labelled photos."""

    def __init__(self, diagnoser: Diagnoser, examples: Iterable[Example]) -> None:
        results = [(diagnoser.diagnose(pixels), diseases) for pixels, diseases in examples]
        given = [(set(diagnosis.labels), diseases) for diagnosis, diseases in results if is_answered(diagnosis)]
        total = len(results)
        self.answered = Proportion(len(given), total)
        self.declined = Proportion(total - len(given), total)
        self.wrong = Proportion(sum(found != diseases for found, diseases in given), total)
        self.swapped = Proportion(sum(bool(found) != bool(diseases) for found, diseases in given), total)
        self.called_healthy = Proportion(sum(not found for found, _ in given), total)
        self.called_diseased = Proportion(sum(bool(found) for found, _ in given), total)
        self.reasons = Counter(diagnosis.reason or diagnosis.status for diagnosis, _ in results)


def read_apple_close_ups(data: Path) -> list[tuple[Path, str]]:
    """Return the field's labelled photos and then its unlabelled ones, each with its true label."""
    with (data / "apple/train.csv").open() as file:
        truth = {row["image"]: row["labels"] for row in csv.DictReader(file)}
    tables = (data / "apple-field/labelled.csv", data / "apple-field/unlabelled.csv")
    return [(photo.resolve(), truth[photo.name]) for table in tables for photo in read_unlabelled(table).photos]


def write_table(path: Path, rows: Iterable[tuple[Path, str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("image", "label"), *rows])
    return path


def build_model(name: str, data: Path, work: Path) -> Path:
    """Return the model file of this name. Train and convert it first if it is not there."""
    run, file = work / name.removesuffix("-pruned"), work / f"{name}.tflite"
    if not (run / "model.keras").exists():
        folder = data / (run.name.rsplit("-", 1)[0] if run.name in LEFT_OUT else run.name)
        if run.name == "apple-close":
            folder = write_table(work / "apple-close.csv", read_apple_close_ups(data)[:APPLE_CLOSE_UPS])
        labels = None
        if left_out := LEFT_OUT.get(run.name):
            labels = [label for label in read_part(folder, "val").labels if not any(part in label for part in left_out)]
        leafedge.train(folder, out=run, labels=labels)
    if not file.exists():
        is_pruned = name.endswith("-pruned")  # It is forced, to see what pruning does to the checks at its worst.
        print(leafedge.convert(run, out=file, prune=0.3 if is_pruned else None, force=is_pruned))
    return file


def measure_lab_to_field(load: Callable[[str], Diagnoser], data: Path, part: str) -> list[Target]:
    outcomes = Outcomes(load("apple-lab"), read_examples(data / f"apple-field/{part}.csv", part))
    print(f"Lab model on orchard close-ups: {dict(outcomes.reasons)}\n")
    return [at_most("Lab model, orchard close-ups: wrong", outcomes.wrong, 0.03)]


def measure_untaught(load: Callable[[str], Diagnoser], data: Path, part: str) -> list[Target]:
    """Show each model the diseases that it lacks. Their training photos are new to it too, so `val` adds those."""
    rows, targets = [], []
    for crop in ("blackgram", "tomato"):
        examples = read_examples(data / crop, part)
        pool = examples if part == "test" else examples + read_examples(data / crop, "train")
        trials = []
        for name in (name for name in LEFT_OUT if name.startswith(crop)):
            diagnoser = load(name)
            known = set(diagnoser.card.task.labels)
            untaught = Outcomes(diagnoser, (example for example in pool if not example[1] <= known))
            own = Outcomes(diagnoser, (example for example in examples if example[1] <= known))
            trials.append(untaught)
            rows.append(
                (crop, ", ".join(LEFT_OUT[name]), untaught.called_healthy, untaught.called_diseased, own.answered)
            )
        total = sum(trial.answered.total for trial in trials)
        healthy = Proportion(sum(trial.called_healthy.right for trial in trials), total)
        misnamed = Proportion(sum(trial.called_diseased.right for trial in trials), total)
        targets.append(at_most(f"Untaught {crop} diseases: called healthy", healthy, 0.05))
        targets.append(at_most(f"Untaught {crop} diseases: given another's name", misnamed, 0.2))
    print_table(("Crop", "Left out", "Called healthy", "Given another's name", "Taught labels answered"), rows)
    return targets


def measure_not_leaves(load: Callable[[str], Diagnoser], names: Sequence[str], data: Path, half: int) -> list[Target]:
    rng = np.random.default_rng(0)
    objects = [(read_photo(photo), set()) for photo in list(find_photos(data / "not-leaves"))[half::2]]
    blanks = [np.full((480, 640, 3), level, np.uint8) for level in (0, 128, 255)]
    blanks += [rng.integers(0, 256, (side, side, 3), np.uint8) for side in (224, 300, 480, 1080)]
    outcomes = {name: Outcomes(load(name), objects) for name in names}
    print_table(
        ("Model", "Not leaves answered", "Said"),
        [(name, each.answered, dict(each.reasons)) for name, each in outcomes.items()],
    )
    worst = max((each.answered for each in outcomes.values()), key=lambda answered: answered.share)
    answered_blanks = count_true(is_answered(load(name).diagnose(blank)) for name in names for blank in blanks)
    return [
        at_most("Not leaves answered, worst model", worst, 0.005),
        at_most("Blank frames answered", answered_blanks, 0),
    ]


def measure_other_crops(beans: Diagnoser, data: Path, part: str) -> list[Target]:
    blackgram = Outcomes(beans, read_examples(data / "blackgram", part))
    apple = Outcomes(beans, read_examples(data / f"apple-field/{part}.csv", part))
    return [
        at_most("Blackgram answered by beans", blackgram.answered, 0.1),
        at_most("Apple answered by beans", apple.answered, 0.03),
    ]


def measure_conditions(name: str, diagnoser: Diagnoser, data: Path, part: str) -> list[Target]:
    examples = read_examples(data / name, part)
    outcomes = {
        condition: Outcomes(diagnoser, ((change(pixels), diseases) for pixels, diseases in examples))
        for condition, change in (CONDITIONS | OTHER_FRAMINGS).items()
    }
    rows = [(condition, each.wrong, each.swapped, each.declined) for condition, each in outcomes.items()]
    print_table((name, "Wrong", "Healthy and diseased swapped", "Declined"), rows)
    swapped = max((outcomes[condition].swapped for condition in CONDITIONS), key=lambda count: count.share)
    declined = max((outcomes[condition].declined for condition in CONDITIONS), key=lambda count: count.share)
    own = outcomes["unchanged"]
    targets = [
        at_most(f"{name}: healthy and diseased swapped, worst case", swapped, 0.02),
        at_most(f"{name}: declined, worst case", declined, 0.2),
        at_least(f"{name}: own photos answered", own.answered, 0.92),
    ]
    if not diagnoser.card.task.multi_label:
        targets.append(at_most(f"{name}: of those, wrong", Proportion(own.wrong.right, own.answered.right), 0.01))
    return targets


def measure_hotspots(coffee: Diagnoser, data: Path, half: int) -> Target:
    photos = read_masked_photos(data / "coffee/lesions", half=half)
    hits = count_true(masked.hit(coffee.diagnose(masked.photo).hotspot) for masked in photos)
    return at_least("Coffee hotspot within 8 px of a lesion", hits, 0.95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    parser.add_argument("--strictness", choices=get_args(Strictness))
    arguments = parser.parse_args()
    data, part = arguments.data, arguments.part
    half = 1 if part == "test" else 0  # The sets without parts are split into alternate photos.

    def load(name: str) -> Diagnoser:
        return Diagnoser(
            name if name in BUNDLED else build_model(name, data, arguments.work), strictness=arguments.strictness
        )

    targets = [
        *measure_lab_to_field(load, data, part),
        *measure_untaught(load, data, part),
        *measure_not_leaves(load, [*BUNDLED, "apple-lab", "tomato", "tomato-pruned", *LEFT_OUT], data, half),
        *measure_other_crops(load("beans"), data, part),
    ]
    for name in BUNDLED:
        targets += measure_conditions(name, load(name), data, part)
    for name in ("tomato", "tomato-pruned"):
        own = Outcomes(load(name), read_examples(data / "tomato", part))
        print(f"{name}, own photos: wrong {own.wrong}\n")
        targets.append(at_least(f"{name}: own photos answered", own.answered, 0.92))
    print_targets([*targets, measure_hotspots(load("coffee"), data, half)])


if __name__ == "__main__":
    main()
