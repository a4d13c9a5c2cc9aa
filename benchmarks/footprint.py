"""Measures the memory of all the daemon's processes over many 1080p frames, and their CPU use between pictures."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2

from benchmarks.measuring import print_table, print_targets
from edge.mqtt.topics import split_id
from tests.broker import Mosquitto, Subscriber
from tests.device import LeafedgeProcess
from tests.fakes.hardware import SITE

_CLIP_FRAMES = 120


class MemoryRow(NamedTuple):
    """The memory during one tenth of the run."""

    last_frame: int
    median_mb: float
    peak_mb: float
    final_pss_mb: float


def list_processes(pid: int) -> list[Path]:
    """Return the /proc folders of a process and of its children."""
    children = [
        child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return [Path(f"/proc/{one}") for one in (pid, *children)]


def shared_megabytes(pid: int) -> float:
    """Return the kernel's PSS, which divides a library's pages among all processes that map it, this one included."""
    lines = [line.split() for one in list_processes(pid) for line in (one / "smaps_rollup").read_text().splitlines()]
    return sum(int(words[1]) for words in lines if words[0] == "Pss:") * 1024 / 1e6


def unshared_megabytes(pid: int) -> float:
    """Return PSS as it would be with no other program running: each mapped file's pages count once, and in full."""
    private = 0
    files = {}
    for process in list_processes(pid):
        for words in map(str.split, (process / "smaps").read_text().splitlines()):
            if not words[0].endswith(":"):  # A mapping's first line: address, mode, offset, device, inode and path.
                mapping = (words[2], *words[4:]) if words[4] != "0" else None
            elif words[0] == "Rss:":
                resident = int(words[1])
            elif words[0] == "Anonymous:":
                private += int(words[1])
                files[mapping] = max(files.get(mapping, 0), resident - int(words[1]))
    return (private + sum(files.values())) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    """Return the user and system time of the processes, with that of their children that have ended."""
    fields = [(one / "stat").read_text().rpartition(") ")[2].split() for one in list_processes(pid)]
    return sum(int(ticks) for one in fields for ticks in one[11:15]) / os.sysconf("SC_CLK_TCK")


def prepare_camera(kind: str, folder: Path, photo: Path, frames: int) -> str:
    """Write the files that a camera of this kind reads, and return the config's `camera` section."""
    if kind == "picamera2":
        (folder / "script").write_text("{}")
        os.environ.update(PYTHONPATH=str(SITE), FAKE_HARDWARE=str(folder))
        return "{type: picamera2, size: [1920, 1080]}"
    frame = cv2.resize(cv2.imread(str(photo)), (1920, 1080))
    if kind == "folder":
        jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
        (folder / "photos").mkdir()
        for number in range(frames + _CLIP_FRAMES):
            (folder / f"photos/{number}.jpg").write_bytes(jpeg + b"%d" % number)  # A copy would count once.
        return "{type: folder, path: photos}"
    writer = cv2.VideoWriter(str(folder / "clip.ts"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (1920, 1080))
    for _ in range(_CLIP_FRAMES):
        writer.write(frame)
    writer.release()
    with (folder / "field.ts").open("wb") as video:  # A transport stream can be lengthened by repeating it.
        video.writelines([(folder / "clip.ts").read_bytes()] * (frames // _CLIP_FRAMES + 2))
    return "{type: video, path: field.ts, every: 0}"


def sample_memory(pid: int, reader: Subscriber, count: int) -> list[MemoryRow]:
    """Sample the memory twice a second until the daemon has taken `count` frames."""
    rows = []
    frames = 0
    for tenth in range(1, 11):
        samples: list[float] = []
        while not samples or frames < tenth * count / 10:
            time.sleep(0.5)
            frames = split_id(reader.wait_for("diagnosis")[-1].json()["id"])[1]
            samples.append(round(unshared_megabytes(pid), 1))
            reader.messages.clear()
        rows.append(MemoryRow(frames, statistics.median_low(samples), max(samples), round(shared_megabytes(pid), 1)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a photo of a diseased bean leaf")
    parser.add_argument(
        "--camera", choices=["video", "folder", "picamera2"], default="video", help="the last is a fake"
    )
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--idle", type=float, default=120, help="seconds")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(folder := Path(scratch)) as broker:
        camera = prepare_camera(arguments.camera, folder, arguments.photo, arguments.frames)

        def start_daemon(interval: float) -> LeafedgeProcess:
            (folder / "device.yaml").write_text(
                f"device: bed-1\ncamera: {camera}\ninterval: {interval}\n"
                f"state_dir: state-{interval}\nmqtt: {{port: {broker.port}}}\n"
            )
            return LeafedgeProcess("run", "--config", folder / "device.yaml")

        with Subscriber(broker.port, "leafedge/+/diagnosis") as reader, start_daemon(0) as daemon:
            rows = sample_memory(daemon.process.pid, reader, arguments.frames)
        with start_daemon(300) as daemon:
            time.sleep(30)
            before = cpu_seconds(daemon.process.pid)
            time.sleep(arguments.idle)
            idle = (cpu_seconds(daemon.process.pid) - before) / arguments.idle
            resting = unshared_megabytes(daemon.process.pid)
    print_table(("Frames", "Median MB, unshared", "Peak", "PSS as read"), rows)
    peak = max(row.peak_mb for row in rows)
    growth = rows[-1].median_mb - rows[0].median_mb
    print_targets(
        [
            ("At most 120 MB", f"{peak} MB; {resting:.0f} MB between pictures", peak <= 120),
            ("Flat from the first tenth to the last", f"{growth:+.1f} MB", growth < 3),
            ("Under 1% of a core when idle", f"{idle:.2%}", idle < 0.01),
        ]
    )


if __name__ == "__main__":
    main()
