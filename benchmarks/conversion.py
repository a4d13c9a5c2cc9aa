"""`leafedge convert` beside the stock conversion of the same weights, for single-label runs."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table, print_targets
from benchmarks.stock import loaded, stock_file, top_labels, without_normalising
from edge.bench import interleaved
from edge.vision.runtime import coverage
from trainer.data.dataset import Dataset, concatenate_datasets
from trainer.data.readers.layout import read_part
from trainer.networks.keras_file import load_keras
from trainer.run import Run


def convert(run: Run, out: Path, *options: str) -> tuple[dict, float, float]:
    """The report, and the whole process's seconds and peak gigabytes."""
    command = [
        sys.executable,
        "-m",
        "leafedge",
        "convert",
        str(run.folder),
        "--out",
        str(out),
        "--json",
        "--prune",
        "0",
    ]
    started = time.perf_counter()
    process = subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    report = json.loads(process.stdout.read())
    usage = os.wait4(process.pid, 0)[2]
    return report, time.perf_counter() - started, usage.ru_maxrss / 1e6


def measure(run: Run, photos: Dataset, out: Path) -> tuple[list[object], list[tuple[str, object, bool]]]:
    name, model = run.finished().recipe.network, without_normalising(load_keras(run.model))
    report = convert(run, out)[0]
    if not report["written"]:
        sys.exit(f"{name} was refused: {report['failures']}")
    files = {
        "float": stock_file(model),
        "stock": stock_file(model, run.photos("train").sample(200).photos),
        "ours": out.read_bytes(),
    }
    ready = {kind: loaded(network) for kind, network in files.items()}
    answers = {kind: top_labels(interpreter, photos.photos) for kind, interpreter in ready.items()}
    truth = photos.relabelled(run.settings().task.labels).targets.argmax(axis=1)
    right = {kind: int((said == truth).sum()) for kind, said in answers.items()}
    same = {kind: float(np.mean(said == answers["float"])) for kind, said in answers.items()}
    ms = interleaved({kind: interpreter.invoke for kind, interpreter in ready.items()}, rounds=15)
    parts = {kind: coverage(interpreter).partitions for kind, interpreter in ready.items()}
    lost = (right["float"] - right["ours"]) / len(photos) * 100

    targets = [
        (f"{name}: loses at most 1 point", f"{lost:.1f}", lost <= 1),
        (f"{name}: at least 98.5% of answers the same", f"{same['ours']:.2%}", same["ours"] >= 0.985),
        (
            f"{name}: one partition, faster than float",
            f"{ms['float'] / ms['ours']:.1f}x",
            parts["ours"] == 1 and ms["ours"] < ms["float"],
        ),
    ]
    if "v3" in name:
        targets.append(
            (
                f"{name}: 3 times as fast as stock",
                f"{ms['stock'] / ms['ours']:.1f}x",
                ms["stock"] >= 3 * ms["ours"],
            )
        )
    if "mobilenet" in name:
        cost = convert(run, out.with_stem("rounded"), "--no-fine-tune")[1:]
        targets.append(
            (
                f"{name}: converts in 60 s and 3 GB",
                "{:.0f} s, {:.1f} GB".format(*cost),
                cost[0] < 60 and cost[1] < 3,
            )
        )
    row = [
        name + " (fine-tuned)" * report["fine_tuned"],
        " / ".join(str(count) for count in right.values()),
        f"{same['stock']:.1%} / {same['ours']:.1%}",
        " / ".join(f"{value:.2f}" for value in ms.values()),
        f"{parts['stock']} / {parts['ours']}",
        f"{len(files['stock']) // 1000:,} / {len(files['ours']) // 1000:,}",
    ]
    return row, targets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a set with val and test parts")
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder to keep the converted files in")
    arguments = parser.parse_args()
    photos = concatenate_datasets([read_part(arguments.data, "val"), read_part(arguments.data, "test")])
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        results = []
        for run in arguments.runs:
            results.append(measure(Run(run), photos, folder / f"{run.name}.tflite"))
            print(*results[-1], file=sys.stderr, flush=True)
    header = (
        "Network",
        f"Right of {len(photos)}: float / stock / ours",
        "Same as float: stock / ours",
        "ms: float / stock / ours",
        "Partitions: stock / ours",
        "KB: stock / ours",
    )
    print_table(header, (row for row, _ in results))
    print_targets(target for _, targets in results for target in targets)


if __name__ == "__main__":
    main()
