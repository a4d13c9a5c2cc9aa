"""The bundled bean model beside its float and unpruned forms, and a MobileNetV2 converted the stock way."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.conversion import convert
from benchmarks.measuring import print_table, print_targets
from benchmarks.stock import loaded, stock_run, top_labels
from edge.bench import interleaved
from edge.vision.model_file import BUNDLED
from edge.vision.runtime import coverage
from trainer.data.dataset import concatenate_datasets
from trainer.data.readers.layout import read_part
from trainer.evaluation.evaluate import evaluate
from trainer.evaluation.metrics import Count
from trainer.run import Run

STOCK, OURS, UNPRUNED = "stock int8 MobileNetV2", "bundled", "unpruned int8"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the bean set, with val and test parts")
    parser.add_argument("run", type=Path, help="the run that the model was converted from")
    parser.add_argument("baseline", type=Path, help="a mobilenet-v2 run of the same recipe")
    parser.add_argument("--model", type=Path, default=BUNDLED / "beans.tflite")
    arguments = parser.parse_args()
    photos = concatenate_datasets([read_part(arguments.data, "val"), read_part(arguments.data, "test")])
    files = {STOCK: stock_run(Run(arguments.baseline)), OURS: arguments.model.read_bytes()}
    hits = top_labels(loaded(files[STOCK]), photos.photos) == photos.targets.argmax(axis=1)
    right = {STOCK: Count(int(hits.sum()), len(hits)), OURS: evaluate(str(arguments.model), photos).tally.overall}
    right["float"] = evaluate(str(arguments.run), photos).tally.overall
    with tempfile.TemporaryDirectory() as scratch:
        convert(Run(arguments.run), path := Path(scratch, "unpruned.tflite"), "--force")
        files[UNPRUNED], right[UNPRUNED] = path.read_bytes(), evaluate(str(path), photos).tally.overall
    ready = {name: loaded(network) for name, network in files.items()}
    ms = interleaved({name: interpreter.invoke for name, interpreter in ready.items()})

    costs = {name: (f"{ms[name]:.2f}", f"{len(files[name]) // 1000:,}") for name in files}
    print_table(
        ("Model", "Validation and test", "ms", "KB"),
        [(name, right[name], *costs.get(name, ("", ""))) for name in right],
    )
    partitions, ours = coverage(ready[OURS]).partitions, right[OURS]
    lost, cost = right["float"].right - ours.right, (right[UNPRUNED].share - ours.share) * 100
    print_targets(
        [
            ("At least 98% right", ours, ours.share >= 0.98),
            ("At least as accurate as the stock MobileNetV2", right[STOCK], ours.right >= right[STOCK].right),
            ("Three times as fast as it", f"{ms[STOCK] / ms[OURS]:.1f}x", ms[STOCK] >= 3 * ms[OURS]),
            ("One XNNPACK partition", partitions, partitions == 1),
            ("At most 1 MB", f"{len(files[OURS]) // 1000} KB", len(files[OURS]) <= 1_000_000),
            ("Loses at most one photo against float", lost, lost <= 1),
            ("1.5 times as fast as unpruned", f"{ms[UNPRUNED] / ms[OURS]:.1f}x", ms[UNPRUNED] >= 1.5 * ms[OURS]),
            ("Loses at most 0.5 point against unpruned", f"{cost:.1f}", cost <= 0.5),
        ]
    )


if __name__ == "__main__":
    main()
