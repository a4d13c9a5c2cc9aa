"""Push, against a mock ntfy server."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from edge.config.hub import NtfyConfig
from edge.errors import ConfigError
from edge.hub import push
from edge.hub.ntfy import Ntfy
from tests.broker import wait_until
from tests.edge.hub.hubs import alert_message, appear, hub_in_thread


class MockNtfy(HTTPServer):
    status = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.tries, self.taken = [], []

    def config(self, **more):
        return NtfyConfig(server=f"http://127.0.0.1:{self.server_port}", topic="farm", **more)

    def messages(self, count):
        wait_until(lambda: len(self.taken) >= count, f"{count} notices")
        return [notice["message"] for notice in self.taken]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        notice, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
        self.server.tries.append((self.path, self.headers["Authorization"]))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        if status == 200:
            self.server.taken.append(notice)

    def log_message(self, *_):
        """Keeps the tests' output quiet."""


@pytest.fixture
def ntfy(monkeypatch):
    monkeypatch.setattr(push, "_PAUSE", 0.02)
    with MockNtfy() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_alert_is_pushed_once_as_text_and_old_news_is_not(tmp_path, broker, publisher, ntfy):
    (tmp_path / "token").write_text("tk_abc\n")
    name = "Bed\r\nClick: http://other.example ñ"
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config(token_file=tmp_path / "token")):
        appear(publisher, name=name)
        publisher.publish("leafedge/bed/alert", alert_message("a-1", at=time.time() - push.OLD_NEWS - 60))
        for _ in range(2):
            publisher.publish("leafedge/bed/alert", alert_message("a-2", message="New."))
        publisher.publish("leafedge/bed/alert", alert_message("a-3", "cleared", message="Gone."))
        assert ntfy.messages(2) == ["New.", "Gone."]
    assert [(one["topic"], one["title"], one["priority"]) for one in ntfy.taken] == [
        ("farm", name, 4),
        ("farm", name, 3),
    ]
    assert set(ntfy.tries) == {("/", "Bearer tk_abc")}


def test_failed_push_is_shown_and_retried_even_after_a_restart(tmp_path, broker, publisher, ntfy):
    ntfy.status = 403
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub:
        publisher.publish("leafedge/bed/alert", alert_message("a-1"))
        wait_until(lambda: len(ntfy.tries) >= 2)
        assert "hub.ntfy.token_file" in hub.get("/api/overview").json()["push"]["error"]
    ntfy.status = 200
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()):
        assert ntfy.messages(1) == ["Rust."]


def test_silence_is_pushed_once_and_so_is_its_end(tmp_path, broker, publisher, ntfy):
    appear(publisher, name="Top bed")
    config = ntfy.config(silent_minutes=0.005)
    with hub_in_thread(tmp_path, broker.port, ntfy=config, language="es") as hub:
        hub.card(lambda card: card["link"] == "online")
        publisher.publish("leafedge/bed/availability", "offline", retain=True)
        ntfy.messages(1)
        wait_until(lambda: not hub.hub.push._kept.waiting)
    with hub_in_thread(tmp_path, broker.port, ntfy=config, language="es"):
        appear(publisher, name="Top bed")
        gone, back = ntfy.messages(2)
    assert gone.startswith("Sin contacto con Top bed.") and back == "De nuevo en contacto: Top bed."


def test_test_alert_says_how_it_went_and_follows_no_redirect(tmp_path, broker, ntfy):
    with hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub:
        assert hub.post("/api/test-alert").json() == {"push": {"error": None}}
        ntfy.status = 307
        assert "status 307" in hub.post("/api/test-alert").json()["push"]["error"]
    assert ntfy.tries == [("/", None)] * 2


def test_token_file_with_more_than_a_token_is_a_config_mistake(tmp_path, ntfy):
    (tmp_path / "token").write_text("tk_abc\nX-Other: 1\n")
    with pytest.raises(ConfigError, match="token_file"):
        Ntfy(ntfy.config(token_file=tmp_path / "token"))
