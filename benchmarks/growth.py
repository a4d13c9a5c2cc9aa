"""Each command at a usual size and at ten times that, to show that time and memory grow no faster than the job."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import print_table, timed
from edge.config.mqtt import MqttConfig
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from edge.vision.photo import encode_jpeg, read_photo
from tests.broker import Mosquitto, wait_until
from tests.device import store


def drain(folder: Path, count: int) -> tuple[float, None]:
    with closing(Outbox(folder / "state", budget=10**9)) as outbox, Mosquitto(folder) as broker:
        for _ in range(count):
            store(outbox, photo=bytes(50_000), padding="x" * 1200)
        started = time.perf_counter()
        with Publisher("bed-1", MqttConfig(port=broker.port), outbox, print):
            wait_until(lambda: not outbox.queued, timeout=600)
            return time.perf_counter() - started, None


def measure(data: Path, folder: Path, times: int) -> dict[str, tuple[float, float | None]]:
    header, *rows = (data / "train.csv").read_text().splitlines()
    (table := folder / "photos.csv").write_text("\n".join([header, *rows[: 500 * times]]))
    photos, run, model = (table, "--images", data / "images"), folder / "run", folder / "model.tflite"
    leaves = [cv2.resize(read_photo(data / "images" / row.split(",")[0]), (256, 256)) for row in rows[: 12 * times]]
    columns = 4 if times == 1 else 12
    canopy = np.vstack([np.hstack(leaves[at : at + columns]) for at in range(0, len(leaves), columns)])
    (frame := folder / "canopy.jpg").write_bytes(encode_jpeg(canopy))
    return {
        "`inspect`, 500 photos": timed("inspect", *photos),
        "`train`, one epoch of them at 128 px": timed("train", *photos, "--out", run, "--size", 128, "--epochs", 1),
        "`convert` of that run": timed("convert", run, "--out", model, "--force", "--no-fine-tune"),
        "`evaluate` of that model": timed("evaluate", model, *photos),
        "`explain`, 0.8 MP": timed("explain", run, frame, "--method", "gradcam", "--out", folder / "explained"),
        "`diagnose --scan`, 12 leaves": timed("diagnose", frame, "--leaf-size", 256 / len(canopy)),
        "Draining 1,000 diagnoses with photos": drain(folder, 1000 * times),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the apple set: train.csv and images/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        results = [measure(arguments.data, Path(folder), times) for folder, times in ((usual, 1), (large, 10))]
    print_table(
        ("Job", "Usual", "Ten times"),
        [
            (
                job,
                *(
                    f"{seconds:.1f} s" + (f", {peak:,.0f} MB" if peak else "")
                    for seconds, peak in (one[job] for one in results)
                ),
            )
            for job in results[0]
        ],
    )


if __name__ == "__main__":
    main()
