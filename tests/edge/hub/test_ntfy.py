"""The ntfy client and the hub's use of it, against the real server where that can give the answer."""

import asyncio

import pytest
from yarl import URL

from edge.config.hub import NtfyConfig
from edge.errors import ConfigError
from edge.hub import push
from edge.hub.ntfy import Notification, NtfyClient, NtfyError, make_subscribe_link
from tests.broker import wait_until
from tests.edge.hub.helpers import LAN, alert_message, hub_in_thread, publish_device
from tests.edge.hub.ntfy_servers import RealNtfy, running_mock_ntfy


@pytest.fixture(scope="module")
def real_ntfy(tmp_path_factory):
    with RealNtfy(tmp_path_factory.mktemp("ntfy")) as server:
        yield server


def find_fault(config):
    with pytest.raises(NtfyError) as error:
        asyncio.run(NtfyClient(config).send(Notification("Bed", "Rust.")))
    return error.value.fault


def test_alert_reaches_a_subscriber_through_an_outage(tmp_path, broker, publisher, real_ntfy, monkeypatch):
    def push_status():
        return hub.get("/api/overview").json()["push"]

    monkeypatch.setattr(push, "SEND_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(push, "WATCHED_CHECK_SECONDS", 0)
    name = "Shamba ñ\r\nClick: x"
    with hub_in_thread(tmp_path, broker.port, ntfy=real_ntfy.config()) as hub:
        publish_device(publisher, name=name)
        real_ntfy.stop()
        wait_until(lambda: push_status()["error"] == "no_answer", "the outage to show with nothing to send")
        publisher.publish("leafedge/bed/alert", alert_message("a-1", message="🌿" * 2000))
        wait_until(lambda: push_status()["waiting"] == 1)
        real_ntfy.start()
        wait_until(lambda: push_status() == {"error": None, "waiting": 0, "delivered_test": None})
    (message,) = real_ntfy.messages()
    assert (message["title"], message["message"], message["priority"]) == (name, "🌿" * 900, 4)
    assert "attachment" not in message and "click" not in message


def test_forbidden_topic_and_a_server_address_that_names_a_topic_send_nothing(real_ntfy):
    before = real_ntfy.messages()
    assert find_fault(real_ntfy.config(topic="other")) == "login"
    assert find_fault(real_ntfy.config("/farm", topic="other")) == "not_ntfy"
    assert real_ntfy.messages() == before


def test_server_on_loopback_is_offered_only_at_an_address_where_it_answers(real_ntfy):
    find_address = NtfyClient(real_ntfy.config()).find_address_for_phones
    assert asyncio.run(find_address(LAN)) is None
    assert asyncio.run(find_address("127.0.0.1")).port == real_ntfy.port


@pytest.mark.parametrize(
    ("status", "page", "fault"),
    [
        (200, b"<h1>Sign in to the Wi-Fi</h1>", "not_ntfy"),
        (200, b"[" * 100_000, "not_ntfy"),
        (400, b"<h1>Sign in to the Wi-Fi</h1>", "not_ntfy"),
        (307, None, "not_ntfy"),
        (413, None, "rejected"),
        (429, None, "busy"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_only_ntfys_own_answer_counts_and_no_redirect_is_followed(status, page, fault):
    with running_mock_ntfy() as server:
        server.status, server.page = status, page
        assert find_fault(server.config()) == fault
    assert server.requests == [("/", None)]


@pytest.mark.parametrize(
    ("server", "problem"), [("https://ntfy.example/farm/", "server: https://ntfy.example`"), ("http://a:99999", "like")]
)
def test_mistaken_server_is_refused_in_the_config(server, problem):
    with pytest.raises(ValueError, match=problem):
        NtfyConfig(server=server, topic="farm")


def test_token_file_with_more_than_a_token_is_a_config_mistake(tmp_path):
    (tmp_path / "token").write_text("tk_abc\nX-Other: 1\n")
    with pytest.raises(ConfigError, match="token_file"):
        NtfyClient(NtfyConfig(server="https://ntfy.example", topic="farm", token_file=tmp_path / "token"))


def test_subscribe_link_says_whether_to_use_tls():
    assert make_subscribe_link(URL("https://ntfy.example"), "farm") == "ntfy://ntfy.example/farm"
    assert make_subscribe_link(URL("http://192.0.2.1:2586/"), "farm") == "ntfy://192.0.2.1:2586/farm?secure=false"
