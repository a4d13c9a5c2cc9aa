"""Checks that a hub gets every diagnosis that was sent while it was down, even though the broker was killed too.

Run: python -m benchmarks.hub_outage. Needs Mosquitto.
"""

import csv
import signal
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.measuring import print_targets
from edge.mqtt.topics import split_id
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import LeafedgeProcess, leaf_jpeg
from tests.edge.hub.helpers import HubClient


@click.command()
@click.option("--count", default=5000, show_default=True)
def main(count: int) -> None:
    with TemporaryDirectory() as name, Mosquitto(folder := Path(name), settings="max_queued_messages 1000") as broker:
        (folder / "photos").mkdir()
        config = folder / "device.yaml"
        config.write_text(
            "device: bed\nmodel: simulated\ncamera: {type: folder, path: photos}\ninterval: 0\n"
            f"mqtt: {{port: {broker.port}}}\nhub: {{port: 0}}\n"
        )
        photos = [leaf_jpeg(seed=seed) for seed in range(10)]
        photos += [leaf_jpeg("bean_rust", seed=seed) for seed in range(10, 20)]
        with Subscriber(broker.port, "leafedge/bed/health") as watcher, LeafedgeProcess("run", "--config", config):
            with LeafedgeProcess("hub", "--config", config) as first:
                (folder / "photos/first.jpg").write_bytes(photos[0])
                HubClient(first.word_after("The page is at")).card(lambda card: card["latest"])
                first.wait(signal.SIGKILL)
            for number in range(count):
                (folder / f"photos/{number:06}.jpg").write_bytes(photos[number % 20] + b"%d" % number)  # No repeats.

            def all_sent() -> bool:
                health = watcher.received("health")[-1].json()
                return bool(health["newest"]["diagnosis"].endswith(f"-{count + 1}") and not health["queue"])

            wait_until(all_sent, "the daemon", timeout=3600)
            broker.stop()
            broker.start()
            with LeafedgeProcess("hub", "--config", config) as second:
                hub = HubClient(second.word_after("The page is at"))
                started = time.monotonic()
                while _count_stored(hub) <= count and time.monotonic() - started < 120:
                    time.sleep(0.5)
                seconds = time.monotonic() - started
                ids = [row["id"] for row in csv.DictReader(hub.get("/api/history.csv").body.decode().splitlines())]
    complete = [split_id(identifier)[1] for identifier in ids] == list(range(1, count + 2))
    print_targets([(f"All {count:,} arrive, once each", f"{len(ids) - 1:,}, in {seconds:.0f} s", complete)])


def _count_stored(hub: HubClient) -> int:
    return sum(sum(counts) for _, *counts in hub.get("/api/devices/bed").json().get("hours", []))


if __name__ == "__main__":
    main()
