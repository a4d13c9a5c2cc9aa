"""The hub with a large fleet and a long history: answers, the first load, capture to page, and exports.

Run: python -m benchmarks.hub. Needs Mosquitto, Chromium and about 2 GB in the temporary folder.
"""

import gzip
import itertools
import json
import math
import shutil
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click
import numpy as np
from msgspec.structs import replace
from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import print_table, print_targets
from edge.cameras.camera import Frame
from edge.cameras.simulated import SimulatedCamera
from edge.config.camera import SimulatedConfig
from edge.hub.storage.labels import make_label
from edge.hub.storage.stores import Stores
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.topics import HEARTBEAT
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import Command, diagnosis_message, leaf_jpeg, running_daemon
from tests.edge.hub.hubs import Visitor, appear, health_message, reading

SEASON = 26_000
"""One device's diagnoses in 90 days, at the default interval."""
_NOTE_PAINTS = """() => {
  window.painted = {};
  document.addEventListener("load", ({ target }) => {
    const id = target.matches(".frame img") && target.src.split("/").at(-2);
    if (id) requestAnimationFrame(() => (painted[id] ??= Date.now()));
  }, true);
}"""


@click.command()
@click.option("--devices", default=500, show_default=True)
@click.option("--diagnoses", default=1_000_000, show_default=True, help="Ten seasons of them are the first device's.")
@click.option("--labelled", default=5000, show_default=True)
def main(devices: int, diagnoses: int, labelled: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        names = [f"bed-{number:03}" for number in range(devices)]
        counts = _fill(folder / "state", names, diagnoses, labelled)
        broker = stack.enter_context(Mosquitto(folder, settings="max_queued_messages 1000"))
        stack.enter_context(_simulated_fleet(broker.port, counts))
        (config := folder / "hub.yaml").write_text(f"mqtt: {{port: {broker.port}}}\nhub: {{port: 0}}\n")
        process = stack.enter_context(Command("hub", "--config", config))
        hub = Visitor(process.word_after("The page is at"))
        wait_until(lambda: sum(card["link"] == "online" for card in _get(hub, "/api/overview")["cards"]) == devices)

        longest = f"/api/devices/{names[0]}"
        paths = {
            "The overview": "/api/overview",
            f"The page of a device with {counts[names[0]]:,} diagnoses": longest,
            "Its newest history": f"{longest}/history",
            "Its oldest history": f"{longest}/history?before=a-20",
            "Its diseased pictures only": f"{longest}/history?diseased",
        }
        times = {name: _times(hub, path) for name, path in paths.items()}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 360, "height": 740})
            loaded = _first_load(page, hub.address)
            with running_daemon(folder / "real", broker.port, device="real", camera=SimulatedConfig(), interval=1000):
                times["Capture to the picture on the open page"] = _capture_times(page, hub)
        rows = [(name, f"{statistics.median(taken):.0f}", f"{max(taken):.0f}") for name, taken in times.items()]
        print_table(("What", "Median ms", "Slowest ms"), rows)
        overview, device, *_, capture = map(statistics.median, times.values())
        print_targets(
            [
                ("The overview in under 200 ms", f"{overview:.0f} ms", overview < 200),
                ("A device's page in under 200 ms", f"{device:.0f} ms", device < 200),
                ("Capture to the open page in under 300 ms", f"{capture:.0f} ms", capture < 300),
                ("A first load under 100 KB before pictures", f"{loaded / 1000:.0f} KB", loaded < 100_000),
            ]
        )
        _time_exports(folder, config, hub)
        status = Path(f"/proc/{process.process.pid}/status").read_text()
        print(f"The hub's peak memory: {int(status.partition('VmHWM:')[2].split()[0]) // 1024} MB")
        print(f"history.db: {(folder / 'state/hub/history.db').stat().st_size // 10**6} MB")


