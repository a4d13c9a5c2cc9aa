"""Checks that every diagnosis reaches a subscriber through kills and restarts, a month offline and a full disk."""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.measuring import Target, print_targets
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.mqtt import MqttConfig
from edge.daemon.alerts import DAY_SECONDS
from edge.outbox.publisher import Publisher
from edge.vision.photo import read_photo
from edge.vision.resize import resize
from tests.broker import Message, Mosquitto, Subscriber, wait_until
from tests.device import LeafedgeProcess, leaf_jpeg
from tests.season import open_recorder

DIAGNOSES = "leafedge/+/diagnosis"


def start_daemon(folder: Path, port: int, state: Path) -> LeafedgeProcess:
    (folder / "device.yaml").write_text(
        "device: bed-1\nmodel: simulated\ncamera: {type: folder, path: photos}\n"
        f"interval: 0\nstate_dir: {state}\nmqtt: {{port: {port}}}\n"
    )
    return LeafedgeProcess("run", "--config", folder / "device.yaml")


def add_photos(folder: Path, numbers: range) -> None:
    (folder / "photos").mkdir(exist_ok=True)
    photos = [leaf_jpeg(), leaf_jpeg("bean_rust")]
    for number in numbers:
        (folder / f"photos/{number}.jpg").write_bytes(photos[number // 100 % 2] + b"%d" % number)


def read_sources(reader: Subscriber) -> set[str]:
    return {diagnosis["source"] for diagnosis in reader.diagnoses(0)}


def count_arrivals(reader: Subscriber, count: int) -> tuple[int, int, int]:
    """Count the different photos, the different ids and the repeats, once all have come or no more are coming."""
    with suppress(AssertionError):
        while len(reader.diagnoses(0)) < count:
            reader.wait_for("diagnosis", len(reader.received("diagnosis")) + 1)
            time.sleep(1)
    distinct = reader.diagnoses(0)
    return len(read_sources(reader)), len(distinct), len(reader.received("diagnosis")) - len(distinct)


def run_kills(folder: Path, count: int) -> list[Target]:
    """Kill the daemon and restart the broker at random. The broker stops cleanly, or it would lose what it holds."""
    add_photos(folder, range(count))
    victims = ["daemon"] * 50 + ["broker"] * 20
    rng = random.Random(0)
    rng.shuffle(victims)
    settings = f"persistence true\npersistence_location {folder}/"
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder, settings=settings))
        reader = stack.enter_context(Subscriber(broker.port, DIAGNOSES, session="reader"))
        daemon = stack.enter_context(start_daemon(folder, broker.port, folder / "state"))
        for victim in victims:
            reader.wait_for("diagnosis", len(reader.messages) + rng.randrange(20, count // 100))
            if victim == "daemon":
                daemon.wait(signal.SIGKILL)
                daemon = stack.enter_context(start_daemon(folder, broker.port, folder / "state"))
            else:
                broker.stop(signal.SIGTERM)
                broker.start()
        photos, ids, repeats = count_arrivals(reader, count)
    measured = f"{photos:,} photos, {ids:,} ids, {repeats} repeats"
    return [(f"{count:,} diagnoses through 50 kills and 20 broker restarts", measured, photos == ids == count)]


def run_month_offline(folder: Path, photo: Path) -> list[Target]:
    config = DeviceConfig(device="bed-1", camera=SimulatedConfig(), state_dir=folder)
    frame = resize(read_photo(photo), (1920, 1080))
    count = int(30 * DAY_SECONDS / config.interval)
    written_before = bytes_written()
    with open_recorder(config) as (outbox, record):
        for _ in range(count):
            record(frame)
        written = bytes_written() - written_before
        size = sum(path.stat().st_size for path in folder.glob("outbox*"))
        with Mosquitto(folder) as broker, Subscriber(broker.port, DIAGNOSES) as reader:
            started = time.perf_counter()
            with Publisher("bed-1", MqttConfig(port=broker.port), outbox, print):
                reader.wait_for("diagnosis", count)
                diagnosed = time.perf_counter() - started
                wait_until(lambda: not outbox.queued, timeout=600)
            drained = time.perf_counter() - started
            arrived = len(reader.diagnoses(0))
        kept = count - outbox.state.dropped_photos
    return [
        ("A month offline: every diagnosis", f"{arrived:,} of {count:,}, in {diagnosed:.1f} s", arrived == count),
        ("Within outbox_mb: 500", f"{size / 1e6:.0f} MB; {kept:,} photos, sent by {drained:.0f} s", size < 550e6),
        ("Written to the card", f"{written / 30e6:.0f} MB a day", True),
    ]


def bytes_written() -> int:
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


def read_outbox_fault(health: Message) -> str:
    return health.json()["faults"].get("outbox", "none")


def run_full_disk(folder: Path) -> list[Target]:
    disk = folder / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=50m", "leafedge", disk], check=True)
    with ExitStack() as stack:
        stack.callback(subprocess.run, ["umount", disk])
        broker = stack.enter_context(Mosquitto(folder))
        reader = stack.enter_context(Subscriber(broker.port))

        def wait_for_fault(words: str) -> str:
            return read_outbox_fault(reader.latest("health", lambda health: words in read_outbox_fault(health)))

        with start_daemon(folder, broker.port, disk / "state") as daemon:
            add_photos(folder, range(20))
            reader.diagnoses(20)
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(60 << 20))
            add_photos(folder, range(20, 200))
            fault = wait_for_fault("no writes")
            count_arrivals(reader, 200)
            daemon.wait(signal.SIGKILL)
        with start_daemon(folder, broker.port, disk / "state"):  # A start on the full disk, and then room again.
            add_photos(folder, range(200, 300))
            wait_until(lambda: "299.jpg" in read_sources(reader))
            (disk / "filler").unlink()
            wait_for_fault("none")
            photos = len(read_sources(reader))
    return [("A full disk", f"{photos} of 300 photos arrived; it said {fault!r}", photos == 300)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a field photo of 2 megapixels or more, for the month's frames")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--only", choices=["kills", "month", "disk"], help="the disk needs root, to mount a small one")
    arguments = parser.parse_args()
    trials = {
        "kills": lambda folder: run_kills(folder, arguments.count),
        "month": lambda folder: run_month_offline(folder, arguments.photo),
    }
    if os.geteuid() == 0:
        trials["disk"] = run_full_disk
    for name, trial in trials.items():
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                print_targets(trial(Path(folder)))


if __name__ == "__main__":
    main()
