import signal
import socket

import pytest

from leafedge.commands import demo as command
from tests.cli import leafedge
from tests.device import LeafedgeProcess, leaf_jpeg, read_jpeg_comment
from tests.edge.hub.helpers import LAN, HubClient


@pytest.fixture(autouse=True)
def keep_signal_handlers(monkeypatch):
    """A demo that runs in this process must not take over pytest's Ctrl-C."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)


def test_simulated_demo_serves_its_page_beside_a_taken_port_and_stops_on_ctrl_c(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        LeafedgeProcess("demo", "--port", taken.getsockname()[1], "--interval", 1000) as demo,
    ):
        page = HubClient(demo.word_after("The page is at"))
        card = page.card(lambda card: card["device"] == "demo" and card["pictured"])
        assert card["simulated"] and card["latest"]["labels"] == ["bean_rust"]
        identifier = card["latest"]["id"]
        assert read_jpeg_comment(page.get(f"/api/devices/demo/pictures/{identifier}/marked.jpg").body) == identifier
        assert page.upload("/api/devices/demo/check", leaf_jpeg()).json()["verdict"]["status"] == "healthy"
        page.card(lambda card: (card["device"], card["link"], card["crop"]) == ("check-coffee", "online", "coffee"))
        assert page.get("/api/overview").json()["check_only"].count("check-beans") == 1
        assert demo.wait(signal.SIGINT) == 0
    *_, diagnosis, last = lines = demo.output.splitlines()
    assert diagnosis.startswith("simulated  diseased: bean_rust")
    assert (last, len(lines)) == ("Stopped. Pictures diagnosed: 1.", 5)
    assert list(tmp_path.iterdir()) == []


def test_count_ends_the_demo():
    output = leafedge("demo", "--port", 0, "--interval", 0, "--count", 3).stdout
    assert (output.count("simulated  "), len(output.splitlines())) == (3, 7)


def test_count_beyond_the_folder_ends_when_the_photos_do(tmp_path):
    (tmp_path / "a.jpg").write_bytes(leaf_jpeg())
    (tmp_path / "b.jpg").write_bytes(b"not a photo")
    with LeafedgeProcess("demo", tmp_path, "--port", 0, "--interval", 0, "--count", 9) as demo:
        assert demo.wait() == 0
    assert "a.jpg  " in demo.output and "skipped b.jpg: not a photo" in demo.output
    assert demo.output.endswith("Pictures diagnosed: 1.\n") and "simulated" not in demo.output


def test_folder_without_photos_is_refused(tmp_path):
    assert "holds no photos" in leafedge("demo", tmp_path, "--port", 0, status=1).output


def test_lan_prints_an_invitation_and_keeps_the_broker_on_loopback(monkeypatch):
    monkeypatch.setattr(command, "ALL_INTERFACES", LAN)
    output = leafedge("demo", "--lan", "--port", 0, "--count", 1).output
    assert "█" in output and f"or open http://{LAN}:" in output and "is at 127.0.0.1:" in output
