"""Times alerts at 9 kbit/s behind a week's backlog, and counts the bytes of a month on a thrifty `photos` setting."""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.measuring import Target, print_targets
from edge.cameras.camera import Frame
from edge.cameras.drawing import draw_leaf
from edge.cameras.simulated import SimulatedCamera
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig, PhotoSetting
from edge.config.mqtt import MqttConfig
from edge.daemon.alerts import DAY_SECONDS
from edge.daemon.controller import DeviceController, DeviceParts, open_device
from edge.outbox import publisher
from edge.outbox.entries import DeviceState, OutboxEntry, PicturePayloads
from edge.outbox.outbox import Outbox
from edge.vision.photo import Pixels
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import ManualClock
from tests.link import SEGMENT_OVERHEAD_BYTES, SlowLink
from tests.season import simulate_light

BITS_PER_SECOND = 9000
PICTURES_A_DAY = 288
PING_BYTES = 2 * (2 + SEGMENT_OVERHEAD_BYTES)
_GRAIN = 10
"""The noise that makes a drawn leaf's JPEG as large as a field photo's."""


class ScriptedCamera(SimulatedCamera):
    """Shows whatever `pixels` is set to."""

    pixels: Pixels

    def capture(self) -> Frame:
        return Frame(self.pixels)


class Device:
    """A whole device on a manual clock, whose publisher is started by hand."""

    def __init__(self, parts: DeviceParts) -> None:
        self.config = config = parts.deployment.config
        self.outbox = parts.outbox
        self.clock = ManualClock()
        self.camera = ScriptedCamera()
        self.publisher = publisher.Publisher(config.device, config.mqtt, self.outbox, print)
        self.health_messages = 0
        self._controller = DeviceController(parts._replace(camera=self.camera), self.clock, self.publisher.reply)

    def show(self, pixels: Pixels) -> None:
        """Let one interval pass, and take this picture."""
        self.camera.pixels = pixels
        self.clock.elapsed += self.config.interval
        self._controller.step()
        retained = self._controller.build_retained({})
        self.health_messages += "health" in retained
        self.publisher.update(retained, self._controller.subscriptions, self.config.photo_setting)


@contextmanager
def open_scripted_device(folder: Path, port: int, photos: PhotoSetting = "all") -> Iterator[Device]:
    config = DeviceConfig(
        device="bed-1",
        camera=SimulatedConfig(),
        model="simulated",
        scan=False,
        photos=photos,
        state_dir=folder / photos,
        mqtt=MqttConfig(port=port),
    )
    with open_device(config) as parts:
        yield Device(parts)


def draw_photo(seed: int, *diseases: str) -> Pixels:
    rng = np.random.default_rng(seed)
    pixels = draw_leaf(rng, diseases, size=(1280, 960)).pixels
    return (pixels + rng.normal(0, _GRAIN, (*pixels.shape[:2], 1))).clip(0, 255).astype(np.uint8)


def repeat_last_picture(outbox: Outbox, count: int) -> int:
    """Store the newest picture's messages again under `count` new ids, and return the size of its photo."""
    newest = outbox.newest
    assert newest
    photo = outbox.read_unsent("photo", after=0, limit=1)[0][1].payload

    def add_picture(state: DeviceState) -> OutboxEntry:
        diagnosis = newest.diagnosis.replace(newest.id.encode(), state.next_diagnosis_id.encode())
        return OutboxEntry(state).with_picture(PicturePayloads(diagnosis, photo, newest.image))

    for _ in range(count):
        outbox.write(add_picture)
    return len(photo)


def run_alerts(folder: Path) -> list[Target]:
    seeds = itertools.count(1)
    with (
        Mosquitto(folder) as broker,
        Subscriber(broker.port) as reader,
        SlowLink(broker.port, BITS_PER_SECOND) as link,
        open_scripted_device(folder, link.port) as device,
    ):

        def raise_alert(*diseases: str) -> None:
            before = device.outbox.state.alerts
            while device.outbox.state.alerts == before:
                device.show(draw_photo(next(seeds), *diseases))

        def time_alert() -> float:
            started = time.monotonic()
            wait_until(lambda: len(reader.received("alert")) >= device.outbox.state.alerts, timeout=600)
            return time.monotonic() - started

        device.show(draw_photo(0))
        photo_bytes = repeat_last_picture(device.outbox, 7 * PICTURES_A_DAY)
        raise_alert("bean_rust")
        seconds = {}
        with device.publisher:
            seconds["stored before the link came up"] = time_alert()
            time.sleep(30)
            raise_alert()
            seconds["raised while the diagnoses go out"] = time_alert()
            device.outbox.mark_all_sent("diagnosis")  # They would take another hour.
            started = time.monotonic()
            time.sleep(60)
            raise_alert("bean_rust")
            seconds["raised while a picture goes out"] = time_alert()
            wait_until(lambda: reader.received("photo"), timeout=1200)
            photo_seconds = time.monotonic() - started
            connections = link.connections
    targets: list[Target] = [
        (f"An alert within a minute: {case}", f"{value:.0f} s", value < 60) for case, value in seconds.items()
    ]
    measured = f"an image and a {photo_bytes / 1000:.0f} KB photo in {photo_seconds:.0f} s; {connections} connections"
    return [*targets, ("Pictures arrive, and neither connection drops", measured, connections == 2)]


def run_month(folder: Path, photos: PhotoSetting, days: int) -> Target:
    """Rust shows on the second day of every five. Pings follow the real clock, so they are added by calculation."""
    rng = np.random.default_rng(0)
    scenes = [draw_photo(0), draw_photo(0, "bean_rust")]
    hourly = [[simulate_light(scene, 3600 * hour, rng) for hour in range(24)] for scene in scenes]
    with (
        Mosquitto(folder) as broker,
        Subscriber(broker.port, "leafedge/+/health") as reader,
        SlowLink(broker.port) as link,
        open_scripted_device(folder, link.port, photos) as device,
        device.publisher,
    ):
        for number in range(days * PICTURES_A_DAY):
            day, hour = divmod(number * 24 // PICTURES_A_DAY, 24)
            device.show(hourly[day % 5 == 1][hour])
            reader.wait_for("health", device.health_messages)
            wait_until(lambda: not device.outbox.queued and device.publisher.is_idle)
        alerts = device.outbox.state.alerts
    ping_bytes = days * DAY_SECONDS / publisher.THRIFTY_KEEPALIVE_SECONDS * PING_BYTES
    megabytes = (link.bytes + ping_bytes) * 30 / days / 1e6
    measured = f"{megabytes:.1f} MB, from {days} days with {alerts} alerts"
    return f"A month with `photos: {photos}` under 50 MB", measured, megabytes < 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["alerts", "month"])
    parser.add_argument("--days", type=int, default=30, help="the days to simulate, from which a month is worked out")
    parser.add_argument("--photos", choices=get_args(PhotoSetting)[1:], default="important")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "month":
            print_targets(run_alerts(Path(scratch)))
        if arguments.only != "alerts":
            print_targets([run_month(Path(scratch), arguments.photos, arguments.days)])


if __name__ == "__main__":
    main()
