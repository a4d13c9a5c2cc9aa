"""Pings, the time from a phone, and pictures on request, with a real daemon through a real Mosquitto."""

import base64
import json
import time

from edge.hub import pictures
from edge.mqtt.fields import to_message_time
from edge.system.board import Clock
from tests.broker import Subscriber, wait_until
from tests.cli import leafedge
from tests.device import diagnosis_message, leaf_jpeg, running_daemon
from tests.edge.hub.helpers import LAN, hub_in_thread, publish_device


class UnsetClock(Clock):
    source = None

    def time(self):
        return time.time() - 43200


def test_running_device_answers_the_ping_and_takes_a_phones_time_and_a_dead_one_is_not_healthy(
    tmp_path, broker, publisher
):
    (tmp_path / "photos").mkdir()
    (tmp_path / "hub.yaml").write_text(f"mqtt: {{port: {broker.port}}}\n")
    with (
        Subscriber(broker.port) as watcher,
        running_daemon(tmp_path, broker.port, clock=UnsetClock(), photos="none"),
    ):
        watcher.wait_for("availability")
        status = json.loads(leafedge("status", "--config", tmp_path / "hub.yaml", "--json").output)
        assert [device["connection"] for device in status["devices"]] in (["online"], ["checking"])
        watcher.wait_for("command/ping")
        publish_device(publisher, "dead", commands=["ping"], heartbeat=600)
        watcher.wait_for("dead/availability")
        with hub_in_thread(tmp_path, broker.port, host=LAN) as hub:
            hub.post("/pair", {"code": hub.create_code(), "name": "Android"})
            hub.card(lambda card: card["device"] == "bed-1" and card["link"] == "online")
            assert hub.card(lambda card: card["device"] == "dead")["standing"] in ("checking", "silent")
            assert hub.post("/api/time", {"time": "2001-01-01T00:00:00Z"}).status == 400
            assert hub.post("/api/time", {"time": to_message_time(time.time()).isoformat()}).status == 200
            watcher.latest("bed-1/health", lambda health: health.json().get("clock_source") == "phone")


def test_thrifty_device_is_asked_once_and_only_for_an_opened_picture(tmp_path, broker, publisher, monkeypatch):
    monkeypatch.setattr(pictures, "PAGE_WAIT_SECONDS", 0.01)
    folder = "/api/devices/bed/pictures/a-1"
    with hub_in_thread(tmp_path, broker.port) as hub:
        publish_device(publisher, photos="none", paused="asleep", heartbeat=600)
        publisher.publish("leafedge/bed/diagnosis", diagnosis_message("a-1", time.time()))
        hub.card(lambda card: card["latest"])
        assert [hub.get(f"{folder}/{name}").status for name in ("small.jpg", "marked.jpg?preview")] == [404, 404]
        assert hub.card()["awaited"] == []
        assert [hub.get(f"{folder}/marked.jpg").json()["error"] for _ in range(2)] == ["photo_coming"] * 2
        publish_device(publisher, photos="none")
        request = publisher.wait_for("command/photo")[0].json()["request"]
        photo = base64.b64encode(leaf_jpeg(comment=b"a-1")).decode()
        publisher.publish(f"leafedge/bed/reply/{request}", json.dumps({"ok": True, "photo": photo}))
        wait_until(lambda: hub.card()["fetched"])
        assert (hub.get(f"{folder}/small.jpg").status, len(publisher.wait_for("command/photo"))) == (200, 1)
