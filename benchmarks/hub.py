"""Times a hub with a large fleet and a long history: its responses, the first load, capture to page, and exports.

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
from edge.hub.labelling.answers import make_label
from edge.hub.storage.labels import LabelChange
from edge.hub.storage.stores import Stores
from edge.mqtt.topics import HEARTBEAT_SECONDS
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import LeafedgeProcess, diagnosis_message, leaf_jpeg, running_daemon
from tests.edge.hub.helpers import HubClient, health_message, make_diagnosis, make_health, publish_device

DIAGNOSES_PER_SEASON = 26_000
"""One device's diagnoses in 90 days, at the default interval."""
_RECORD_PAINT_TIMES = """() => {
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
        counts = _fill_stores(folder / "state", names, diagnoses, labelled)
        broker = stack.enter_context(Mosquitto(folder, settings="max_queued_messages 1000"))
        stack.enter_context(_simulated_fleet(broker.port, counts))
        config = folder / "hub.yaml"
        config.write_text(f"mqtt: {{port: {broker.port}}}\nhub: {{port: 0}}\n")
        process = stack.enter_context(LeafedgeProcess("hub", "--config", config))
        hub = HubClient(process.word_after("The page is at"))
        wait_until(
            lambda: sum(card["link"] == "online" for card in _get_json(hub, "/api/overview")["cards"]) == devices
        )

        device_path = f"/api/devices/{names[0]}"
        paths = {
            "The overview": "/api/overview",
            f"The page of a device with {counts[names[0]]:,} diagnoses": device_path,
            "Its newest history": f"{device_path}/history",
            "Its oldest history": f"{device_path}/history?before=a-20",
            "Its diseased pictures only": f"{device_path}/history?diseased",
        }
        times = {name: _time_requests(hub, path) for name, path in paths.items()}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 360, "height": 740})
            first_load_bytes = _measure_first_load(page, hub.address)
            with running_daemon(folder / "real", broker.port, device="real", camera=SimulatedConfig(), interval=1000):
                times["Capture to the picture on the open page"] = _time_captures(page, hub)
        _print_page_results(times, first_load_bytes)
        _time_exports(folder, config, hub)
        status = Path(f"/proc/{process.process.pid}/status").read_text()
        print(f"The hub's peak memory: {int(status.partition('VmHWM:')[2].split()[0]) // 1024} MB")
        print(f"history.db: {(folder / 'state/hub/history.db').stat().st_size // 10**6} MB")


def _print_page_results(times: dict[str, list[float]], first_load_bytes: int) -> None:
    rows = [(name, f"{statistics.median(values):.0f}", f"{max(values):.0f}") for name, values in times.items()]
    print_table(("What", "Median ms", "Slowest ms"), rows)
    overview, device, *_, capture = map(statistics.median, times.values())
    print_targets(
        [
            ("The overview in under 200 ms", f"{overview:.0f} ms", overview < 200),
            ("A device's page in under 200 ms", f"{device:.0f} ms", device < 200),
            ("Capture to the open page in under 300 ms", f"{capture:.0f} ms", capture < 300),
            ("A first load under 100 KB", f"{first_load_bytes / 1000:.0f} KB", first_load_bytes < 100_000),
        ]
    )


def _fill_stores(state: Path, names: list[str], diagnoses: int, labelled: int) -> dict[str, int]:
    """Fill the hub's databases through its own storage code, and return each device's number of diagnoses.

    A tenth of the diagnoses are diseased, and keep their heat maps.
    """
    first_count = min(10 * DIAGNOSES_PER_SEASON, diagnoses // 2)
    each, remainder = divmod(diagnoses - first_count, len(names) - 1)
    counts = {name: each + 1 if index < remainder else each for index, name in enumerate(names[1:])}
    counts[names[0]] = first_count
    heatmap = np.random.default_rng(0).random((14, 14)).round(2).tolist()
    diseased = make_diagnosis("a-1", 0, "diseased", "bean_rust", heatmap=heatmap)
    healthy = make_diagnosis("a-1")
    now = datetime.now(timezone.utc)
    interval = timedelta(minutes=5)
    label = make_label(make_health(), "healthy", ())
    photo = leaf_jpeg(size=(1280, 960))
    with closing(Stores(state, disk_mb=2000)) as stores:
        for name, count in counts.items():
            history = (
                replace(healthy if number % 10 else diseased, id=f"a-{number}", time=now - (count - number) * interval)
                for number in range(1, count + 1)
            )
            stores.history.add_diagnoses(name, history)
        stores.labels.database.query("PRAGMA synchronous = OFF")
        for number in range(labelled):
            stores.labels.save(
                [LabelChange(names[0], f"a-{number + 1}", label, photo)], budget_bytes=stores.budget_bytes
            )
    return counts


@contextmanager
def _simulated_fleet(port: int, counts: dict[str, int]) -> Iterator[None]:
    """Publish each device's retained messages, and then its health once a minute until the block ends."""
    stopped = threading.Event()
    rng = np.random.default_rng(0)
    with Subscriber(port, "none") as publisher:
        for index, (name, count) in enumerate(counts.items()):
            status = "healthy" if index % 10 else "diseased"
            diseases = ("bean_rust",) if status == "diseased" else ()
            publish_device(publisher, name, status, name=f"Plot {rng.integers(10**6)}", diseases=diseases)
            newest = diagnosis_message(f"a-{count}", time.time() - rng.uniform(0, 300), status, *diseases)
            publisher.publish(f"leafedge/{name}/diagnosis", newest, retain=True)
            image = leaf_jpeg(*diseases, size=(800, 600), comment=b"a-%d" % count)
            publisher.publish(f"leafedge/{name}/image", image, retain=True)

        def send_heartbeats() -> None:
            for name in itertools.cycle(counts):
                if stopped.wait(HEARTBEAT_SECONDS / len(counts)):
                    return
                publisher.publish(f"leafedge/{name}/health", health_message(name=name), retain=True)

        thread = threading.Thread(target=send_heartbeats)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()


