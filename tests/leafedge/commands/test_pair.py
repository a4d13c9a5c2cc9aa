import os
import re
import signal

import cv2
import numpy as np
import pytest

from edge.hub.storage.database import Database
from edge.hub.storage.history import HISTORY
from edge.hub.storage.stores import Stores
from tests.broker import Mosquitto
from tests.cli import leafedge
from tests.device import Command
from tests.edge.hub.hubs import LAN, Visitor


def scanned(output):
    """The QR code in a dark terminal, as a camera reads it."""
    rows = [line for line in output.splitlines() if set(line) <= set("█▀▄ ")]
    pixels = np.array([[mark in lit for mark in row] for row in rows for lit in ("█▀", "█▄")], np.uint8) * 255
    return cv2.QRCodeDetector().detectAndDecode(np.kron(pixels, np.ones((8, 8), np.uint8)))[0]


def test_pair_list_and_revoke_beside_a_running_hub(tmp_path):
    config = tmp_path / "hub.yaml"
    with Mosquitto(tmp_path) as broker:
        config.write_text(f"mqtt: {{port: {broker.port}}}\nhub: {{host: {LAN}, port: 0}}\n")
        with Command("hub", "--config", config) as hub:
            phone = Visitor(hub.word_after("The page is at"))
            link = scanned(leafedge("pair", "--config", config, "--name", "Amina\x1b[2J").output)
            code, name = re.fullmatch(re.escape(phone.address) + "#/pair/(.+)/(.+)", link).groups()
            assert hub.word_after("find it at").startswith(f"http://{name}.local:")
            phone.post("/pair", {"code": code})
            assert phone.get("/api/overview").status == 200
            assert leafedge("pair", "--config", config, "--list").output.startswith("1  Amina[2J  paired 20")
            assert "no phone 2" in leafedge("pair", "--config", config, "--revoke", 2, status=1).output
            leafedge("pair", "--config", config, "--revoke", 1)
            assert phone.get("/api/overview").status == 401
            assert hub.wait(signal.SIGTERM) == 0
    assert "Traceback" not in hub.output


def test_pair_makes_no_file_and_says_what_is_missing(tmp_path):
    (config := tmp_path / "hub.yaml").write_text("hub: {port: 0}\n")
    assert "start `leafedge hub`" in leafedge("pair", "--config", config, status=1).output
    assert list(tmp_path.iterdir()) == [config]
    Stores(tmp_path / "state", disk_mb=20).close()
    assert "hub: {host: 0.0.0.0}" in leafedge("pair", "--config", config, status=1).output


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_only_files_of_the_hubs_user(tmp_path):
    Stores(tmp_path, disk_mb=20).close()
    for path in (tmp_path / "hub").iterdir():
        os.chown(path, 4321, 4321)
    guest = Database(tmp_path, HISTORY, guest=True)
    owners = {path.name: path.stat().st_uid for path in (tmp_path / "hub").iterdir()}
    guest.close()
    assert "history.db-shm" in owners and set(owners.values()) == {4321}


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("{host: example.org}", "hub.host is 'example.org'; it must be 127.0.0.1"),
        ("{host: 300.1.1.1}", "hub.host is '300.1.1.1'"),
        ("{ntfy: {server: ntfy.example, topic: a}}", "hub.ntfy.server is"),
        ("{ntfy: {server: 'http://127.0.0.1:9'}}", "hub.ntfy.topic is missing"),
        ("{port: 0, ntfy: {server: 'http://127.0.0.1:9', topic: a, token_file: none}}", "holds the ntfy-token"),
    ],
)
def test_mistake_in_the_hubs_section_exits_78(tmp_path, monkeypatch, section, words):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "hub.yaml").write_text(f"hub: {section}\n")
    assert words in leafedge("hub", "--config", tmp_path / "hub.yaml", status=78).output
