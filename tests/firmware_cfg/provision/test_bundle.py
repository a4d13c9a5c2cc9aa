import json
import stat
from contextlib import ExitStack
from urllib.request import urlopen

import pytest

from edge.config.device import load_device_config
from edge.config.models import BUNDLED_MODELS_DIR
from edge.updates.keys import write_key_pair
from edge.vision.model_file import load_model
from tests.broker import free_port, wait_until
from tests.cli import leafedge
from tests.device import LeafedgeProcess
from tests.firmware_cfg.boards import join_device, provision, reload_accounts, running_main_board, snapshot, write_text


def test_two_joined_devices_appear_in_one_hub_and_one_ship_updates_both(tmp_path):
    page = free_port()
    write_text(tmp_path / "main", "etc/leafedge/hub.yaml", f"hub: {{host: 127.0.0.1, port: {page}}}\n")
    with running_main_board(tmp_path, "--hub-only") as (main, broker), ExitStack() as stack:
        roots = [join_device(main, name, "--camera", "simulated") for name in ("bed-2", "serre.é")]
        reload_accounts(broker)
        hub = stack.enter_context(LeafedgeProcess("hub", "--config", main / "etc/leafedge/hub.yaml"))
        for root in roots:
            stack.enter_context(LeafedgeProcess("run", "--config", root / "etc/leafedge/device.yaml"))
        hub.word_after("http://")

        def ask(route):
            with urlopen(f"http://127.0.0.1:{page}/api/{route}") as answer:
                return json.load(answer)

        def models():
            return [ask(f"devices/{name}")["details"]["model"] for name in ("bed-2", "serre.%C3%A9")]

        wait_until(lambda: len(ask("overview")["cards"]) == 2, "both devices on the page")
        wait_until(lambda: models() == [load_model("simulated").card.name] * 2, "their first model")
        shipped = leafedge(
            "ship", "coffee", "--change-crop", "--to", "all", "--config", main / "etc/leafedge/operator.yaml"
        ).output
        assert shipped.count("installed") == 2
        wait_until(lambda: models() == [load_model("coffee").card.name] * 2, "the shipped model")


def test_a_bundle_carries_the_model_settings_key_and_wifi_and_no_other_secret(tmp_path):
    main, joined, bundle = tmp_path / "main", tmp_path / "joined", tmp_path / "bed-2.join"
    write_text(main, "etc/leafedge/device.yaml", "interval: 60\nalerts: {confirm: 4}\nscan: true\n")
    provision(main, "--model", BUNDLED_MODELS_DIR / "coffee.tflite", "--access-point", "farm", "--country", "KE")
    provision(main, "--invite", "bed-2", "--out", bundle)
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o600
    provision(joined, "--join", bundle, "--board", "pi-zero-2w")
    config = load_device_config(joined / "etc/leafedge/device.yaml")
    assert (config.device, config.interval, config.alerts.confirm, config.scan) == ("bed-2", 60, 4, "auto")
    assert (config.mqtt.host, load_model(config.model).card.crop) == ("10.42.0.1", "coffee")
    assert config.update_key.read_bytes() == (main / "etc/leafedge/update-key.pem").read_bytes()
    assert (config.mqtt.port, config.mqtt.tls.ca.read_text()) == (8883, (main / "etc/leafedge/farm-ca.pem").read_text())
    assert not [path for path, (_, content) in snapshot(joined).items() if "PRIVATE" in str(content)]
    secrets = {file.name: file.read_text() for file in (main / "etc/leafedge/secrets").iterdir()}
    carried = {name for name, secret in secrets.items() if secret.split()[-1] in bundle.read_text()}
    assert carried == {"device-bed-2", "doctor-bed-2", "wifi"}
    profile = (joined / "etc/NetworkManager/system-connections/leafedge.nmconnection").read_text()
    assert "mode=infrastructure\n" in profile
    assert f"psk={secrets['wifi']}" in profile
    assert not [path for path in snapshot(joined) if "mosquitto" in path or "hub" in path or "signing" in path]


def test_the_owners_key_leaves_no_signing_key_on_the_board(tmp_path):
    public = write_key_pair(tmp_path / "mine")
    assert "holds no Ed25519 public key" in provision(tmp_path / "main", "--public-key", tmp_path / "mine", status=1)
    provision(tmp_path / "main", "--public-key", public)
    joined = join_device(tmp_path / "main", "bed-2")
    assert (joined / "etc/leafedge/update-key.pem").read_bytes() == public.read_bytes()
    keys = {path for path, (_, content) in snapshot(tmp_path / "main").items() if "PRIVATE" in str(content)}
    assert keys == {"etc/leafedge/secrets/farm-ca-key.pem", "etc/mosquitto/certs/leafedge.pem"}


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"format": 3}, "upgrade leafedge"),
        ({"ca": None}, "not a whole bundle"),
        ({"ca": "AAAA"}, "holds no certificate authority"),
        ({"device": "../x"}, "not a whole bundle"),
        ({"settings": {"state_dir": "/etc"}}, "not a whole bundle"),
        ({"settings": {"interval": "soon"}}, "interval is 'soon'"),
        ({"host": "a b"}, "the broker's name or address"),
        ({"password": "a\nb"}, "one line"),
        ({"model": "AAAA"}, "not a .tflite file"),
        ({"public_key": ""}, "holds no Ed25519 public key"),
    ],
)
def test_a_bad_bundle_changes_nothing(tmp_path, edit, words):
    bundle = tmp_path / "bed-2.join"
    provision(tmp_path / "main")
    provision(tmp_path / "main", "--invite", "bed-2", "--out", bundle)
    bundle.write_text(json.dumps(json.loads(bundle.read_text()) | edit))
    assert words in provision(tmp_path / "joined", "--join", bundle, status=1)
    assert not (tmp_path / "joined").exists()


def test_fleet_commands_refuse_the_wrong_board_name_or_file(tmp_path):
    main = tmp_path / "main"
    provision(main, "--device", "bed-1")
    joined, notes = join_device(main, "bed-2"), write_text(tmp_path, "notes.txt", "mine")
    assert "would both be bed-1" in provision(main, "--invite", "bed-1", status=1)
    assert "must be a name like" in provision(main, "--invite", "#", status=1)
    assert "did you mean 'bed-2'?" in provision(main, "--remove", "bed2", status=1)
    assert "is not a bundle" in provision(main, "--invite", "bed-3", "--out", notes, status=1)
    assert "runs its own broker" in provision(main, "--join", tmp_path / "bed-2.join", status=1)
    assert "does not run the broker" in provision(joined, "--invite", "bed-3", status=1)
    provision(main, "--undo")
    assert "has been undone" in provision(main, "--remove", "bed-2", status=1)