def _get_json(hub: HubClient, path: str) -> dict:
    response = hub.get(path, {"Accept-Encoding": "gzip"})
    assert response.status == 200, response
    return json.loads(gzip.decompress(response.body) if "Content-Encoding" in response.headers else response.body)


def _time_requests(hub: HubClient, path: str) -> list[float]:
    milliseconds = []
    for _ in range(50):
        started = time.perf_counter()
        _get_json(hub, path)
        milliseconds.append((time.perf_counter() - started) * 1000)
    return milliseconds


def _measure_first_load(page: Page, address: str) -> int:
    """Return the bytes on the wire until the cards show, with headers and without pictures."""
    page.goto(address)
    page.locator(".card").first.wait_for()
    script = (
        "performance.getEntries()"
        ".filter((entry) => !/\\.jpg|since=./.test(entry.name)).map((entry) => entry.transferSize)"
    )
    return sum(filter(None, page.evaluate(script)))


def _time_captures(page: Page, hub: HubClient) -> list[float]:
    """Return the milliseconds from each capture by a real daemon to that picture's first paint on the device's page."""
    captured_at = []
    ids = []
    capture = SimulatedCamera.capture

    def timed_capture(camera: SimulatedCamera) -> Frame:
        frame = capture(camera)
        captured_at.append(time.time() * 1000)
        return frame

    hub.card(lambda card: card["device"] == "real" and card["pictured"])
    page.goto(f"{hub.address}#/device/real")
    page.evaluate(_RECORD_PAINT_TIMES)
    with patch.object(SimulatedCamera, "capture", timed_capture):
        for _ in range(20):
            page.wait_for_timeout(2000)
            ids.append(hub.post("/api/devices/real/capture").json()["id"])
    wait_until(lambda: ids[-1] in page.evaluate("painted"), "the last picture")
    painted = page.evaluate("painted")
    return [painted.get(identifier, math.inf) - start for identifier, start in zip(ids, captured_at, strict=True)]


def _time_exports(folder: Path, config: Path, hub: HubClient) -> None:
    def run_export(*arguments: object) -> None:
        with LeafedgeProcess("export", *arguments, "--config", config) as export:
            assert export.process.wait() == 0, export.output

    jobs: dict[str, Callable[[], object]] = {
        "`export history`": lambda: run_export("history", folder / "history.csv"),
        "`export photos`": lambda: run_export("photos", folder / "photos"),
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
