"""Measures retraining for the field: a model of lab photos of apple leaves, given a hundred labels from an orchard.

DATA holds the sets apple, apple-field, apple-lab and not-leaves. Each model is trained and converted with default
settings into WORK, unless it is there already. Every figure is the int8 file's.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import Target, at_least, at_most, count_true, print_table, print_targets, time_command
from benchmarks.reliability import build_model, is_answered, read_apple_close_ups, write_table
from edge.vision.photo import find_photos, read_photo
from edge.vision.selection import order_for_labelling
from leafedge import Diagnoser
from trainer.data.readers.layout import read_part
from trainer.evaluation.metrics import Proportion

LABELS = 100
ROUND_LABELS = (50, 50)
HEALTHY_POOL_SHARE = 0.85
MAX_SECONDS = 600

LabelledRows = Sequence[tuple[Path, str]]


class Score(NamedTuple):
    top_label_right: Proportion
    answered: Proportion
    wrong: Proportion
    not_leaves_answered: Proportion


def score(model: Path, data: Path, part: str) -> Score:
    diagnoser = Diagnoser(model)
    photos = read_part(data / f"apple-field/{part}.csv", part)
    results = [(diagnoser.diagnose(photo), photos.labels_of(row)[0]) for row, photo in enumerate(photos.photos)]
    marks = [(max(each.scores, key=each.scores.get) == truth, is_answered(each)) for each, truth in results]
    objects = list(find_photos(data / "not-leaves"))[part == "test" :: 2]
    return Score(
        count_true(right for right, _ in marks),
        count_true(answered for _, answered in marks),
        count_true(answered and not right for right, answered in marks),
        count_true(is_answered(diagnoser.diagnose(photo)) for photo in objects),
    )


def retrain(work: Path, name: str, labelled: LabelledRows, pool: LabelledRows) -> Path:
    """Return the model of this name. If it is not there, make it from the lab model, and note how long that took."""
    run, file = work / name, work / f"{name}.tflite"
    if not file.exists():
        arguments = [write_table(work / f"{name}.csv", labelled), "--from", work / "apple-lab", "--out", run]
        if pool:
            arguments += ["--unlabelled", write_table(work / f"{name}-pool.csv", [(photo, "") for photo, _ in pool])]
        costs = [] if (run / "model.keras").exists() else [time_command("train", *arguments, cores=2)]
        costs.append(time_command("convert", run, "--out", file, cores=2))
        if len(costs) == 2:
            file.with_suffix(".seconds").write_text(f"{sum(cost.seconds for cost in costs):.0f}")
    return file


def retrain_on_picks(work: Path, pool: LabelledRows) -> Path:
    """Label the photos that the hub would offer first, in rounds, and retrain after each."""
    model = work / "apple-lab.tflite"
    picked: list[int] = []
    for count in ROUND_LABELS:
        diagnoser = Diagnoser(model)
        inferences = [diagnoser.model.infer(read_photo(photo)) for photo, _ in pool]
        picked += order_for_labelling(diagnoser, inferences, picked)[:count]
        rest = [row for index, row in enumerate(pool) if index not in picked]
        model = retrain(work, f"picked-{len(picked)}", [pool[index] for index in picked], rest)
    return model


def make_mostly_healthy(pool: LabelledRows, data: Path, known: LabelledRows) -> LabelledRows:
    """Return a pool of the same size in which most photos are healthy ones from the set apple's training part."""
    train = read_part(data / "apple", "train")
    taken = {photo for photo, _ in known}
    healthy = [photo.resolve() for row, photo in enumerate(train.photos) if train.labels_of(row) in ((), ("healthy",))]
    count = round(HEALTHY_POOL_SHARE * len(pool))
    rows = [(photo, "healthy") for photo in healthy if photo not in taken][:count]
    rows += [row for row in pool if row[1] != "healthy"][: len(pool) - count]
    return [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    photos = read_apple_close_ups(data)
    labelled, pool = photos[:LABELS], photos[LABELS:]
    models = {
        "Lab photos alone": build_model("apple-lab", data, work),
        "100 labels": retrain(work, "no-pool", labelled, []),
        "100 labels, 900 unlabelled": retrain(work, "field", labelled, pool),
        "The same, 85% healthy": retrain(work, "healthy-pool", labelled, make_mostly_healthy(pool, data, labelled)),
        "100 picked in rounds, 800 unlabelled": retrain_on_picks(work, pool),
    }
    scores = {name: score(model, data, arguments.part) for name, model in models.items()}
    header = ("Given", "Top label right", "Answered", "Wrong", "Not leaves answered")
    print_table(header, [(name, *each) for name, each in scores.items()])

    _, no_pool, field, healthy_pool, picked = scores.values()
    gain = picked.top_label_right.share - field.top_label_right.share
    pool_gain = healthy_pool.top_label_right.share - no_pool.top_label_right.share
    targets: list[Target] = [
        at_least("Top label right", field.top_label_right, 0.88),
        at_least("Answered", field.answered, 0.75),
        at_most("Wrong, of all photos", field.wrong, 0.06),
        at_least("Picked photos: top label right", picked.top_label_right, 0.9),
        ("Picked photos beat random ones", f"{100 * gain:+.1f} points", gain > 0),
        ("A healthy pool is no worse than none", f"{100 * pool_gain:+.1f} points", pool_gain >= 0),
    ]
    if (timing := work / "field.seconds").exists():
        seconds = int(timing.read_text())
        targets.append((f"Retraining and conversion under {MAX_SECONDS} s", f"{seconds} s", seconds < MAX_SECONDS))
    print_targets(targets)


if __name__ == "__main__":
    main()