def _fill(state: Path, names: list[str], diagnoses: int, labelled: int) -> dict[str, int]:
    """Through the hub's own storage code. A tenth of the diagnoses are diseased, and keep their heat maps."""
    first = min(10 * SEASON, diagnoses // 2)
    each, over = divmod(diagnoses - first, len(names) - 1)
    counts = {name: each + (at < over) for at, name in enumerate(names[1:])} | {names[0]: first}
    grid = np.random.default_rng(0).random((14, 14)).round(2).tolist()
    kinds = [reading("a-1", 0, "diseased", "bean_rust", heatmap=grid), *[reading("a-1")] * 9]
    now, step = datetime.now(timezone.utc), timedelta(minutes=5)
    label, photo = make_label(decode_message(health_message(), Health), "healthy", ()), leaf_jpeg(size=(1280, 960))
    with closing(Stores(state, disk_mb=2000)) as stores:
        for name, count in counts.items():
            numbers = range(1, count + 1)
            past = (replace(kinds[n % 10], id=f"a-{n}", time=now - (count - n) * step) for n in numbers)
            stores.history.add_readings(name, past)
        stores.labels.database.rows("PRAGMA synchronous = OFF")
        for number in range(labelled):
            stores.labels.add(names[0], f"a-{number + 1}", label, photo, budget=stores.budget)
    return counts


@contextmanager
def _simulated_fleet(port: int, counts: dict[str, int]) -> Iterator[None]:
    """Each device has its retained messages, and sends its health once a minute."""
    stopped, rng = threading.Event(), np.random.default_rng(0)
    with Subscriber(port, "none") as publisher:
        for at, (name, count) in enumerate(counts.items()):
            found = ("healthy",) if at % 10 else ("diseased", "bean_rust")
            appear(publisher, name, found[0], name=f"Plot {rng.integers(10**6)}", diseases=found[1:])
            newest = diagnosis_message(f"a-{count}", time.time() - rng.uniform(0, 300), *found)
            publisher.publish(f"leafedge/{name}/diagnosis", newest, retain=True)
            image = leaf_jpeg(*found[1:], size=(800, 600), comment=b"a-%d" % count)
            publisher.publish(f"leafedge/{name}/image", image, retain=True)

        def beat() -> None:
            for name in itertools.cycle(counts):
                if stopped.wait(HEARTBEAT / len(counts)):
                    return
                publisher.publish(f"leafedge/{name}/health", health_message(name=name), retain=True)

        (beating := threading.Thread(target=beat)).start()
        try:
            yield
        finally:
            stopped.set()
            beating.join()


def _get(hub: Visitor, path: str) -> dict:
    response = hub.get(path, {"Accept-Encoding": "gzip"})
    assert response.status == 200, response
    return json.loads(gzip.decompress(response.body) if "Content-Encoding" in response.headers else response.body)


def _times(hub: Visitor, path: str) -> list[float]:
    taken = []
    for _ in range(50):
        started = time.perf_counter()
        _get(hub, path)
        taken.append((time.perf_counter() - started) * 1000)
    return taken


def _first_load(page: Page, address: str) -> int:
    """Bytes on the wire, headers included, of all but pictures until the cards show."""
    page.goto(address)
    page.locator(".card").first.wait_for()
    script = (
        "performance.getEntries().filter((one) => !/\\.jpg$|since=./.test(one.name)).map((one) => one.transferSize)"
    )
    return sum(filter(None, page.evaluate(script)))


def _capture_times(page: Page, hub: Visitor) -> list[float]:
    """From a real daemon's camera handing over a frame, to that picture's first paint on the device's page."""
    captured, captured_as, capture = [], [], SimulatedCamera.capture

    def timed(camera: SimulatedCamera) -> Frame:
        frame = capture(camera)
        captured.append(time.time() * 1000)
        return frame

    hub.card(lambda card: card["device"] == "real" and card["pictured"])
    page.goto(f"{hub.address}#/device/real")
    page.evaluate(_NOTE_PAINTS)
    with patch.object(SimulatedCamera, "capture", timed):
        for _ in range(20):
            page.wait_for_timeout(2000)
            captured_as.append(hub.post("/api/devices/real/capture").json()["id"])
    wait_until(lambda: captured_as[-1] in page.evaluate("painted"), "the last picture")
    painted = page.evaluate("painted")
    return [painted.get(identifier, math.inf) - at for identifier, at in zip(captured_as, captured, strict=True)]


def _time_exports(folder: Path, config: Path, hub: Visitor) -> None:
    def command(*arguments: object) -> None:
        with Command("export", *arguments, "--config", config) as export:
            assert export.process.wait() == 0, export.output

    jobs: dict[str, Callable[[], object]] = {
        "`export history`": lambda: command("history", folder / "history.csv"),
        "`export photos`": lambda: command("photos", folder / "photos"),
        "The history from the page": lambda: hub.get("/api/history.csv"),
        "The photos from the page": lambda: hub.get("/api/photos.zip"),
    }
    rows = []
    for name, job in jobs.items():
        started = time.perf_counter()
        job()
        rows.append((name, f"{time.perf_counter() - started:.1f}"))
    print_table(("Export", "Seconds"), rows)


if __name__ == "__main__":
    main()
