"""The bundled bean model beside a stock int8 MobileNetV2 and, given its run, its own float and unpruned forms."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.conversion import convert
from benchmarks.measuring import interleaved, print_table, print_targets
from benchmarks.stock import loaded, stock_mobilenet_v2
from edge.vision.model_file import BUNDLED
from edge.vision.runtime import coverage
from trainer.data.dataset import joined
from trainer.data.reading import read_part
from trainer.evaluate import evaluate
from trainer.run import Run

STOCK, OURS, UNPRUNED = "stock int8 MobileNetV2", "bundled", "unpruned int8"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the bean set, with val and test parts")
    parser.add_argument("--run", type=Path, help="the run that the model was converted from")
    parser.add_argument("--model", type=Path, default=BUNDLED / "beans.tflite")
    arguments = parser.parse_args()
    photos = joined([read_part(arguments.data, "val"), read_part(arguments.data, "test")])
    files = {STOCK: stock_mobilenet_v2(photos.photos, len(photos.labels)), OURS: arguments.model.read_bytes()}
    right = {OURS: evaluate(str(arguments.model), photos).tally.overall}
    if arguments.run:
        right["float"] = evaluate(str(arguments.run), photos).tally.overall
        with tempfile.TemporaryDirectory() as scratch:
            convert(Run(arguments.run), path := Path(scratch, "unpruned.tflite"), "--force")
            files[UNPRUNED], right[UNPRUNED] = path.read_bytes(), evaluate(str(path), photos).tally.overall
    ready = {name: loaded(network) for name, network in files.items()}
    ms = interleaved({name: interpreter.invoke for name, interpreter in ready.items()})

    costs = {name: (f"{ms[name]:.2f}", f"{len(files[name]) // 1000:,}") for name in files}
    rows = [(name, right.get(name, ""), *costs.get(name, ("", ""))) for name in files | right]
    print_table(("Model", "Validation and test", "ms", "KB"), rows)
    partitions = coverage(ready[OURS]).partitions
    targets = [
        ("At least 96% right", right[OURS], right[OURS].share >= 0.96),
        ("One XNNPACK partition", partitions, partitions == 1),
        ("Twice as fast as stock MobileNetV2", f"{ms[STOCK] / ms[OURS]:.1f}x", ms[STOCK] >= 2 * ms[OURS]),
        ("At most 1 MB", f"{len(files[OURS]) // 1000} KB", len(files[OURS]) <= 1_000_000),
    ]
    if arguments.run:
        lost, cost = (
            right["float"].right - right[OURS].right,
            (right[UNPRUNED].share - right[OURS].share) * 100,
        )
        targets += [
            ("Loses at most one photo against float", lost, lost <= 1),
            (
                "1.5 times as fast as unpruned",
                f"{ms[UNPRUNED] / ms[OURS]:.1f}x",
                ms[UNPRUNED] >= 1.5 * ms[OURS],
            ),
            ("Loses at most 0.5 point against unpruned", f"{cost:.1f}", cost <= 0.5),
        ]
    print_targets(targets)


if __name__ == "__main__":
    main()
