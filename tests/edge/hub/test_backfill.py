"""A hub fetches what it missed, from a real daemon through a real Mosquitto."""

import json
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from edge.hub import app, backfill
from edge.mqtt.commands import Resend
from edge.outbox.entries import NewestDiagnosis, OutboxEntry, QueuedMessage
from edge.outbox.outbox import Outbox
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import diagnosis_message, leaf_jpeg, read_jpeg_comment, running_daemon
from tests.edge.hub.helpers import health_message, hub_in_thread, publish_device


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(backfill, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(backfill, "BACKLOG_QUIET_SECONDS", 0.1)
    monkeypatch.setattr(backfill, "FIRST_RETRY_SECONDS", 0.1)


def fill_outbox(folder, count):
    """Queue diagnoses in the device's outbox, as if it had taken `count` more pictures."""

    def build(state):
        ids = [state.id(state.diagnoses + number) for number in range(1, count + 1)]
        messages = tuple(
            QueuedMessage("diagnosis", identifier, diagnosis_message(identifier, time.time()).encode())
            for identifier in ids
        )
        newest = NewestDiagnosis(messages[-1].id, messages[-1].payload, b"")
        return OutboxEntry(replace(state, diagnoses=state.diagnoses + count), messages, newest)

    with closing(Outbox(folder / "state", budget=10**8)) as outbox:
        outbox.write(build)


def wait_for_empty_outbox(watcher):
    watcher.latest("health", lambda health: health.json()["queue"] == 0 and health.json()["newest"]["diagnosis"])


def test_hub_that_missed_5000_diagnoses_and_a_broker_kill_gets_them_all(tmp_path):
    (tmp_path / "photos").mkdir()
    with Mosquitto(tmp_path, settings="max_queued_messages 1000") as broker:
        fill_outbox(tmp_path, 5)
        with hub_in_thread(tmp_path, broker.port) as hub, running_daemon(tmp_path, broker.port):
            wait_until(lambda: hub.count_rows() == 5)
        fill_outbox(tmp_path, 5000)
        with Subscriber(broker.port, "leafedge/+/health") as watcher, running_daemon(tmp_path, broker.port):
            watcher.latest("health", lambda health: health.json()["newest"]["diagnosis"].endswith("-5000"))
            wait_for_empty_outbox(watcher)
            broker.stop()
            broker.start()
            with hub_in_thread(tmp_path, broker.port) as hub:
                wait_until(lambda: hub.count_rows() == 5005 and not hub.count_rows("gaps"), "the backfill")
                assert hub.card()["latest"]["id"].endswith("-5000")


def test_missed_alert_and_photo_are_fetched(tmp_path, broker):
    (tmp_path / "photos").mkdir()
    for seed in range(3):
        (tmp_path / f"photos/{seed}.jpg").write_bytes(leaf_jpeg("bean_rust", seed=seed))
    with Subscriber(broker.port) as watcher, running_daemon(tmp_path, broker.port):
        watcher.wait_for("alert")
        first = read_jpeg_comment(watcher.wait_for("photo", 3)[0].payload)
        with hub_in_thread(tmp_path, broker.port) as hub:
            assert hub.card(lambda card: card["alerts"])["alerts"][0]["names"] == ["bean rust"]
            wait_until(lambda: hub.count_rows() == 3)
            variants = ("clean", "marked", "small")
            pictures = [hub.get(f"/api/devices/bed-1/pictures/{first}/{variant}.jpg") for variant in variants]
            assert {picture.status for picture in pictures} == {200} and len(
                {picture.body for picture in pictures}
            ) == 3
            assert hub.count_rows("photos") == 1


def test_request_is_halved_after_a_timeout_and_another_board_is_asked_for_what_one_lacks(tmp_path, broker, publisher):
    def ask(number):
        request = publisher.wait_for("resend", number)[number - 1].json()
        return request["request"], (request["first"], request["last"])

    with hub_in_thread(tmp_path, broker.port) as hub:
        app.REPLY_TIMEOUT_SECONDS_BY_COMMAND[Resend] = 0.01
        publish_device(publisher, epoch="2aaaaaaaa", newest={"diagnosis": "1aaaaaaaa-40"})
        assert [ask(number)[1] for number in (1, 2, 3, 4)] == [(1, 40), (1, 20), (1, 10), (1, 8)]
        hub.call_in_loop(lambda _: app.REPLY_TIMEOUT_SECONDS_BY_COMMAND.clear())
        answered = 0

        def refuse_all():
            nonlocal answered
            while answered < len(publisher.wait_for("resend")):
                answered += 1
                request, (_, last) = ask(answered)
                publisher.publish(f"leafedge/bed/reply/{request}", json.dumps({"ok": True, "through": last}))
            return not hub.count_rows("gaps")

        wait_until(refuse_all)
        publish_device(publisher, epoch="2bbbbbbbb")
        assert ask(answered + 1)[1][0] == 1


def test_what_is_gone_is_asked_for_again_only_with_the_tail_of_an_old_epoch(tmp_path, broker, publisher):
    def reply_to_resend(number, **reply):
        """Wait for the hub's nth request, reply to it, and return the range that it asked for."""
        request = publisher.wait_for("resend", number)[number - 1].json()
        publisher.publish(f"leafedge/bed/reply/{request['request']}", json.dumps(reply))
        return request["epoch"], request["first"], request["last"]

    def message(identifier):
        return json.loads(diagnosis_message(identifier, time.time()))

    with hub_in_thread(tmp_path, broker.port) as hub:
        publish_device(publisher, newest={"diagnosis": "a-9"})
        assert reply_to_resend(1, ok=False, error="busy") == ("a", 1, 9)
        assert reply_to_resend(2, ok=True, messages=[{"id": "junk"}, message("a-7")], through=7) == ("a", 1, 9)
        assert reply_to_resend(3, ok=True, messages=[message("a-9")], through=9) == ("a", 8, 9)
        wait_until(lambda: not hub.count_rows("gaps"))
        publisher.publish("leafedge/bed/diagnosis", json.dumps(message("b-1")))
        publisher.publish("leafedge/bed/health", health_message(newest={"diagnosis": "b-1"}))
        assert [reply_to_resend(number, ok=True, through=8) for number in (4, 5)] == [("a", 1, 6), ("a", 8, 8)]
        assert reply_to_resend(6, ok=True, messages=[message("a-10")], through=10**18) == ("a", 10, 10**18)
        wait_until(lambda: hub.count_rows() == 4 and not hub.count_rows("gaps"))
        assert hub.card()["latest"]["id"] == "b-1"
