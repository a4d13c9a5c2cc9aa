"""Runs each command on a usual job and on one ten times as large, to show how time and memory grow."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import Cost, print_table, time_command
from edge.config.mqtt import MqttConfig
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from edge.vision.photo import encode_jpeg, read_photo
from tests.broker import Mosquitto, wait_until
from tests.device import store

LEAF_PIXELS = 256


def time_outbox_drain(folder: Path, count: int) -> Cost:
    """Time publishing `count` queued diagnoses, each with a 50 KB photo, to a local broker."""
    with closing(Outbox(folder / "state", budget=10**9)) as outbox, Mosquitto(folder) as broker:
        for _ in range(count):
            store(outbox, photo=bytes(50_000), padding="x" * 1200)
        started = time.perf_counter()
        with Publisher("bed-1", MqttConfig(port=broker.port), outbox, print):
            wait_until(lambda: not outbox.queued, timeout=600)
            return Cost(time.perf_counter() - started)


def write_canopy(photos: list[Path], columns: int, path: Path) -> int:
    """Write the photos as one grid, and return its number of rows."""
    leaves = [cv2.resize(read_photo(photo), (LEAF_PIXELS, LEAF_PIXELS)) for photo in photos]
    rows = [np.hstack(leaves[start : start + columns]) for start in range(0, len(leaves), columns)]
    path.write_bytes(encode_jpeg(np.vstack(rows)))
    return len(rows)


def measure_jobs(data: Path, folder: Path, scale: int) -> dict[str, Cost]:
    """Run each job at `scale` times its usual size, with `folder` for its files."""
    table = folder / "photos.csv"
    canopy = folder / "canopy.jpg"
    run = folder / "run"
    model = folder / "model.tflite"

    header, *rows = (data / "train.csv").read_text().splitlines()
    table.write_text("\n".join([header, *rows[: 500 * scale]]))
    dataset = (table, "--images", data / "images")
    leaves = [data / "images" / row.split(",")[0] for row in rows[: 12 * scale]]
    canopy_rows = write_canopy(leaves, 4 if scale == 1 else 12, canopy)
    return {
        "`inspect`, 500 photos": time_command("inspect", *dataset),
        "`train`, one epoch of them at 128 px": time_command(
            "train", *dataset, "--out", run, "--size", 128, "--epochs", 1
        ),
        "`convert` of that run": time_command("convert", run, "--out", model, "--force", "--no-fine-tune"),
        "`evaluate` of that model": time_command("evaluate", model, *dataset),
        "`explain`, 0.8 MP": time_command("explain", run, canopy, "--method", "gradcam", "--out", folder / "explained"),
        "`diagnose --scan`, 12 leaves": time_command("diagnose", canopy, "--leaf-size", 1 / canopy_rows),
        "Draining 1,000 diagnoses with photos": time_outbox_drain(folder, 1000 * scale),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the apple set: train.csv and images/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        usual = measure_jobs(arguments.data, Path(folder), 1)
    with tempfile.TemporaryDirectory() as folder:
        large = measure_jobs(arguments.data, Path(folder), 10)
    print_table(("Job", "Usual", "Ten times"), [(job, usual[job], large[job]) for job in usual])


if __name__ == "__main__":
    main()
