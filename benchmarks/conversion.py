"""Compares `leafedge convert` with TensorFlow's converter and `ai-edge-quantizer`, for single-label runs."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import Target, print_table, print_targets
from benchmarks.stock import (
    CALIBRATION_PHOTOS,
    convert_stock,
    convert_with_quantizer,
    fold_normalisation,
    load_interpreter,
    predict_labels,
)
from edge.bench import time_interleaved
from edge.vision.framing import Framing
from edge.vision.runtime import measure_coverage
from trainer.data.dataset import Dataset, concatenate_datasets
from trainer.data.readers.layout import read_part
from trainer.networks.keras_file import get_input_size, load_keras
from trainer.run import Run


class TimedConversion(NamedTuple):
    report: dict
    seconds: float
    peak_gb: float


def convert_unpruned(run: Run, out: Path, *options: str) -> TimedConversion:
    """Run `leafedge convert` as a process of its own, so that its time and memory include starting TensorFlow."""
    command = [sys.executable, "-m", "leafedge", "convert", str(run.folder), "--out", str(out)]
    command += ["--json", "--prune", "0", *options]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    report = json.loads(process.stdout.read())
    _, _, usage = os.wait4(process.pid, 0)
    return TimedConversion(report, time.perf_counter() - started, usage.ru_maxrss / 1e6)


def measure(run: Run, photos: Dataset, out: Path) -> tuple[list[list[object]], list[Target]]:
    """Convert one run in each way, and return its rows of the table and its targets."""
    recipe = run.read_finished_settings().recipe
    name = recipe.network
    model = fold_normalisation(load_keras(run.model))
    report, seconds, peak_gb = convert_unpruned(run, out)
    if not report["written"]:
        sys.exit(f"{name} was refused: {report['failures']}")
    calibration = run.read_photos("train").sample(CALIBRATION_PHOTOS).photos
    float_network = convert_stock(model)
    files = {
        "float": float_network,
        "stock": convert_stock(model, calibration, recipe.fit),
        "ai-edge-quantizer": convert_with_quantizer(
            float_network, calibration, Framing(get_input_size(model), recipe.fit)
        ),
        "ours": out.read_bytes(),
    }
    interpreters = {kind: load_interpreter(network) for kind, network in files.items()}
    predictions = {
        kind: predict_labels(interpreter, photos.photos, recipe.fit) for kind, interpreter in interpreters.items()
    }
    truth = photos.relabel(run.read_settings().task.labels).targets.argmax(axis=1)
    correct = {kind: int((predicted == truth).sum()) for kind, predicted in predictions.items()}
    agreement = {kind: float(np.mean(predicted == predictions["float"])) for kind, predicted in predictions.items()}
    ms = time_interleaved({kind: interpreter.invoke for kind, interpreter in interpreters.items()}, rounds=15)
    partitions = {kind: measure_coverage(interpreter).partitions for kind, interpreter in interpreters.items()}
    points_lost = (correct["float"] - correct["ours"]) / len(photos) * 100

    targets: list[Target] = [
        (f"{name}: loses at most 1 point", f"{points_lost:.1f}", points_lost <= 1),
        (f"{name}: at least 98.5% of answers the same", f"{agreement['ours']:.2%}", agreement["ours"] >= 0.985),
        (
            f"{name}: one partition, faster than float",
            f"{ms['float'] / ms['ours']:.1f}x",
            partitions["ours"] == 1 and ms["ours"] < ms["float"],
        ),
    ]
    if "v3" in name:
        speedup = ms["stock"] / ms["ours"]
        targets.append((f"{name}: 3 times as fast as stock", f"{speedup:.1f}x", speedup >= 3))
    if "mobilenet" in name:
        if report["fine_tuned"]:
            _, seconds, peak_gb = convert_unpruned(run, out.with_stem("rounded"), "--no-fine-tune")
        cost = f"{seconds:.0f} s, {peak_gb:.1f} GB"
        targets.append((f"{name}: converts in 60 s and 3 GB", cost, seconds < 60 and peak_gb < 3))
    rows: list[list[object]] = [
        [
            name,
            "ours, fine-tuned" if kind == "ours" and report["fine_tuned"] else kind,
            correct[kind],
            f"{agreement[kind]:.1%}",
            f"{ms[kind]:.2f}",
            partitions[kind],
            f"{len(network) // 1000:,}",
        ]
        for kind, network in files.items()
    ]
    return rows, targets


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
    header = ("Network", "File", f"Right of {len(photos)}", "Same answer as float", "ms", "XNNPACK partitions", "KB")
    print_table(header, (row for rows, _ in results for row in rows))
    print_targets(target for _, targets in results for target in targets)


if __name__ == "__main__":
    main()
