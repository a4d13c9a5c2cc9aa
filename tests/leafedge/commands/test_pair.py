import os
import re
import signal
from contextlib import closing

import cv2
import numpy as np
import pytest

from edge.hub.pairing import PairingStore
from edge.hub.storage.database import HubDatabase
from edge.hub.storage.history import HISTORY_DB
from edge.hub.storage.stores import Stores
from tests.broker import Mosquitto
from tests.cli import leafedge
from tests.device import LeafedgeProcess
from tests.edge.hub.helpers import LAN, HubClient

MODULE_PIXELS = 8
BORDER_MODULES = 3


def render_terminal(output):
    """Return the QR code in `output` as the pixels of a dark terminal, where each character is two modules high."""
    lines = [line for line in output.splitlines() if set(line) <= set("█▀▄ ")]
    rows = []
    for line in lines:
        rows.append([character in "█▀" for character in line])
        rows.append([character in "█▄" for character in line])
    return np.kron(np.array(rows, np.uint8) * 255, np.ones((MODULE_PIXELS, MODULE_PIXELS), np.uint8))


def decode_qr_code(output):
    """Decode the QR code inside the light border.

    OpenCV is told where the corners are, because its own search misses about 4% of valid codes, and these are random.
    """
    pixels = render_terminal(output)
    first = BORDER_MODULES * MODULE_PIXELS
    last = pixels.shape[1] - first - 1
    corners = np.array([[[first, first], [last, first], [last, last], [first, last]]], np.float32)
    return cv2.QRCodeDetector().decode(pixels, corners)[0]


def test_scanner_finds_the_qr_code_by_itself(tmp_path, monkeypatch):
    (config := tmp_path / "hub.yaml").write_text(f"hub: {{host: {LAN}}}\n")
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        stores.pairing.save_hub_endpoint("farm", 8080)
    monkeypatch.setattr(PairingStore, "create_code", lambda *_: "7KQ2M-9XWD4")
    pixels = render_terminal(leafedge("pair", "--config", config).output)
    assert cv2.QRCodeDetector().detectAndDecode(pixels)[0] == f"http://{LAN}:8080/#/pair/7KQ2M-9XWD4/farm"


def test_pair_list_and_revoke_beside_a_running_hub(tmp_path):
    config = tmp_path / "hub.yaml"
    with Mosquitto(tmp_path) as broker:
        config.write_text(f"mqtt: {{port: {broker.port}}}\nhub: {{host: {LAN}, port: 0}}\n")
        with LeafedgeProcess("hub", "--config", config) as hub:
            phone = HubClient(hub.word_after("The page is at"))
            link = decode_qr_code(leafedge("pair", "--config", config, "--name", "Amina\x1b[2J").output)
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


def test_mistake_in_the_advice_does_not_block_revoking_and_the_owner_hears_of_ntfy(tmp_path):
    (tmp_path / "advice.yaml").write_text("bean: [\n")
    config = tmp_path / "hub.yaml"
    config.write_text("advice: advice.yaml\nhub: {ntfy: {server: 'https://ntfy.example', topic: farm}}\n")
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        stores.pairing.redeem_code(stores.pairing.create_code(), "Android")
        assert "change hub.ntfy.topic" in leafedge("pair", "--config", config, "--revoke", 1).output
        assert stores.pairing.list_phones() == []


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
    guest = HubDatabase(tmp_path, HISTORY_DB, guest=True)
    owners = {path.name: path.stat().st_uid for path in (tmp_path / "hub").iterdir()}
    guest.close()
    assert "history.db-shm" in owners and set(owners.values()) == {4321}
