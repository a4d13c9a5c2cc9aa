"""What the hub pushes and when, sent to a mock ntfy server."""

import json
import time

import pytest

from edge.hub import ntfy as ntfy_module
from edge.hub import push
from tests.broker import TIMEOUT_SECONDS, wait_until
from tests.edge.hub.helpers import FakeClock, alert_message, hub_in_thread, publish_device
from tests.edge.hub.ntfy_servers import running_mock_ntfy


def push_status(hub):
    return hub.get("/api/overview").json()["push"]


@pytest.fixture
def ntfy(monkeypatch):
    monkeypatch.setattr(push, "SEND_INTERVAL_SECONDS", 0.02)
    with running_mock_ntfy() as server:
        yield server


def test_alert_is_pushed_once_with_its_text_only_in_the_body(tmp_path, broker, publisher, ntfy):
    (tmp_path / "token").write_text("tk_abc\n")
    name = "Bed\r\nClick: http://other.example ñ"
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config(token_file=tmp_path / "token")):
        publish_device(publisher, name=name)
        for _ in range(2):
            publisher.publish("leafedge/bed/alert", alert_message("a-2", message="New."))
        publisher.publish("leafedge/bed/alert", alert_message("a-3", "cleared", message="Gone."))
        assert ntfy.wait_for_messages(2) == ["New.", "Gone."]
    assert [(sent["topic"], sent["title"], sent["priority"]) for sent in ntfy.delivered] == [
        ("farm", name, 4),
        ("farm", name, 3),
    ]
    assert set(ntfy.requests) == {("/", "Bearer tk_abc")}


def test_failed_push_is_shown_and_retried_even_after_a_restart(tmp_path, broker, publisher, ntfy):
    ntfy.status = 403
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub:
        publisher.publish("leafedge/bed/alert", alert_message("a-1"))
        wait_until(lambda: len(ntfy.requests) >= 2)
        assert push_status(hub)["error"] == "login"
    # This is a second server, because the first may still be reading a request from before the restart.
    with running_mock_ntfy() as working, hub_in_thread(tmp_path, broker.port, ntfy=working.config()):
        assert working.wait_for_messages(1) == ["Rust."]


def test_silence_is_pushed_once_and_so_is_its_end(tmp_path, broker, publisher, ntfy, monkeypatch):
    def is_delivered_after_ten_more_minutes():
        clock.advance(600)
        return ntfy.delivered

    monkeypatch.setattr(push, "time", clock := FakeClock())
    config = ntfy.config(silent_minutes=10)
    with hub_in_thread(tmp_path, broker.port, ntfy=config, language="es") as hub:
        publish_device(publisher, name="Top bed")
        hub.card(lambda card: card["link"] == "online")
        publisher.publish("leafedge/bed/availability", "offline", retain=True)
        wait_until(is_delivered_after_ten_more_minutes)
        wait_until(lambda: json.loads((tmp_path / "state/hub/push.json").read_text())["waiting"] == [])
    with hub_in_thread(tmp_path, broker.port, ntfy=config, language="es"):
        publish_device(publisher, name="Top bed")
        gone, back = ntfy.wait_for_messages(2)
    assert gone.startswith("Sin contacto con Top bed.") and back == "De nuevo en contacto: Top bed."


def test_old_alert_is_pushed_only_if_it_is_still_true(tmp_path, broker, publisher, ntfy, monkeypatch):
    monkeypatch.setattr(push, "time", clock := FakeClock())
    three_days_ago = time.time() - 3 * 86400
    backlog = [("blind", []), ("confirmed", ["bean_rust"]), ("cleared", ["bean_rust"]), ("confirmed", ["bean_rust"])]
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub:
        publish_device(publisher, state="diseased", diseases=["bean_rust"], newest={"alert": "a-4"})
        for number, (event, labels) in enumerate(backlog, 1):
            alert = alert_message(f"a-{number}", event, three_days_ago, labels=labels, message=f"Alert {number}.")
            publisher.publish("leafedge/bed/alert", alert)
        wait_until(lambda: hub.count_rows("alerts") == 4)
        clock.advance(push.BACKLOG_SETTLE_SECONDS)
        wait_until(lambda: ntfy.delivered and push_status(hub)["waiting"] == 0)
    assert ntfy.wait_for_messages(1) == ["Alert 4."]


def test_test_alert_releases_what_waits_and_all_is_in_the_hubs_language(tmp_path, broker, publisher, ntfy, monkeypatch):
    monkeypatch.setattr(push, "time", FakeClock())
    ntfy.status = 503
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config(), language="sw") as hub:
        hub.call_in_loop(lambda hub: setattr(hub.push, "_backoff", push.Backoff(3600, 3600)))
        publish_device(publisher, language="en")
        publisher.publish("leafedge/bed/alert", alert_message("a-1"))
        wait_until(lambda: hub.hub.push.status.error == "busy")
        ntfy.status = 200
        test_id = hub.post("/api/test-alert").json()["id"]
        wait_until(lambda: push_status(hub) == {"error": None, "waiting": 0, "delivered_test": test_id})
        ntfy.status = 503
        publisher.publish("leafedge/bed/alert", alert_message("a-2"))
        wait_until(lambda: push_status(hub) == {"error": "busy", "waiting": 1, "delivered_test": None})
    test, alert = ntfy.wait_for_messages(2)
    assert test == "Hii ni tahadhari ya majaribio." and "kutu" in alert and "Rust" not in alert


def test_repeat_after_a_lost_answer_has_the_same_sequence_id(tmp_path, broker, publisher, ntfy, monkeypatch):
    monkeypatch.setattr(ntfy_module, "REPLY_TIMEOUT_SECONDS", 0.2)
    ntfy.may_answer.clear()
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub:
        publisher.publish("leafedge/bed/alert", alert_message("a-1"))
        ntfy.wait_for_messages(2)
        monkeypatch.setattr(ntfy_module, "REPLY_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
        ntfy.may_answer.set()
        wait_until(lambda: push_status(hub)["waiting"] == 0)
    assert len({sent["sequence_id"] for sent in ntfy.delivered}) == 1
