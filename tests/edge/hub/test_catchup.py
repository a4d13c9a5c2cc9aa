"""A hub that was away, against real Mosquitto and a real daemon."""

import json
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from edge.hub import backfill
from edge.outbox.entries import NewestDiagnosis, OutboxEntry, QueuedMessage
from edge.outbox.outbox import Outbox
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import comment_of, diagnosis_message, leaf_jpeg, running_daemon
from tests.edge.hub.hubs import appear, health_message, hub_in_thread


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(backfill, "_LOOK_EVERY", 0.05)
    monkeypatch.setattr(backfill, "_BACKLOG_PAUSE", 0.1)
    monkeypatch.setattr(backfill, "_FIRST_WAIT", 0.1)


def fill_outbox(folder, count):
    """As if the device had taken that many more pictures."""

    def build(notes):
        names = [notes.id(notes.diagnoses + number) for number in range(1, count + 1)]
        messages = tuple(
            QueuedMessage("diagnosis", name, diagnosis_message(name, time.time()).encode()) for name in names
        )
        return OutboxEntry(
            replace(notes, diagnoses=notes.diagnoses + count), messages, NewestDiagnosis(*messages[-1][1:], b"")
        )

    with closing(Outbox(folder / "state", budget=10**8)) as outbox:
        outbox.write(build)


def delivered(watcher):
    watcher.latest("health", lambda health: health.json()["queue"] == 0 and health.json()["newest"]["diagnosis"])


def test_hub_that_missed_5000_diagnoses_and_a_broker_kill_gets_them_all(tmp_path):
    (tmp_path / "photos").mkdir()
    with Mosquitto(tmp_path, settings="max_queued_messages 1000") as broker:
        fill_outbox(tmp_path, 5)
        with hub_in_thread(tmp_path, broker.port) as hub, running_daemon(tmp_path, broker.port):
            wait_until(lambda: hub.count() == 5)
        fill_outbox(tmp_path, 5000)
        with Subscriber(broker.port, "leafedge/+/health") as watcher, running_daemon(tmp_path, broker.port):
            watcher.latest("health", lambda health: health.json()["newest"]["diagnosis"].endswith("-5005"))
            delivered(watcher)
            broker.stop()
            broker.start()
            with hub_in_thread(tmp_path, broker.port) as hub:
                wait_until(lambda: hub.count() == 5005 and not hub.count("gaps"), "the catch-up")
                assert hub.card()["latest"]["id"].endswith("-5005")


def test_missed_alert_and_photo_are_fetched(tmp_path, broker):
    (tmp_path / "photos").mkdir()
    for seed in range(3):
        (tmp_path / f"photos/{seed}.jpg").write_bytes(leaf_jpeg("bean_rust", seed=seed))
    with Subscriber(broker.port) as watcher, running_daemon(tmp_path, broker.port):
        watcher.wait_for("alert")
        first = comment_of(watcher.wait_for("photo", 3)[0].payload)
        with hub_in_thread(tmp_path, broker.port) as hub:
            assert hub.card(lambda card: card["alert"])["alert"]["names"] == ["bean rust"]
            wait_until(lambda: hub.count() == 3)
            views = ("clean", "marked", "small")
            pictures = [hub.get(f"/api/devices/bed-1/pictures/{first}/{view}.jpg") for view in views]
            assert {one.status for one in pictures} == {200} and len({one.body for one in pictures}) == 3
            assert hub.count("photos") == 1


def test_what_is_gone_is_not_asked_for_again_and_an_old_epochs_tail_is(tmp_path, broker, publisher):
    def answer(number, **reply):
        asked = publisher.wait_for("resend", number)[number - 1].json()
        publisher.publish(f"leafedge/bed/reply/{asked['request']}", json.dumps(reply))
        return asked["epoch"], asked["first"], asked["last"]

    def message(identifier):
        return json.loads(diagnosis_message(identifier, time.time()))

    with hub_in_thread(tmp_path, broker.port) as hub:
        appear(publisher, newest={"diagnosis": "a-9"})
        assert answer(1, ok=False, error="busy") == ("a", 1, 9)
        assert answer(2, ok=True, messages=[{"id": "junk"}, message("a-7")], through=7) == ("a", 1, 9)
        assert answer(3, ok=True, messages=[message("a-9")], through=9) == ("a", 8, 9)
        wait_until(lambda: not hub.count("gaps"))
        publisher.publish("leafedge/bed/diagnosis", json.dumps(message("b-1")))
        publisher.publish("leafedge/bed/health", health_message(newest={"diagnosis": "b-1"}))
        assert answer(4, ok=True, messages=[message("a-10")], through=10**18) == ("a", 10, 10**18)
        wait_until(lambda: hub.count() == 4 and not hub.count("gaps"))
        assert hub.card()["latest"]["id"] == "b-1"
