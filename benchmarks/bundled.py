"""Compares the bundled bean model with its float and unpruned forms, and with a MobileNetV2 converted the stock way."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.conversion import convert_unpruned
from benchmarks.measuring import print_table, print_targets
from benchmarks.stock import convert_run_stock, load_interpreter, predict_labels
from edge.bench import time_interleaved
from edge.config.models import BUNDLED_MODELS_DIR
from edge.vision.runtime import measure_coverage
from trainer.data.dataset import concatenate_datasets
from trainer.data.readers.layout import read_part
from trainer.evaluation.measure import evaluate_model
from trainer.evaluation.metrics import Proportion
from trainer.run import Run

STOCK = "stock int8 MobileNetV2"
OURS = "bundled"
UNPRUNED = "unpruned int8"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the bean set, with val and test parts")
    parser.add_argument("run", type=Path, help="the run that the model was converted from")
    parser.add_argument("baseline", type=Path, help="a mobilenet-v2 run of the same recipe")
    parser.add_argument("--model", type=Path, default=BUNDLED_MODELS_DIR / "beans.tflite")
    arguments = parser.parse_args()
    photos = concatenate_datasets([read_part(arguments.data, "val"), read_part(arguments.data, "test")])
    files = {STOCK: convert_run_stock(Run(arguments.baseline)), OURS: arguments.model.read_bytes()}
    hits = predict_labels(load_interpreter(files[STOCK]), photos.photos) == photos.targets.argmax(axis=1)
    accuracy = {
        STOCK: Proportion(int(hits.sum()), len(hits)),
        OURS: evaluate_model(str(arguments.model), photos).tally.accuracy_count,
    }
    accuracy["float"] = evaluate_model(str(arguments.run), photos).tally.accuracy_count
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "unpruned.tflite")
        convert_unpruned(Run(arguments.run), path, "--force")
        files[UNPRUNED] = path.read_bytes()
        accuracy[UNPRUNED] = evaluate_model(str(path), photos).tally.accuracy_count
    interpreters = {name: load_interpreter(network) for name, network in files.items()}
    ms = time_interleaved({name: interpreter.invoke for name, interpreter in interpreters.items()})

    costs = {name: (f"{ms[name]:.2f}", f"{len(files[name]) // 1000:,}") for name in files}
    print_table(
        ("Model", "Validation and test", "ms", "KB"),
        [(name, accuracy[name], *costs.get(name, ("", ""))) for name in accuracy],
    )
    partitions = measure_coverage(interpreters[OURS]).partitions
    ours = accuracy[OURS]
    photos_lost = accuracy["float"].right - ours.right
    points_lost = (accuracy[UNPRUNED].share - ours.share) * 100
    print_targets(
        [
            ("At least 98% right", ours, ours.share >= 0.98),
            ("At least as accurate as the stock MobileNetV2", accuracy[STOCK], ours.right >= accuracy[STOCK].right),
            ("Three times as fast as it", f"{ms[STOCK] / ms[OURS]:.1f}x", ms[STOCK] >= 3 * ms[OURS]),
            ("One XNNPACK partition", partitions, partitions == 1),
            ("At most 1 MB", f"{len(files[OURS]) // 1000} KB", len(files[OURS]) <= 1_000_000),
            ("Loses at most one photo against float", photos_lost, photos_lost <= 1),
            ("1.5 times as fast as unpruned", f"{ms[UNPRUNED] / ms[OURS]:.1f}x", ms[UNPRUNED] >= 1.5 * ms[OURS]),
            ("Loses at most 0.5 point against unpruned", f"{points_lost:.1f}", points_lost <= 0.5),
        ]
    )


if __name__ == "__main__":
    main()
