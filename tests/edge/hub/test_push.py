"""Push notifications, sent to a mock ntfy server."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from edge.config.hub import NtfyConfig
from edge.errors import ConfigError
from edge.hub import push
from edge.hub.push import NtfyClient
from tests.broker import wait_until
from tests.edge.hub.helpers import FakeClock, alert_message, hub_in_thread, publish_device


class MockNtfy(HTTPServer):
    status = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockNtfyHandler)
        self.requests = []
        self.delivered = []

    def config(self, **more):
        return NtfyConfig(server=f"http://127.0.0.1:{self.server_port}", topic="farm", **more)

    def wait_for_messages(self, count):
        wait_until(lambda: len(self.delivered) >= count, f"{count} notifications")
        return [notification["message"] for notification in self.delivered]


class MockNtfyHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        notification = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        if status == 200:
            self.server.delivered.append(notification)

    def log_message(self, *_):
        """Keep the tests' output quiet."""


@contextmanager
def running_ntfy():
    with MockNtfy() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def ntfy(monkeypatch):
    monkeypatch.setattr(push, "SEND_INTERVAL_SECONDS", 0.02)
    with running_ntfy() as server:
        yield server


def test_alert_is_pushed_onceescape_formulas_and_an_old_one_is_not(tmp_path, broker, publisher, ntfy):
    (tmp_path / "token").write_text("tk_abc\n")
    name = "Bed\r\nClick: http://other.example ñ"
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config(token_file=tmp_path / "token")):
        publish_device(publisher, name=name)
        publisher.publish("leafedge/bed/alert", alert_message("a-1", at=time.time() - push.MAX_ALERT_AGE_SECONDS - 60))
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
        assert "hub.ntfy.token_file" in hub.get("/api/overview").json()["push"]["error"]
    # This is a second server, because the first may still be reading a request from before the restart.
    with running_ntfy() as working, hub_in_thread(tmp_path, broker.port, ntfy=working.config()):
        assert working.wait_for_messages(1) == ["Rust."]


def test_silence_is_pushed_once_and_so_is_its_end(tmp_path, broker, publisher, ntfy, monkeypatch):
    def is_delivered_after_ten_more_minutes():
        clock.advance(600)
        return ntfy.delivered

    monkeypatch.setattr(push, "time", clock := FakeClock())
    publish_device(publisher, name="Top bed")
    config = ntfy.config(silent_minutes=10)
    with hub_in_thread(tmp_path, broker.port, ntfy=config, language="es") as hub:
        hub.card(lambda card: card["link"] == "online")
        publisher.publish("leafedge/bed/availability", "offline", retain=True)
        wait_until(is_delivered_after_ten_more_minutes)
        wait_until(lambda: json.loads((tmp_path / "state/hub/push.json").read_text())["waiting"] == [])
    with hub_in_thread(tmp_path, broker.port, ntfy=config, language="es"):
        publish_device(publisher, name="Top bed")
        gone, back = ntfy.wait_for_messages(2)
    assert gone.startswith("Sin contacto con Top bed.") and back == "De nuevo en contacto: Top bed."


def test_test_alert_says_how_it_went_and_follows_no_redirect(tmp_path, broker, ntfy):
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub:
        assert hub.post("/api/test-alert").json() == {"push": {"error": None}}
        ntfy.status = 307
        assert "status 307" in hub.post("/api/test-alert").json()["push"]["error"]
    assert ntfy.requests == [("/", None)] * 2


def test_token_file_with_more_than_a_token_is_a_config_mistake(tmp_path, ntfy):
    (tmp_path / "token").write_text("tk_abc\nX-Other: 1\n")
    with pytest.raises(ConfigError, match="token_file"):
        NtfyClient(ntfy.config(token_file=tmp_path / "token"))
